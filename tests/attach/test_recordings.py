"""jfrc attach."""

from contextlib import suppress
from pathlib import Path

from harness import AttachTest, Child


def runs_hotspots_recorder(jvm: Child) -> bool:
    """By itself, and not as the source of the VM's events."""
    names = set()
    for name in Path(f"/proc/{jvm.pid}/task").glob("*/comm"):
        with suppress(OSError):  # a compiler thread may end meanwhile
            names.add(name.read_text().strip())
    return "JFR Recorder Th" in names and "jfrcore-import" not in names


class Commands(AttachTest):
    def test_a_jvm_without_flags_is_recorded_also_while_probes_come_and_go(self) -> None:
        jvm = self.start_jvm()
        attach = "attach", jvm.pid
        self.assertIn("No available recordings", self.jfrc(*attach, "check"))
        self.assertIn("Started recording 1", self.jfrc(*attach, "start", "name=a b, c", "maxsize=20m", "stackdepth=3"))
        jvm.ask("events")
        # An event class, a class on its stack, and one that the front end has instrumented itself.
        client = self.hold(jvm, "--filter", "Workload$Tick*,java.io.FileInputStream", "method-entry")
        jvm.ask("events")
        client.interrupt()
        jvm.ask("events")
        self.assertRegex(self.jfrc(*attach, "check", "verbose"), r"(?s)a b, c.*running.*jdk\.ActiveRecording")
        self.assertIn(f"{self.folder}/{jvm.pid}.jfr", self.jfrc(*attach, "dump", "name=1", "filename=%p.jfr"))
        self.assertEqual(self.ticks_in(f"{jvm.pid}.jfr"), 300)
        self.assertFalse(runs_hotspots_recorder(jvm))

        self.refused("dump has no option 'disk'", *attach, "dump", "disk=true")
        self.refused("'maxage' needs a time", *attach, "dump", "maxage=soon")
        self.refused("cannot dump the recording: Dump failed", *attach, "dump", "begin=soon")
        self.refused("Could not find nope. Use", *attach, "dump", "name=nope")
        self.refused("cannot keep that black box", *attach, "start", "blackbox=late")
        self.refused("stop needs name=", *attach, "stop")
        self.refused('Could not stop recording "\\u001b"', *attach, "stop", "name=\033")
        self.refused("cannot start the recording", *attach, "start", "settings=missing.jfc")
        self.assertIn("Stopped recording", self.jfrc(*attach, "stop", "name=a b, c", "filename=end.jfr"))
        self.assertIn("Ticks.commit()", self.jfrc("print", "--events", "test.Tick", "end.jfr"))
        self.assertIn("Started recording", self.jfrc(*attach, "start", "settings=none"))
        self.finish(jvm, "must be asked for before recording starts")


class HotSpotInCharge(AttachTest):
    def dump_from_hotspot(self, jvm: Child) -> None:
        jvm.ask("events")
        self.assertIn("Dumped recording", self.jfrc("attach", jvm.pid, "dump", "name=theirs", "filename=a.jfr"))
        self.assertIn("test.Tick", self.jfrc("print", "--events", "test.Tick", "a.jfr"))
        self.assertTrue(runs_hotspots_recorder(jvm))

    def start_recorded(self, *flags: str) -> Child:
        return self.start_jvm("-XX:StartFlightRecording=name=theirs,settings=none", "-Xlog:jfr+startup=off", *flags)

    def test_it_gets_the_command_and_probes_work_beside_it(self) -> None:
        jvm = self.start_recorded()
        self.hold(jvm, "--filter", "Workload$Tick*", "method-entry")
        self.dump_from_hotspot(jvm)
        self.refused("Could not stop recording", "attach", jvm.pid, "stop", "name=ours")
        self.finish(jvm, "standing aside")

    def test_it_gets_the_command_where_no_agent_may_be_loaded(self) -> None:
        jvm = self.start_recorded("-XX:-EnableDynamicAgentLoading")
        self.dump_from_hotspot(jvm)
        self.refused("-XX:+EnableDynamicAgentLoading", "probes", jvm.pid, "object-alloc")
        self.finish(jvm)

    def test_a_jvm_that_nobody_can_record_says_why(self) -> None:
        jvm = self.start_jvm("--limit-modules", "java.base,jdk.jfr", "-XX:-FlightRecorder")
        self.refused("switched off with -XX:-FlightRecorder", "attach", jvm.pid, "start")
        self.finish(jvm, "standing aside", "was deprecated")
