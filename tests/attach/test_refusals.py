"""Targets that cannot be attached to, and those in other namespaces or of other users."""

import ctypes
import os
import resource
import shutil
import signal
import struct
import sys
import threading
import unittest
from pathlib import Path

from harness import CLASSES, JFRC, LIBJVM, LIBRARY, OWN_NAMESPACES, AttachTest, can

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Refusals(AttachTest):
    def test_a_missing_process_and_one_that_is_no_jvm(self) -> None:
        child = self.start("cat")
        self.refused(f"process {child.pid} is not a HotSpot JVM", "attach", child.pid, "check")
        self.assertEqual(child.ask("alive"), "alive")
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        self.refused(f"process {child.pid} has ended", "attach", child.pid, "check")
        no_id = int(Path("/proc/sys/kernel/pid_max").read_text())  # which no process can have
        self.refused(f"there is no process {no_id}", "probes", no_id, "object-alloc")

    def test_a_process_that_has_loaded_a_jvm_but_runs_none_is_not_signalled(self) -> None:
        child = self.start(sys.executable, "-uc", f"import ctypes; ctypes.CDLL('{LIBJVM}'); print(input()); print(input())")
        child.ask("loaded")
        self.refused("does not take attach requests", "attach", child.pid, "check")
        self.assertEqual(child.ask("alive"), "alive")

    def test_a_jvm_with_attach_disabled(self) -> None:
        (self.folder / "flags").write_text("-XX:+DisableAttachMechanism")
        for flags in ["@flags"], ["-XX:-UsePerfData", "-XX:+DisableAttachMechanism"]:
            jvm = self.start_jvm(*flags)
            self.refused("has attach disabled", "attach", jvm.pid, "check")
            self.finish(jvm)

    def test_a_client_whose_filter_kills_for_chown_is_not_refused(self) -> None:
        fchownat = {"x86_64": 260, "aarch64": 54}[os.uname().machine]
        load, jump_if_equal, give, kill, allow = 0x20, 0x15, 0x06, 0x80000000, 0x7FFF0000
        steps = (load, 0, 0, 0), (jump_if_equal, 0, 1, fchownat), (give, 0, 0, kill), (give, 0, 0, allow)
        rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))

        def set_filter() -> None:
            no_new_privileges, seccomp, zero = 38, 22, ctypes.c_long(0)
            prctl = ctypes.CDLL(None).prctl
            prctl(no_new_privileges, ctypes.c_long(1), zero, zero, zero)
            prctl(seccomp, ctypes.c_long(2), struct.pack("HP", len(steps), ctypes.addressof(rules)))

        jvm = self.start_jvm()
        self.tool(JFRC, "attach", jvm.pid, "start", preexec_fn=set_filter)

    def test_a_stopped_jvm_and_wrong_words(self) -> None:
        jvm = self.start_jvm()
        jvm.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, jvm.pid, os.WSTOPPED)
        self.refused(f"process {jvm.pid} is stopped", "attach", jvm.pid, "check")
        jvm.send_signal(signal.SIGCONT)

        thread = max(map(int, os.listdir(f"/proc/{jvm.pid}/task")), key=lambda task: task != jvm.pid)
        self.refused(f"is a thread of process {jvm.pid}", "attach", thread, "check")
        self.refused("unknown probe type 'monitor-wiat'", "probes", jvm.pid, "object-alloc", "monitor-wiat")
        self.refused("the class filter needs", "probes", jvm.pid, "--filter", "a,,b", "method-entry")
        self.refused("longer than 65536 bytes", "attach", jvm.pid, "start", "name=" + "x" * 70_000)
        self.refused("'0' is not a process id", "attach", 0, "check", status=2)
        self.refused("not 'begin'", "attach", jvm.pid, "begin", status=2)
        self.assertIn("Probes on: none", self.jfrc("probes", jvm.pid))
        self.finish(jvm)

    def test_probes_would_break_an_applications_own_security_manager(self) -> None:
        jvm = self.start_jvm()
        jvm.ask("guard")
        self.refused("a SecurityManager of its own", "probes", jvm.pid, "method-entry")
        self.assertIn("Probes on: none", self.jfrc("probes", jvm.pid))
        self.finish(jvm, "WARNING: ")

    def test_an_agent_is_found_under_any_name_also_before_it_records(self) -> None:
        content = Path(LIBRARY).read_bytes()
        # musl does not know a library by its soname.
        for name, soname in ("agent.so", b"libjfrcore.so.0"), ("libjfrcore.so", b"libunknown.so.0"):
            (self.folder / name).write_bytes(content.replace(b"libjfrcore.so.0", soname))
            jvm = self.start_jvm(f"-agentpath:{self.folder / name}")
            self.jfrc("attach", jvm.pid, "start", "name=later", "settings=none", "delay=1h")
            self.assertRegex(self.jfrc("attach", jvm.pid, "check"), r"^Recording 1: name=later")
            self.assertNotIn(str(Path(LIBRARY).resolve()), Path(f"/proc/{jvm.pid}/maps").read_text())
            self.finish(jvm)

    def test_an_agent_whose_file_is_gone_is_known_by_its_threads(self) -> None:
        agent = Path(shutil.copy(LIBRARY, self.folder / "agent.so"))
        jvm = self.start_jvm(f"-agentpath:{agent}=start,name=ours,settings=none,vmevents=own")
        agent.unlink()
        self.assertRegex(self.jfrc("attach", jvm.pid, "check"), r"^Recording 1: name=ours")
        self.finish(jvm)

    def test_first_clients_at_once_cause_no_thread_dump(self) -> None:
        jvm = self.start_jvm()
        clients = [self.start(JFRC, "probes", str(jvm.pid)) for _ in range(6)]
        self.assertEqual([client.wait() for client in clients], [0] * 6)
        self.finish(jvm)

    def test_the_calls_keep_an_error_for_each_thread_and_limit_clients(self) -> None:
        library = ctypes.CDLL(LIBRARY)
        library.jvm_attach.restype = ctypes.c_void_p
        library.jvm_get_last_error.restype = ctypes.c_char_p
        jvm = self.start_jvm()
        handles = [ctypes.c_void_p(library.jvm_attach(jvm.pid)) for _ in range(64)]
        self.assertIsNone(library.jvm_get_last_error())
        self.assertIsNone(library.jvm_attach(jvm.pid))
        elsewhere = []
        thread = threading.Thread(target=lambda: elsewhere.append(library.jvm_get_last_error()))
        thread.start()
        thread.join()
        self.assertEqual((library.jvm_get_last_error(), elsewhere), (b"the JVM has 64 clients already", [None]))

        types = (ctypes.c_char_p * 3)(b"method-entry", b"method-return", None)
        self.assertEqual(library.jfrc_attach_set_probe_filter(handles[0], b"Workload"), 0)
        self.assertEqual(library.jvm_enable_dtprobes(handles[0], 2, types), 2)
        for handle, count in (handles[0], 3), (handles[0], -1), (None, 1):
            self.assertEqual(library.jvm_enable_dtprobes(handle, count, types), -1)
        self.assertEqual([library.jvm_detach(handle) for handle in [*handles, None]], [0] * 64 + [-1])
        self.assertIn("Probes on: none", self.jfrc("probes", jvm.pid))
        self.finish(jvm)


@unittest.skipUnless(os.geteuid() == 0 and can(*OWN_NAMESPACES, "true"), "needs root and namespaces")
class Boundaries(AttachTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder.chmod(0o755)

    def test_another_users_jvm_is_for_root_alone(self) -> None:
        jvm = self.start_jvm()
        self.tool(shutil.copy(JFRC, self.folder), "attach", jvm.pid, "check", status=1, **NOBODY)
        self.assertIn(f"process {jvm.pid} belongs to user 0", self.errors)
        self.finish(jvm)

        jvm = self.start_jvm(classes=shutil.copytree(CLASSES, self.folder / "classes"), **NOBODY)
        (self.folder / "private").mkdir(0o700)
        hidden = {"JFRCORE_LIBRARY": shutil.copy(LIBRARY, self.folder / "private")}
        self.tool(JFRC, "probes", jvm.pid, env=hidden, status=1,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertIn("File too large", self.errors)  # and no SIGXFSZ
        copy = Path(self.tool(JFRC, "probes", jvm.pid, env=hidden).partition("Library: ")[2].strip())
        self.assertRegex(str(copy), r"^/tmp/\.jfrcore-\w+/libjfrcore\.so$")
        shutil.rmtree(copy.parent)
        self.assertIn("Clients: 0", self.jfrc("probes", jvm.pid))
        self.finish(jvm)

    def test_a_jvm_with_its_own_process_ids_and_files(self) -> None:
        shutil.copytree(CLASSES, self.folder / "classes")
        hide = f'mount -t tmpfs none "{Path(LIBRARY).parent}" && mount -t tmpfs none /tmp && cp -r classes /tmp && cd /tmp'
        outer = self.start_jvm(prefix=(*OWN_NAMESPACES, "sh", "-c", hide + ' && exec "$@"', "sh"), classes="classes")
        pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        self.assertIn("Library: /tmp/.jfrcore-", self.jfrc("probes", pid))
        self.jfrc("attach", pid, "start", "settings=none")
        outer.ask("events")
        self.jfrc("attach", pid, "dump", "filename=/tmp/%p.jfr")
        self.assertIn("test.Tick", self.jfrc("print", "--events", "test.Tick", f"/proc/{pid}/root/tmp/1.jfr"))
        self.assertEqual(len([*Path(f"/proc/{pid}/root/tmp").glob(".jfrcore-*")]), 1)
        self.finish(outer)
