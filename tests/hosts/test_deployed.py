"""Attaching to JVMs as they are deployed."""

import contextlib
import json
import os
import shutil
import unittest
from pathlib import Path

from harness import CLASSES, JAVA, JFRC, LIBRARY, AttachTest, can


class Attaching(AttachTest):
    def test_looking_changes_nothing(self):
        jvm = self.start_jvm()
        self.assertEqual(self.jfrc("attach", jvm.pid, "check"), "No available recordings.\n")
        self.assertNotIn("libjfrcore", Path(f"/proc/{jvm.pid}/maps").read_text())
        self.jfrc("probes", jvm.pid)
        self.assertEqual(self.jfrc("attach", jvm.pid, "check"), "No available recordings.\n")
        self.refused("this JVM has none", "attach", jvm.pid, "dump", "filename=a.jfr")
        self.tool(Path(JAVA[0]).with_name("jcmd"), jvm.pid, "JFR.start", "name=theirs", "settings=none")
        self.assertRegex(self.jfrc("attach", jvm.pid, "check"), "(?s)HotSpot's own recorder is in charge.*theirs")
        self.finish(jvm, "standing aside")

    def test_threads_that_are_older_than_the_agent_have_their_ids(self):
        for source in "hotspot", "own":
            jvm = self.start_jvm()
            self.jfrc("attach", jvm.pid, "start", f"vmevents={source}", "settings=none",
                      "+jdk.ThreadAllocationStatistics#enabled=true")
            self.jfrc("attach", jvm.pid, "dump", "filename=a.jfr")
            lines = self.jfrc("print", "--jsonl", "--events", "ThreadAllocationStatistics", "a.jfr").splitlines()
            threads = [json.loads(line)["values"]["thread"] for line in lines]
            ids = {thread["javaName"]: thread["osThreadId"] for thread in threads if thread}
            for name in "Finalizer", "Signal Dispatcher":
                self.assertEqual(Path(f"/proc/{jvm.pid}/task/{ids[name]}/comm").read_text(), name[:15] + "\n")
            self.finish(jvm)

    @unittest.skipUnless(can("unshare", "--pid", "--fork", "true"), "needs namespaces")
    def test_hotspots_events_are_merged_beside_the_proc_of_another_namespace(self):
        self.finish(self.start_jvm(f"-agentpath:{LIBRARY}=start,filename=a.jfr,vmevents=hotspot",
                                   prefix=("unshare", "--pid", "--fork", "--kill-child")))
        self.assertIn("jdk.BooleanFlag", self.jfrc("print", "--events", "BooleanFlag", "a.jfr"))

    def test_the_front_ends_threads_have_the_jvms_signals(self):
        """Their children inherit the mask, and Java interrupts a blocked channel by a signal."""
        def masks(jvm, name):
            with contextlib.suppress(OSError):  # a thread has ended meanwhile
                texts = [path.read_text() for path in Path(f"/proc/{jvm.pid}/task").glob("*/status")]
                return [text.split("SigBlk:")[1].split()[0] for text in texts if name in text]

        attached = self.start_jvm()
        self.jfrc("attach", attached.pid, "start", "settings=none")
        for jvm in attached, self.start_jvm(f"-agentpath:{LIBRARY}=start,background,settings=none"):
            self.await_that(lambda: (ours := masks(jvm, "JFR Periodic")) and ours == masks(jvm, "Finalizer"))
            self.finish(jvm)

    def test_a_jvm_that_is_starting_is_waited_for(self):
        for flag in "-Xshare:off", "-Xrs":
            jvm = self.start(*JAVA, flag, "-cp", CLASSES, "Workload")
            maps = Path(f"/proc/{jvm.pid}/maps")
            while "libjvm.so" not in maps.read_text():
                self.assertIsNone(jvm.poll())
            self.assertIn("Probes on: none", self.jfrc("probes", jvm.pid))
            jvm.thread_id = int(jvm.ask("ready"))
            self.finish(jvm)

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "needs root and setpriv")
    def test_its_own_user_gets_into_a_jvm_that_has_capabilities(self):
        self.folder.chmod(0o777)
        nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        jvm = self.start_jvm(prefix=(*nobody, "--inh-caps=+net_bind_service", "--ambient-caps=+net_bind_service"),
                             classes=shutil.copytree(CLASSES, self.folder / "classes"))
        attach = (*nobody, shutil.copy(JFRC, self.folder), "attach", jvm.pid)
        library = {**os.environ, "JFRCORE_LIBRARY": shutil.copy(LIBRARY, self.folder / "libjfrcore.so")}
        self.tool(*attach, "start", "name=mine", "settings=none", env=library)
        self.assertIn("mine", self.tool(*attach, "check", env=library))
        self.finish(jvm)
