"""The agent's options cpu and wall, on each JDK that is installed."""

import os
import shutil

from harness import JFRC
from profiles import IS_EMULATED, PROGRAMS, SOURCE, ProfileTest

JAVA = os.environ["TARGET_JDK"] + "/bin/java"
MIXED = ["-cp", str(PROGRAMS), "Mixed", str(PROGRAMS / "libprofile_mixed.so")]
AGENT = f"-agentpath:{os.path.dirname(JFRC)}/libjfrcore.so="


class Jvm(ProfileTest):
    def check(self, java, options=""):
        if not shutil.which(java) or IS_EMULATED and java != JAVA:
            self.skipTest(f"there is no {java} for this processor")
        output = self.tool(java, AGENT + "start,filename=a.jfr,cpu=1ms,wall=5ms" + options, *MIXED)
        self.assertNotIn("cannot profile", self.errors)
        cpu = self.stacks("--event", "cpu", "--thread", "worker", "a.jfr")
        self.assertAlmostEqual(cpu.share("Mixed.inNative", "Mixed.inJava"), 75, delta=self.by_clock(perf=3, timer=15))
        self.assertAlmostEqual(cpu.count("Mixed.work"), 600, delta=self.by_clock(perf=90, timer=200))  # one source
        for stack in cpu.having("deep_in_c"):
            self.assertRegex(stack, r"^java.lang.Thread.run;.*Mixed.work;Mixed.inNative;"
                                    r"libprofile_mixed.so.Java_Mixed_inNative;libprofile_mixed.so.deep_in_c")
        everything = self.stacks("a.jfr")
        self.assertGreater(everything.count("libjvm.so.", "CompileBroker::compiler_thread_loop"), 0)
        self.assertLess(everything.count("failedWalk"), 0.02 * everything.count(""))
        if IS_EMULATED:  # /proc shows where the emulator is blocked, and not the program
            return

        wall = self.stacks("--event", "wall", "--thread", "main", "a.jfr")
        self.assertAlmostEqual(wall.share("Mixed.asleep", "Mixed.awake"), 100 * float(output.split()[-1]), delta=8)
        states = {event["state"] for event in self.values("--events", "WallSample", "--thread", "parked", "a.jfr")}
        self.assertIn("STATE_PARKED", states)
        self.assertGreater(self.stacks("--event", "wall", "a.jfr").count("LockSupport.park;", "Parker::park"), 100)

    def test_11(self):
        self.check(str(SOURCE / "build-jdks/11/bin/java"))

    def test_17_with_the_jdks_reader(self):
        self.check(JAVA)
        events = self.jdk_events("a.jfr", "jfrcore.*")
        self.assertIn("parked", {event["eventThread"]["javaName"] for event in events["jfrcore.WallSample"]})
        self.assertEqual(events["jfrcore.Profiler"][0]["cpuInterval"], "PT0.001S")

    def test_21_with_our_own_vm_events(self):
        self.check(str(SOURCE / "build-jdks/21/bin/java"), ",vmevents=own")

    def test_25(self):
        self.check(str(SOURCE / "build-jdks/25/bin/java"))

    def test_an_interval_out_of_range_stops_the_start(self):
        self.tool(JAVA, AGENT + "cpu=1us", "-version", status=1)
        self.assertIn("the CPU interval must be from 100us to 1h", self.errors)
