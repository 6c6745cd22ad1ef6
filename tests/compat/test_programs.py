"""Programs that were built with a release's headers and exports run on today's library."""

import os
import re
import signal

from expected import C_TYPES, HERE, JDK, RELEASE, CompatTest

LIBRARY = os.environ["LIBRARY"]
PROGRAMS = os.environ["PROGRAMS"]


class Programs(CompatTest):
    def test_released_version_nodes_are_as_they_were(self) -> None:
        released = {tuple(line.split()) for line in (RELEASE / "exports.txt").read_text().splitlines()}
        nodes = {node for _, node in released}
        today = re.findall(r" T (\w+)@+(\S+)", self.tool("nm", "-D", "--defined-only", LIBRARY).decode())
        self.assertEqual({export for export in today if export[1] in nodes}, released)

    def test_a_program_records(self) -> None:
        self.tool(f"{PROGRAMS}/writer", "out.jfr")
        self.assert_writer(self.judged("out.jfr"))

        def described(file: str) -> list[str]:
            return sorted(self.jfrc("metadata", "--events", "compat.*", file).split("\n\n"))

        self.assertEqual(set(described("out.jfr")), set(described(self.repository("c") + "/00000000.jfr")))

    def test_a_killed_program_is_recovered(self) -> None:
        self.tool(f"{PROGRAMS}/writer", ".", "boxes", status=-signal.SIGKILL)
        self.jfrc("recover", "boxes", "-o", "out.jfr")
        self.assert_writer(self.judged("out.jfr"))

    def test_a_jni_library_records_in_a_jvm(self) -> None:
        self.tool(str(JDK / "javac"), "-J-XX:TieredStopAtLevel=1", "-d", ".", str(HERE / "programs/Mixed.java"))
        self.tool(str(HERE.parent / "java/preload"), LIBRARY, str(JDK / "java"), f"-agentpath:{LIBRARY}", "Mixed",
                  f"{PROGRAMS}/libnatives.so", "out.jfr")
        self.assert_mixed(self.judged("out.jfr"))

    def test_a_host_records(self) -> None:
        self.tool(f"{PROGRAMS}/host")
        events = self.judged("host.jfr")
        self.assert_committed(events, C_TYPES, ["carrier", "fibre", "carrier"], ["main"] * 3)
        started = [event["values"]["thread"] for event in events if event["type"] == "jdk.ThreadStart"]
        self.assertEqual([(thread["javaName"], thread["javaThreadId"]) for thread in started],
                         [("carrier", 7), ("fibre", 8)])
        self.assertEqual(started[0]["group"]["name"], "pool")

    def test_a_reader_sees_what_it_saw(self) -> None:
        for file in "recording.jfr", "archive.jfr.zst":
            lines = self.tool(f"{PROGRAMS}/reader", file).splitlines()
            for line, stored in zip(lines, self.read("recording.txt").splitlines(), strict=True):
                self.assertEqual(line, stored)

    def test_a_program_recovers(self) -> None:
        for name in "c", "jvm":
            self.write("out.jfr", self.tool(f"{PROGRAMS}/recover", f"{name}/box", self.repository(name)))
            self.assertRegex(self.errors, rf"^done {name}/box/\S+\.box: process \d+ left .*\n$")
            self.assert_events(self.events("out.jfr"), self.stored(name))
