"""jfrc record, on programs that know nothing of it."""

import os
import re
import signal
import socket
import statistics
import subprocess
import sys
from unittest import mock, skipIf

from harness import JFRC
from profiles import IS_EMULATED, PROGRAMS, SURELY, ProfileTest

SUBJECT = str(PROGRAMS / "profile_subject")
BIN = os.environ.get("QEMU_LD_PREFIX", "") + "/bin"


class Record(ProfileTest):
    def setUp(self):
        super().setUp()
        patch = mock.patch.dict(os.environ, TMPDIR=str(self.folder))  # so that files() shows what is left
        patch.start()
        self.addCleanup(patch.stop)

    def record(self, *arguments, options=("--cpu", "1ms"), status=0, program=SUBJECT, errors=""):
        output = self.jfrc("record", *options, "-o", "a.jfr", "--", program, *arguments, status=status)
        if errors is not None:
            self.assertEqual(re.sub("qemu: uncaught target signal.*\n", "", self.errors), errors)
        return output.split()

    def test_shares_and_whole_stacks_without_frame_pointers(self):
        self.record("shares", "800000")
        stacks = self.stacks("a.jfr")
        self.assertAlmostEqual(stacks.share("three_quarters", "one_quarter"), 75, delta=self.by_clock(perf=3, timer=13))
        self.assertAlmostEqual(stacks.count(".shares"), 800, delta=self.by_clock(perf=120, timer=240))
        for stack in stacks.having("quarter"):
            self.assertRegex(stack, r"^profile_subject._start;.*\.main;profile_subject.shares;profile_subject.\w+_quarter")
        self.assertEqual(self.files(), ["a.jfr"])

        events = self.jdk_events("a.jfr", "jdk.*,jfrcore.*")
        self.assertEqual(len(events["jdk.ExecutionSample"]), stacks.count(""))
        self.assertEqual({event["state"] for event in events["jdk.ExecutionSample"]}, {"STATE_RUNNABLE"})
        process = events["jfrcore.Process"][0]
        self.assertEqual((process["host"], process["command"]), (socket.gethostname(), SUBJECT + " shares 800000"))
        self.assertEqual(process["pid"], events["jdk.ExecutionSample"][0]["sampledThread"]["osThreadId"])
        self.assertTrue(any("libc.so" in event["name"] for event in events["jdk.NativeLibrary"]))
        self.assertGreater(events["jdk.CPULoad"][0]["jvmUser"], 0)
        self.assertGreater(events["jdk.ResidentSetSize"][0]["size"], 1 << 20)
        self.assertEqual(events["jdk.JavaThreadStatistics"][0]["activeCount"], 2 if IS_EMULATED else 1)  # QEMU has a thread

    def test_timers_alone(self):
        with mock.patch.dict(os.environ, JFRC_CPU_CLOCK="timer"):
            self.record("shares", "400000")
            self.assertGreater(self.stacks("a.jfr").count("three_quarters"), self.stacks("a.jfr").count("one_quarter"))
            self.assertEqual({event["cpuClock"] for event in self.values("--events", "Profiler", "a.jfr")}, {"timer"})
            self.assertEqual(self.record("blocking"), ["0"])

    def test_short_threads_that_block_every_signal(self):
        self.record("threads", "10")  # each is gone before a search for new threads would find it
        self.assertAlmostEqual(self.stacks("--thread", "worker", "a.jfr").count("named_shares"), 400, delta=120)

    @skipIf(IS_EMULATED, "/proc shows where the emulator is blocked, and not the program")
    def test_a_thread_that_sleeps_half_of_its_time(self):
        [share] = self.record("half-asleep", options=("--wall", "5ms"))
        stacks = self.stacks("--event", "wall", "a.jfr")
        self.assertAlmostEqual(stacks.share(".asleep", ".awake"), 100 * float(share), delta=5)
        for stack in set(stacks.having("clock_nanosleep")) - set(stacks.having(".exit;")):  # which waits for the file
            self.assertRegex(stack, r"_start;.*\.main;profile_subject.half_asleep;profile_subject.asleep;libc")
        self.assertEqual(self.values("--events", "ExecutionSample", "a.jfr"), [])

    @skipIf(IS_EMULATED, "QEMU has 32 timers")
    def test_each_of_many_idle_threads_has_its_time(self):
        self.record("crowd", "500", options=("--wall", "10ms"))
        times = {}
        for event in self.values("--events", "WallSample", "a.jfr"):
            thread = event["eventThread"]["osThreadId"]
            times[thread] = times.get(thread, 0) + event["samples"]
        self.assertGreater(len(times), 100)
        self.assertGreaterEqual(statistics.median(times.values()), 199)  # two seconds
        self.assertLess(10 * len(self.values("--events", "WallSample", "a.jfr")), sum(times.values()))

    def test_blocking_calls_are_not_cut_short_and_their_cpu_time_shows(self):
        self.assertEqual(self.record("blocking", options=("--cpu", "100us", "--wall", "1ms")), ["0"])
        stacks = self.stacks("a.jfr")
        self.assertGreater(stacks.count("blocking_calls;libc.so.6."), 1000 * SURELY)

    def test_the_program_gets_its_own_signals_and_no_others(self):
        self.assertEqual(self.record("signals"), ["2", "1"])
        self.assertGreater(self.stacks("a.jfr").count("_start;", ".own_signals;", ".in_handler"), 50 * SURELY)

    def test_gos_handler_gets_ours_too(self):
        self.record(program=str(PROGRAMS / "profile_like_go"))

    def test_the_programs_handler_is_not_entered_twice_at_once(self):
        self.assertEqual(self.record("nested-signals"), ["1"])

    def test_the_program_sees_default_actions_and_its_handler_keeps_its_stack(self):
        self.assertEqual(self.record("plain-handlers"), ["1", "0"])

    def test_a_fatal_signal_leaves_the_file(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with self.subTest(number):
                signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
                self.record("die", str(int(number)), status=-number)
                self.assertGreater(self.stacks("a.jfr").count(".shares"), 50 * SURELY)
                self.assertEqual(self.files(), ["a.jfr"])
                os.remove(self.folder / "a.jfr")

    def test_a_child_has_its_own_file(self):
        [child] = self.record("fork")
        self.assertEqual(self.files(), [f"a-{child}.jfr", "a.jfr"])
        self.assertGreater(self.stacks(f"a-{child}.jfr").count("one_quarter"), 50 * SURELY)
        self.assertEqual(self.stacks("a.jfr").count("one_quarter"), 0)

    def test_a_busy_program_keeps_its_profile_when_it_is_replaced(self):
        self.record("exec")
        before, after = self.files()
        self.assertRegex(before, r"^a-\d+-profile_subject.jfr$")
        self.assertGreater(self.stacks(before).count(".shares"), self.stacks(after).count(".shares"))

    def test_a_program_that_replaces_itself_twice_has_three_files(self):
        self.record("execs", "2")
        second, first, last = self.files()
        self.assertEqual((second, last), (first.replace(".jfr", "-2.jfr"), "a.jfr"))

    def test_a_daemon_that_is_replaced_keeps_what_its_parent_did(self):
        self.record("daemon-exec", options=())
        [name] = self.files()
        self.assertGreater(self.stacks(name).count(".shares"), 0)
        samples = self.jdk_events(name, "jdk.ExecutionSample")["jdk.ExecutionSample"]  # which keeps a key's first value
        self.assertEqual(len({sample["sampledThread"]["osThreadId"] for sample in samples}), 2)

    def test_also_behind_a_link(self):
        (self.folder / "a.jfr").symlink_to("real.jfr")
        self.record("daemon-exec", options=())
        self.assertGreater(self.stacks("real.jfr").count(".shares"), 0)

    def fail_to_exec(self, ending, **keywords):
        """Only the kernel finds out that this script cannot run."""
        if IS_EMULATED:
            self.skipTest("QEMU's mremap() makes no second mapping")
        (self.folder / self.write("script", b"#!/no/such/interpreter\n")).chmod(0o700)
        [count] = self.record("./script", ending, program=str(PROGRAMS / "profile_execs"), **keywords)
        return list(range(int(count)))

    def steps(self, name):
        return sorted(event["number"] for event in self.values("--events", "test.Step", name))

    def test_a_failed_exec_loses_nothing(self):
        steps = self.fail_to_exec("exit")
        self.assertEqual(self.files(), ["a.jfr", "own.jfr", "script"])
        self.assertEqual((self.steps("a.jfr"), self.steps("own.jfr")), (steps, steps))

    def test_a_crash_after_a_failed_exec_loses_nothing(self):
        steps = self.fail_to_exec("abort", status=-signal.SIGABRT, errors=None)
        self.assertEqual(self.steps("a.jfr"), steps)

    def test_a_search_that_finds_nothing_keeps_the_black_box(self):
        self.record("no-such-program", "exit", program=str(PROGRAMS / "profile_execs"), options=("--blackbox", "box"))
        self.fail_to_exec("exit", options=("--blackbox", "box"), errors=None)
        self.assertIn("goes on without its black box", self.errors)
        self.assertEqual({file.suffix for file in (self.folder / "box").iterdir()}, {".life"})

    def test_a_failed_exec_loses_nothing_that_was_beside_a_black_box(self):
        steps = self.fail_to_exec("exit", options=("--blackbox", "box"), errors=None)
        self.assertEqual((self.steps("a.jfr"), self.files()), (steps, ["a.jfr", "box", "own.jfr", "script"]))

    def test_nor_does_a_crash_after_that(self):
        steps = self.fail_to_exec("abort", options=("--blackbox", "box"), status=-signal.SIGABRT, errors=None)
        self.assertEqual(self.steps("a.jfr"), steps)
        self.assertNotIn("exited", self.jfrc("boxes", "box"))

    def test_the_folder_of_a_black_box_has_all_that_a_kill_leaves(self):
        self.record("die", str(int(signal.SIGKILL)), options=("--blackbox", "box"), status=-signal.SIGKILL)
        self.assertEqual(self.files(), ["box"])
        self.jfrc("recover", "box", "-o", "a.jfr")
        self.assertEqual(self.errors.count("lacks"), 0)

    def test_the_programs_own_path_does_not_follow_a_descriptors_number(self):
        self.record("/dev/fd/50", program=str(PROGRAMS / "profile_own_path"))
        self.jfrc("verify", "own.jfr")
        self.record("/dev/fd/50", "database", program=str(PROGRAMS / "profile_own_path"), errors=None)
        self.assertEqual((self.folder / "database").read_bytes(), b"")
        self.assertIn("to another file", self.errors)
        self.jfrc("verify", "a.jfr")

    def test_an_exit_during_the_programs_stop_still_gives_it_its_file(self):
        self.record(program=str(PROGRAMS / "profile_stopped"))
        self.jfrc("verify", "a.jfr", "own/a.jfr")

    @skipIf(not (PROGRAMS / "profile_thread_storage").exists(), "needs GCC on x86-64")
    def test_an_end_in_a_handler_does_not_update_thread_local_storage(self):
        for way, status in ("signal", -signal.SIGTERM), ("_exit", 0), ("exec", 0):
            with self.subTest(way):
                self.record(way, program=str(PROGRAMS / "profile_thread_storage"), status=status)
                self.jfrc("verify", "a.jfr")

    def test_the_programs_own_path_is_resolved_at_its_start(self):
        (self.folder / "100%paid").mkdir()
        self.record("-c", 'cd 100%paid && exec "$0" copy.jfr', str(PROGRAMS / "profile_own_path"), program=BIN + "/sh")
        self.jfrc("verify", "100%paid/copy.jfr")
        self.record("missing/copy.jfr", program=str(PROGRAMS / "profile_own_path"), status=1, errors=None)
        self.assertIn("cannot write missing/copy.jfr: No such file", self.errors)

    def test_a_warning_says_that_a_link_leads_to_the_programs_output(self):
        (self.folder / "a.jfr").symlink_to("output")
        (self.folder / "output").touch()
        os.utime(self.folder / "output", (0, 0))
        self.record("-c", "echo mine > output", program=BIN + "/sh", errors=None)
        self.assertEqual((self.folder / "output").read_text(), "mine\n")
        self.assertIn("profile is not saved", self.errors)

    def test_exit_waits_for_the_reader_of_the_programs_own_pipe(self):
        os.mkfifo(self.folder / "pipe")
        late = "import time; time.sleep(7); open('copy.jfr', 'wb').write(open('pipe', 'rb').read())"  # other waits end at 5 s
        reader = self.enterContext(subprocess.Popen([sys.executable, "-c", late], cwd=self.folder))
        self.addCleanup(reader.kill)
        self.record("pipe", program=str(PROGRAMS / "profile_own_path"))
        self.assertEqual(reader.wait(60), 0)
        self.jfrc("verify", "a.jfr", "copy.jfr")

    def test_a_handler_gets_no_sample_while_it_is_installed(self):
        self.assertEqual(self.record("install"), ["0"])

    def test_sanitizers_are_told_to_accept_the_library_and_its_threads(self):
        with mock.patch.dict(os.environ, ASAN_OPTIONS="detect_leaks=0", TSAN_OPTIONS="verbosity=0"):
            options = self.record("-c", "echo $ASAN_OPTIONS $TSAN_OPTIONS", options=(), program=BIN + "/sh")
        self.assertEqual(options, ["verify_asan_link_order=0:detect_leaks=0", "die_after_fork=0:verbosity=0"])

    def test_quick_exit_leaves_the_file(self):
        self.record("quick-exit")
        self.assertEqual(self.files(), ["a.jfr"])

    def test_older_calls_see_default_actions_too(self):
        self.assertEqual(self.record("old-calls", status=-signal.SIGTERM), ["1", "1", "1"])
        self.assertEqual(self.files(), ["a.jfr"])

    def test_a_fatal_signal_kills_in_sigsuspend(self):
        for number in signal.SIGTERM, signal.SIGABRT:
            self.record("suspend", str(number.value), status=-number)
            (self.folder / "a.jfr").unlink()

    def test_our_fatal_handler_may_be_called_with_one_argument(self):
        self.record("deep-chain", status=-signal.SIGTERM)
        self.assertEqual(self.files(), ["a.jfr"])

    def test_our_fatal_handler_may_be_called_on_a_small_signal_stack(self):
        self.record("deep-chain-small-stack", options=("--blackbox", "box"), status=-signal.SIGABRT)

    def test_a_handler_on_a_small_signal_stack_may_abort(self):
        self.record("on-small-stack", status=-signal.SIGABRT)
        self.assertEqual(self.files(), ["a.jfr"])

    def test_a_small_signal_stack_is_not_overrun(self):
        self.record("small-stack", options=("--blackbox", "box"), status=-signal.SIGABRT)
        self.assertEqual([file.suffix for file in (self.folder / "box").iterdir()], [".life"])

    @skipIf(IS_EMULATED, "it runs a program of this machine")
    def test_the_box_stays_and_tells_of_the_crash_if_the_file_cannot_be_written(self):
        (self.folder / "gone").mkdir()
        self.jfrc("record", "--blackbox", "box", "-o", "gone/a.jfr", "--", "sh", "-c", "rmdir gone; kill -ABRT $$",
                  status=-signal.SIGABRT)
        self.assertRegex(self.jfrc("boxes", "box"), r"crashed \(SIGABRT\).*\.box")

    def test_no_other_thread_ends_a_process_that_is_dying(self):
        for ending in ["exit", "_exit"] * 5:
            self.record("outlive-abort", ending, options=("--blackbox", "box"), status=-signal.SIGABRT)
            (self.folder / "a.jfr").unlink()
        self.assertEqual(self.jfrc("boxes", "box").count("crashed (SIGABRT)"), 10)

    def test_nothing_changes_the_status_of_an_exit_at_once(self):
        for _ in range(10):
            self.record("disturbed-exit", status=3)
            (self.folder / "a.jfr").unlink()

    def test_an_exit_at_once_does_not_hold_up_another_threads_seteuid(self):
        self.record("changing-user")
        self.assertEqual(self.files(), ["a.jfr"])

    def test_a_child_may_read_the_stacks_of_its_parents_threads(self):
        self.record(program=str(PROGRAMS / "profile_children"))
        self.assertEqual(len(self.files()), 2)

    @skipIf(IS_EMULATED, "it records a program of this machine")
    def test_a_clone_waits_for_no_thread_of_its_parents(self):
        self.record("-c", '"$0" many; exit $?', PROGRAMS / "profile_children", program="sh")

    def test_thread_local_variables_may_be_larger_than_a_stack(self):
        self.record("alone", program=str(PROGRAMS / "profile_large_storage"))
        self.assertEqual(len(self.files()), 2)

    def test_a_librarys_fork_handler_starts_the_childs_own_recording(self):
        self.record(program=str(PROGRAMS / "profile_fork_handler"))
        self.assertEqual((self.steps("parent.jfr"), self.steps("child.jfr")), ([1], [2]))

    @skipIf(IS_EMULATED, "it records a program of this machine")
    def test_a_child_without_the_descriptor_leaves_nothing(self):
        self.tool("sh", "-c", 'exec "$@" 3>a.jfr', "sh", JFRC, "record", "--cpu", "1ms", "-o", "/dev/fd/3", "sh", "-c",
                  f"{SUBJECT} shares 1000 3>&-; exec true")
        self.assertEqual((self.errors, self.files()), ("", ["a.jfr"]))

    @skipIf(IS_EMULATED, "it records a program of this machine")
    def test_timers_go_on_after_their_signal_is_reset(self):
        script = """if True:
            import signal, time
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
            while signal.SIGURG not in signal.sigpending(): pass
            signal.signal(signal.SIGURG, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGURG])
            while time.thread_time() < 1: sum(range(10000))"""
        with mock.patch.dict(os.environ, JFRC_CPU_CLOCK="timer"):
            self.record("-c", script, program=sys.executable, options=("--cpu", "10ms"))
        self.assertGreater(self.stacks("a.jfr").count(""), 30)

    def in_container(self, *command):
        """As its first process."""
        unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
        if IS_EMULATED or subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
            self.skipTest("no namespace can be made")
        self.tool(*unshare, *command)

    def test_the_first_process_of_a_container_outlives_signals_and_so_does_its_recording(self):
        self.in_container(JFRC, "record", "--cpu", "1ms", "-o", "a.jfr", SUBJECT, "outlive")
        self.assertGreater(self.stacks("a.jfr").count(".shares"), 50)

    def test_a_clone_with_its_parents_id_does_not_pass_for_it(self):
        for way in "exit", "_exit", "exec":
            self.in_container(JFRC, "record", "--blackbox", "box", "-o", "a.jfr", PROGRAMS / "profile_children", way)
            self.assertEqual(self.errors, "")
            self.jfrc("verify", "a.jfr")
            (self.folder / "a.jfr").unlink()

    def after_a_save(self, script):
        saving = "import ctypes, os, time\nos.kill(1, 15)\nwhile not os.path.exists('a.jfr'): time.sleep(0.01)\n" \
                 "ctypes.CDLL(None).jfrc_rotate()\n"  # which waits for the end of that save
        self.in_container(JFRC, "record", "--cpu", "1ms", "-o", "a.jfr", sys.executable, "-c", saving + script)

    def test_a_saved_file_that_is_moved_away_is_written_anew(self):
        self.after_a_save("os.rename('a.jfr', 'moved.jfr')")
        self.assertTrue(self.read("a.jfr").startswith(self.read("moved.jfr")))
        self.assertEqual(self.errors, "")

    def test_nothing_is_added_to_a_file_that_has_replaced_a_saved_one(self):
        self.after_a_save("open('new', 'w').write('JVM'); os.rename('new', 'a.jfr')")
        self.assertEqual((self.read("a.jfr"), self.files()), (b"JVM", ["a-1.jfr", "a.jfr"]))

    def test_a_mounted_file_is_written_in_place(self):
        self.write("a.jfr", b"")
        self.write("outside.jfr", b"")
        self.in_container("sh", "-c", 'mount --bind outside.jfr a.jfr && "$@"', "sh", JFRC, "record", "-o", "a.jfr", "true")
        self.jfrc("verify", "outside.jfr")
        self.assertEqual(self.files(), ["a.jfr", "outside.jfr"])

    def test_a_file_of_an_earlier_process_with_that_id_is_replaced(self):
        os.utime(self.folder / self.write("a-1.jfr", b"old"), (0, 0))
        self.in_container(JFRC, "record", "-o", "a-%p.jfr", "true")
        self.assertEqual(self.files(), ["a-1.jfr"])
        self.jfrc("verify", "a-1.jfr")

    def test_a_program_that_keeps_its_capabilities_changes_its_user(self):
        for groups in "--clear-groups", "--init-groups":
            setpriv = "setpriv", "--reuid=nobody", "--regid=65534", groups, "id"
            alone = subprocess.run(setpriv, capture_output=True, text=True)
            if IS_EMULATED or alone.returncode != 0:
                self.skipTest("the user cannot be changed")
            self.folder.chmod(0o1777)
            self.assertEqual(self.record(*setpriv[1:], program="setpriv", errors=None), alone.stdout.split())
            self.assertIn("has changed its user, and cannot remove", self.errors)
            self.jfrc("verify", "a.jfr")

    def test_a_program_that_cannot_have_a_black_box_is_recorded_without(self):
        self.tool("sh", "-c", 'ulimit -f 4000; exec "$@"', "sh", JFRC, "record", "-o", "a.jfr", "--blackbox", "box", SUBJECT, "shares")
        self.assertIn("cannot keep a black box", self.errors)
        self.jfrc("verify", "a.jfr")
        self.assertIn("ended", self.jfrc("boxes", "box"))

    @skipIf(IS_EMULATED or os.geteuid() != 0, "it changes its user")
    def test_a_box_that_a_new_user_cannot_remove_tells_of_the_crash(self):
        self.folder.chmod(0o1777)
        self.record("-c", "import os; os.setuid(65534); os.abort()", program=sys.executable, options=("--blackbox", "box"),
                    status=-signal.SIGABRT, errors=None)
        self.assertIn("crashed (SIGABRT)", self.jfrc("boxes", "box"))

    def test_a_scripts_own_temporary_folder_stays_empty(self):
        (self.folder / "own").mkdir()
        self.assertEqual(self.record("-c", f"TMPDIR=$PWD/own {BIN}/ls own; true", program=BIN + "/sh"), [])

    def test_a_later_program_does_not_follow_a_descriptors_number(self):
        self.jfrc("record", "-o", "/dev/stdout", BIN + "/sh", "-c", f"exec {SUBJECT} shares 1000 >output")
        self.assertNotIn(b"FLR", self.read("output"))
        self.assertIn("to another file", self.errors)

    def test_a_brief_child_in_a_session_of_its_own_prints_nothing(self):
        self.record("brief-session", options=("--wall", "10ms"), errors="")

    def test_what_was_written_before_an_exec_stays(self):
        self.record("-c", f"echo JVM >a.jfr; exec {SUBJECT} shares 1000", program=BIN + "/sh")
        self.assertEqual((self.read("a.jfr"), len(self.files())), (b"JVM\n", 2))
        self.record("-c", f"exec {SUBJECT} shares 100000", program=BIN + "/sh")  # but not what an earlier command left
        self.assertGreater(self.stacks("a.jfr").count(".shares"), 0)

    def test_without_an_interval_idle_helpers_leave_no_file(self):
        self.record("-c", f"{BIN}/true; exec {SUBJECT} shares 100000", options=(), program=BIN + "/sh")
        self.assertEqual(self.files(), ["a.jfr"])
        self.assertGreater(self.stacks("a.jfr").count(".shares"), 0)

    def test_without_an_interval_a_child_with_events_has_them_all(self):
        self.record("-c", f"echo line | {PROGRAMS}/profile_listener deaf; true", options=(), program=BIN + "/sh")
        child, _ = self.files()
        self.assertEqual([event["line"] for event in self.values("--events", "test.*", child)], ["line", "line"])

    def test_a_program_with_its_own_recording_shares_it(self):
        self.record("own.jfr", "0", "0", program=str(PROGRAMS / "profile_linked"))
        for name in "a.jfr", "own.jfr":
            self.assertEqual(len(self.values("--events", "test.Job", name)), 1)
            self.assertGreater(self.stacks(name).count(".in_job"), 40 * SURELY)

    @skipIf(IS_EMULATED, "it records a program of this machine")
    def test_a_program_keeps_its_own_sigurg(self):
        """The child of vfork() resets only its own handlers, and our threads never take the signal."""
        self.assertEqual(self.record("-c", """if True:
            import contextlib, glob, os, signal, subprocess, time
            def read(task):
                with contextlib.suppress(OSError):
                    return open(task + "/status").read()
                return ""
            signal.signal(signal.SIGURG, lambda *_: print("handled", flush=True))
            subprocess.run("true")
            signal.raise_signal(signal.SIGURG)
            if os.fork() == 0:
                while not (flusher := [text for text in map(read, glob.glob("/proc/self/task/*")) if "jfrcore-flush" in text]):
                    time.sleep(0.01)
                print(int(flusher[0].split("SigBlk:")[1].split()[0], 16) >> signal.SIGURG - 1 & 1, flush=True)
                os._exit(0)
            os.wait()""", program=sys.executable), ["handled", "1"])

    @skipIf(IS_EMULATED, "it records a program of this machine")
    def test_a_lowered_limit_on_address_space_is_the_programs(self):
        script = "ulimit -v 8000000; printf -v a %999999s; (ulimit -v 7000000; printf -v b %9999999s; echo ${#a} ${#b})"
        self.assertEqual(self.record("-c", script, program="bash"), ["999999", "9999999"])

    @skipIf(not (PROGRAMS / "profile_no_libc").exists(), "it is written for x86-64")
    def test_a_program_without_the_c_library_is_left_alone(self):
        program = str(PROGRAMS / "profile_no_libc")
        self.record(program=program, status=1, errors=None)
        self.assertIn("does not use the C library", self.errors)
        self.assertEqual(self.record("-c", program + "; echo $?", program="sh"), ["0"])

    def test_what_cannot_be_profiled_is_refused(self):
        static = str(PROGRAMS / "profile_static")
        self.jfrc("record", "--cpu", "10ms", static, "shares", status=1)
        self.assertIn("it is linked statically", self.errors)
        self.jfrc("record", static, "shares")
        self.assertIn("warning: only the JVMs that", self.errors)
        for interval in "10", "1us", "2h", "fast":
            self.jfrc("record", "--cpu", interval, SUBJECT, "shares", status=2)
            self.assertIn("--cpu needs a time from 0.1ms to 1h", self.errors)
        self.assertEqual(self.files(), [])

    def test_threads_forks_loads_and_exceptions(self):
        """JFRC_SOAK_SECONDS makes it longer, up to the two minutes that a command may take."""
        plugins = [str(PROGRAMS / f"libprofile_plugin_{size}.so") for size in (16, 4000)]
        self.record(os.environ.get("JFRC_SOAK_SECONDS", "1"), *plugins, program=str(PROGRAMS / "profile_stress"),
                    options=("--cpu", "1ms", "--wall", "1ms"))
        self.assertEqual([name for name in self.files() if not name.endswith(".jfr")], [])
        self.jfrc("verify", *self.files())
        stacks = self.stacks("a.jfr")
        for inside in "dlopen", "__cxa_throw", "shop::allocate(int)":
            self.assertGreater(stacks.count(inside), 0, inside)
