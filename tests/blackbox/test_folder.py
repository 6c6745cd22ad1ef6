"""A folder of black boxes over many lives. JFRC_TEST_ROUNDS=N adds the restart loop with N JVMs."""

import fcntl
import os
import random
import shutil
import signal
import struct
import subprocess
import time
import unittest
from datetime import datetime
from pathlib import Path

from services import JAVAS, MIB, Service, ServiceTest, count, java

OLD_FILES = Path(__file__).resolve().parents[1] / "compat/0.2.0/files.tar.zst"


class Listing(ServiceTest):
    def test_each_way_to_end(self):
        self.c(0, "--password=hunter2").tell("work 3 1").end()
        self.c(1).tell("work 3 1").end("fault", -signal.SIGSEGV)
        self.c(2).tell("work 3 1").end("abort", -signal.SIGABRT)
        before = time.time()
        killed = self.c(3, "\033[0m").tell("work 3 1").kill()
        after = time.time()
        self.c(4).tell("work 3 1")
        unpacked = self.lives()
        self.await_packing()
        lives = self.lives()
        for listed in unpacked, lives:
            self.assertEqual([(life["state"], life["signal"]) for life in listed],
                             [("exited", None), ("crashed", "SIGSEGV"), ("crashed", "SIGABRT"), ("killed", None),
                              ("running", None)])
        self.assertEqual([life["content"] for life in lives], ["none", "packed", "packed", "packed", "box"])
        life = lives[3]
        self.assertEqual((life["pid"], life["host"]), (killed.process.pid, os.uname().nodename))
        self.assertEqual(life["bytes"], (self.folder / life["file"]).stat().st_blocks * 512)
        times = [datetime.fromisoformat(life[key]).timestamp() for key in ("start", "lastEvent")]
        self.assertTrue(before <= times[0] <= times[1] - 0.003 <= after, times)
        self.assertIn("service 0 blackbox=box --password=", lives[0]["command"])
        self.assertNotIn(b"hunter2", self.read(lives[0]["file"]))
        self.assertRegex(self.jfrc("boxes", "box"), r"(?s)crashed \(SIGSEGV\) .* killed .*\\u001b\[0m\n.* running ")
        self.assertEqual(self.recover("box", "--latest"), {3: count(3)})
        self.assertEqual(self.numbers(life["file"]), {3: count(3)})

    def test_a_jvm_that_ignores_sigabrt_leaves_a_dump(self):
        service = Service(self, ["sh", "-c", 'trap "" ABRT; exec "$@"', "sh", *self.java_command(0)])
        service.tell("work 3 1").end("fault", -signal.SIGABRT)
        if "its flight recording is in" not in service.said():
            symbols = subprocess.run(["nm", Path(JAVAS[0]).parents[1] / "lib/server/libjvm.so"], capture_output=True)
            self.assertFalse(symbols.stdout)
            self.skipTest("this VM has no symbols")

    def test_the_signal_is_not_taken_from_another_jvms_report(self):
        first, second = (self.jvm(life, "start", "-XX:ErrorFile=report.log").tell("work 1 0") for life in (0, 1))
        second.end("fault", -signal.SIGABRT)
        first.process.send_signal(signal.SIGABRT)
        first.process.wait()
        self.assertEqual({life["pid"]: life["signal"] for life in self.lives()},
                         {first.process.pid: "SIGABRT", second.process.pid: "SIGSEGV"})

    def test_a_link_to_a_deleted_box(self):
        self.c(0).tell("work 3 1").kill()
        [box] = (self.folder / "box").glob("*.box")
        with box.open("rb") as kept:
            box.unlink()
            box.symlink_to(f"/proc/{os.getpid()}/fd/{kept.fileno()}")
            self.assertEqual([life["state"] for life in self.lives()], ["killed"])

    def test_bad_input(self):
        self.jfrc("boxes", "missing", status=1)
        (self.folder / "box").mkdir()
        self.assertEqual(self.lives(), [])
        self.c(0).tell("work 1 1")
        self.jfrc("recover", "box", "--latest", "-o", "out.jfr", status=1)
        self.assertIn("nothing to recover of a process that has ended", self.errors)
        self.jfrc("recover", "box", "--latest", "-o", "out/", status=2)
        self.write("box/other.box", b"x" * 100)
        self.assertIn("running", self.jfrc("boxes", "box", status=3))
        self.assertIn("other.box is another user's, damaged", self.errors)


class Packing(ServiceTest):
    def test_a_folder_can_be_copied_and_the_original_is_not_touched(self):
        self.c(0).tell("flood 2000")
        shutil.copytree(self.folder / "box", self.folder / "elsewhere/copy")
        self.box = "elsewhere/copy"
        copied = self.recover(self.box)
        self.c(1).tell("work 1 0")
        self.await_packing()
        self.assertEqual(self.recover(self.box, "--latest"), copied)
        self.assertEqual(self.recover("box"), {0: count(2000)})

    def test_a_repository_elsewhere_is_read_and_left(self):
        self.c(0, "repository=chunks").tell("flood 2000").kill()
        self.c(1).tell("work 1 0")
        self.await_packing()
        self.assertTrue(list(self.folder.glob("chunks/*/*.jfr")))
        shutil.rmtree(self.folder / "chunks")
        self.assertEqual(self.recover("box", "--latest"), {0: count(2000)})

    def test_what_was_missing_then_is_still_said(self):
        self.c(0, "repository=chunks").tell("flood 2000").kill()
        shutil.rmtree(self.folder / "chunks")
        service = self.c(1).tell("work 1 0")
        self.eventually(lambda: "but its repository lacks the last chunk" in service.said())
        self.recover("box", "--latest", status=3)
        self.assertIn("lacks the last chunk", self.errors)
        self.assertIn("lacks the last chunk", self.lives()[0]["missing"])

    def test_boxes_of_0_2_0(self):
        self.tool("tar", "--zstd", "-xf", str(OLD_FILES))
        expected = []
        for kind in "c", "jvm":
            self.jfrc("recover", f"{kind}/box", "--repository", str(next(self.folder.glob(f"{kind}/chunks/*"))), "-o", "old.jfr")
            expected.append(self.jfrc("print", "--jsonl", "old.jfr"))
            for part in "box", "chunks":
                shutil.copytree(self.folder / kind / part, self.folder / "box", dirs_exist_ok=True)
        before = self.lives()
        service = self.c(0).tell("work 1 0")
        self.await_packing()
        service.end()
        lives = self.lives()
        self.assertEqual([(life["state"], life["pid"], life["host"]) for life in lives[:2]],
                         [("ended", 19622, None), ("ended", 19882, None)])
        self.assertEqual([(life["start"], life["lastEvent"]) for life in lives[:2]],
                         [(life["start"], life["lastEvent"]) for life in before])
        self.assertEqual([self.jfrc("print", "--jsonl", life["file"]) for life in lives[:2]], expected)
        self.assertEqual(len(self.names()), 3)

    def test_each_step_of_a_killed_packer_is_made_good(self):
        self.c(0).tell("flood 1000").kill()
        stem = self.names("*.box")[0].removesuffix(".box")
        shutil.copytree(self.folder / "box", self.folder / "dead")
        self.write(f"box/{stem}.part", b"half a file")
        self.write("box/jfrcore-1-aaaaaa.box", bytes(MIB))
        for life in 1, 2:  # the second finds the box again beside its packed file
            self.assertEqual(self.recover("box", "--latest"), {0: count(1000)})
            service = self.c(life).tell("work 1 0")
            self.await_packing()
            service.end()
            self.assertEqual([name for name in self.names() if not name.endswith(".life")], [f"{stem}.jfr.zst"])
            shutil.copytree(self.folder / "dead", self.folder / "box", dirs_exist_ok=True)
        self.assertEqual(self.recover("box"), {0: count(1000)})

    def test_a_box_that_is_being_read_is_left_alone(self):
        self.c(0).tell("work 5 0").kill()
        path = self.folder / "box" / self.names("*.box")[0]
        with path.open("rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH, 1, 1)
            self.c(1).tell("work 5 0").kill()
            self.c(2).tell("work 1 0")
            self.eventually(lambda: self.names("*.jfr.zst"))
            self.assertEqual(path.stat().st_size, 16 * MIB)

    def test_the_child_of_daemon_keeps_the_chunks(self):
        service = self.c(0).tell("work 5 0", "daemon", "work 5 0")
        pid = int(service.answer.split()[1])
        self.assertEqual([(life["state"], life["pid"]) for life in self.lives()], [("running", pid)])
        self.assertEqual(self.recover("box"), {0: count(10)})
        service.end()
        self.eventually(lambda: [Path(name).suffix for name in self.names()] == [".life"])


class Bound(ServiceTest):
    def await_trimming(self, share):
        self.eventually(lambda: self.used_bytes("*.zst") <= share)

    def test_the_first_and_the_newest_stay_and_nothing_foreign_goes(self):
        size = f"blackboxsize={28 * MIB}"
        self.c(0, size).tell("flood 900").kill()
        box = self.names("*.box")[0]
        shutil.copy(self.folder / "box" / box, self.folder / "box/kept.copy")
        os.truncate(self.folder / "box/kept.copy", 4096)
        foreign = {"notes.txt": b"mine", "jfrcore-1-aaaaaa.jfr.zst": b"mine", "mine.part": b"mine", "app.jfr": b"mine",
                   box.replace(".box", ".chunks/README"): b"mine"}
        for name, content in foreign.items():
            self.write(f"box/{name}", content)
        said = ""
        for life in range(1, 12):
            service = self.c(life, size).tell("flood 900")
            self.await_packing()
            self.await_trimming(6 * MIB)
            self.eventually(lambda: (said + service.said()).count("] removed ") == len(self.names("*.life")))
            said += (service.end() if life == 11 else service.kill()).said()
            self.assertLessEqual(self.used_bytes(), 28 * MIB)
        self.assertEqual({name: self.read(f"box/{name}") for name in foreign}, foreign)
        (self.folder / "box/jfrcore-1-aaaaaa.jfr.zst").unlink()
        kept = self.recover("box", status=3)
        self.assertRegex(self.errors, f"{11 - len(kept)} lives were removed")
        self.assertEqual(kept, {life: count(900) for life in [0, *range(12 - len(kept), 11)]})
        self.assertIn(len(kept), range(6, 10))
        removed = [life["file"].removesuffix(".life") for life in self.lives() if life["content"] == "removed"]
        self.assertEqual(len(removed), 11 - len(kept))
        for stem in removed:
            self.assertIn(f"removed {self.folder / stem}.jfr.zst, of", said)

    def test_lives_too_short_for_the_thread_keep_the_bound(self):
        for life in range(8):
            self.c(life, f"blackboxsize={24 * MIB}").tell("flood 700").kill()
            self.assertLessEqual(self.used_bytes(), 24 * MIB)
        self.assertEqual(self.recover("box", "--latest"), {7: count(700)})

    def test_a_clean_exit_begins_a_new_series(self):
        for life in range(12):
            service = self.c(life, f"blackboxsize={24 * MIB}").tell("flood 700")
            self.await_packing()
            self.await_trimming(4 * MIB)
            service.end() if life in (3, 11) else service.kill()
        self.assertEqual([life for life in self.recover("box", status=3) if life > 0], [4, 6, 7, 8, 9, 10])

    def test_a_long_life_keeps_its_newest(self):
        service = self.c(0, f"blackboxsize={32 * MIB}").tell("flood 14000")
        self.eventually(lambda: self.used_bytes() <= 24 * MIB and "the recording keeps only its newest" in service.said())
        service.kill()
        numbers = self.recover("box")[0]
        self.assertIn("kept only its newest chunks", self.errors)
        self.assertEqual(numbers, list(range(numbers[0], 14000)))
        self.assertGreater(len(numbers), 2000)
        self.c(1, f"blackboxsize={22 * MIB}").tell("work 1 0")
        self.await_packing()
        numbers = self.recover("box", "--latest", status=3)[0]
        self.assertIn("its oldest events are left out", self.errors)
        self.assertEqual(numbers, list(range(numbers[0], 14000)))
        self.assertLessEqual(self.used_bytes(), 22 * MIB)


class Jvm(ServiceTest):
    def test_lives_of_c_and_java_follow_each_other_for_the_jdk(self):
        (self.folder / "tmp").mkdir()
        self.jvm(0, "start", "-Djava.io.tmpdir=missing").tell("work 20 1").end("fault", -signal.SIGABRT)
        self.c(1).tell("work 20 1").kill()
        self.c(2).tell("work 20 1").kill()
        self.jvm(3, "clock=monotonic", "-Djava.io.tmpdir=tmp", program=JAVAS[-1]).tell("record", "work 20 1").end("halt")
        self.assertEqual(list(self.folder.glob("tmp/*")) + list(self.folder.glob("missing")), [])
        self.box = shutil.move(self.folder / "box", self.folder / "moved").name
        self.assertEqual([(life["state"], life["signal"]) for life in self.lives()],
                         [("crashed", "SIGSEGV"), ("killed", None), ("killed", None), ("exited", None)])
        self.assertEqual(self.recover("moved"), {life: count(20) for life in range(4)})
        self.jfrc("verify", "out.jfr")
        for program in JAVAS:
            rows = [line.split() for line in self.tool(*java("Requests", "out.jfr", program=program)).decode().splitlines()]
            self.assertEqual([int(row[0]) for row in rows], sorted(20 * count(4)))
            for life in range(4):
                own = rows[20 * life:][:20]
                self.assertEqual({name for row in own for name in row[4:]}, {f"life-{life}"}, program)
                self.assertLess(min(abs(int(row[2])) for row in own), 1000, program)
                self.assertTrue(1e6 <= min(int(row[3]) for row in own) < 202e6, (program, own))
        self.jfrc("recover", "moved", "-o", "each/")
        self.assertEqual([self.numbers(file) for file in sorted(self.folder.glob("each/*"))],
                         [{life: count(20)} for life in range(4)])

    def test_the_applications_own_recording_stays_within_the_bound(self):
        service = self.jvm(0, "blackboxsize=32m,overflow=block").tell("record", "flood 14000")
        self.eventually(lambda: self.used_bytes() <= 24 * MIB and "the recording keeps only its newest" in service.said())
        service.kill()
        numbers = self.recover("box")[0]
        self.assertEqual(numbers, list(range(numbers[0], 14000)))


class Volume(ServiceTest):
    """Each life is process 1 of a namespace of its own, with a new /tmp, on a volume of 64 MiB."""

    def setUp(self):
        super().setUp()
        (self.folder / "volume").mkdir()
        keeper = subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c",
                                   "mount -t tmpfs -o size=64m boxes volume && unshare --pid --fork --mount-proc true "
                                   "&& echo ready && read line"],
                                  cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(keeper.communicate)
        if not keeper.stdout.readline():
            self.skipTest("namespaces cannot be made here")
        self.volume = Path(f"/proc/{keeper.pid}/root{self.folder}/volume")
        self.enter = ["nsenter", f"--target={keeper.pid}", "--user", "--mount", "--preserve-credentials", "--wd"]
        self.write("ledger", bytes(24))

    def contained(self, command):
        temporary = self.folder / "tmp"
        shutil.rmtree(temporary, ignore_errors=True)
        temporary.mkdir()
        self.box = "volume"
        service = Service(self, [*self.enter, "env", f"TMPDIR={temporary}", "unshare", "--pid", "--fork", "--kill-child",
                                 "--mount-proc", *command()])
        self.box = str(self.volume)
        return service

    def kill(self, service):
        """The process itself, so that it is gone when its parent is."""
        children = Path(f"/proc/{service.process.pid}/task/{service.process.pid}/children")
        self.eventually(children.read_text)
        os.kill(int(children.read_text()), signal.SIGKILL)
        service.process.wait()

    def committed(self):
        return struct.unpack_from("q", self.read("ledger"))[0]

    def watch_volume(self, seconds):
        for _ in range(1 + int(seconds * 1000)):
            self.least_free = min(self.least_free, shutil.disk_usage(self.volume).free)
            time.sleep(0.001)

    def restart(self, times, command, start_seconds, life_seconds):
        chance = random.Random(17)
        self.least_free = 64 * MIB
        committed = {}
        for life in range(times):
            self.write("ledger", bytes(24))
            service = self.contained(lambda: command(life))
            print("serve", file=service.process.stdin, flush=True)
            if 0 < life < times - 5 and chance.random() < 0.3:  # perhaps before it has its box
                self.watch_volume(chance.uniform(0, start_seconds))
            else:
                self.eventually(lambda: self.watch_volume(0) or self.committed())
                self.watch_volume(chance.uniform(0, life_seconds))
            self.kill(service)
            self.assertNotRegex(service.said(), "cannot|No space")
            committed[life] = self.committed()
        self.assertGreater(self.least_free, 8 * MIB)
        lives = self.lives()
        self.assertEqual({(life["pid"], life["state"]) for life in lives}, {(1, "killed")})
        self.assertEqual([life["missing"] for life in lives if life["missing"]], [])
        self.jfrc("recover", self.box, "-o", "each/", status=3 * any(life["content"] == "removed" for life in lives))
        files = sorted(self.folder.glob("each/*"))
        found = {life: numbers for file in [files[0], *files[-5:]] for life, numbers in self.numbers(file).items()}
        self.assertEqual(list(found), [0, *range(times - 5, times)])
        for life, numbers in found.items():
            self.assertIn(numbers, (count(committed[life]), count(committed[life] + 1)))
        print(f"\n{len(files)} of {times} lives kept, {sum(committed.values())} events committed, "
              f"{self.least_free / MIB:.1f} MiB free at the least")

    def test_fifty_restarts(self):
        self.restart(50, self.c_command, 0.03, 0.16)

    @unittest.skipUnless(os.environ.get("JFRC_TEST_ROUNDS"), "it takes minutes")
    def test_restarts_of_a_jvm(self):
        self.restart(int(os.environ["JFRC_TEST_ROUNDS"]),
                     lambda life: self.java_command(life, "start", "-Djava.io.tmpdir=tmp"), 0.6, 1)

    def test_a_jvm_that_is_pid_1_ignores_sigabrt(self):
        service = self.contained(lambda: self.java_command(0, "start", "-Djava.io.tmpdir=tmp")).tell("work 1 0")
        pid = int(Path(f"/proc/{service.process.pid}/task/{service.process.pid}/children").read_text())
        os.kill(pid, signal.SIGABRT)
        self.eventually(lambda: "ShdPnd:\t0000000000000000" in Path(f"/proc/{pid}/status").read_text())
        self.kill(service.tell("work 3 100"))
        self.assertEqual([life["state"] for life in self.lives()], ["killed"])

    def test_a_full_volume_and_a_neighbour_with_the_same_pid(self):
        neighbour = self.contained(lambda: self.c_command(0)).tell("flood 1000")
        for life in 1, 2, 3:
            service = self.contained(lambda: self.c_command(life, "disk=false")).tell("flood 9000")
            self.kill(service)
            with (self.volume / "foreign").open("ab", buffering=0) as foreign:
                foreign.write(bytes(min(shutil.disk_usage(self.volume).free, 27 * MIB - foreign.tell())))
        self.assertEqual([life["state"] for life in self.lives()], ["running"] + 3 * ["killed"])
        self.assertEqual(self.recover(self.box, "--latest"), {3: count(9000)})
        self.kill(neighbour.tell("work 1 0"))
        self.assertEqual(self.recover(self.box, "--latest"), {0: count(1001)})
