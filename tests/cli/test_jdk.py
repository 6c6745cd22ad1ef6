"""Recordings of a real JVM, with the JDK's own tool as the judge."""

import json
import os
import re
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from harness import JAVAC, JFR, JFRC, CommandTest


class Jdk(CommandTest):
    classes: str
    recording: str
    maxDiff = 2000

    @classmethod
    def setUpClass(cls) -> None:
        cls.classes = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.recording = cls.classes + "/hotspot.jfr"
        subprocess.run([*JAVAC, "-d", cls.classes, Path(__file__).with_name("Recorded.java")], check=True)
        subprocess.run(["java", "-Duser.timezone=Asia/Kathmandu", "-cp", cls.classes, "Recorded", cls.recording,
                        "1", "500"], check=True)

    def assert_same(self, ours: Any, theirs: Any, path: str) -> None:
        """Before JDK 19 a float may have needless digits, and before 21 an unsigned number a sign."""
        if isinstance(ours, dict) and isinstance(theirs, dict):
            self.assertEqual(list(ours), list(theirs), path)
            for key in ours:
                if ours[key] != theirs[key]:
                    self.assert_same(ours[key], theirs[key], f"{path}.{key}")
        elif isinstance(ours, float) and path.endswith(".narrow"):
            self.assertEqual(struct.pack("f", ours), struct.pack("f", theirs), path)
        elif isinstance(ours, int) and isinstance(theirs, int) and theirs < 0:
            self.assertIn(ours - theirs, (2**8, 2**16, 2**32, 2**64), path)
        elif ours != "PT2562047788015215H30M7.999999999S":  # "forever", which 17 shows as a number
            self.assertEqual(ours, theirs, path)

    def test_json_is_the_same(self) -> None:
        arguments = "print", "--json", "--stack-depth", "3", self.recording
        ours = json.loads(self.jfrc(*arguments))["recording"]["events"]
        theirs = json.loads(self.tool(*JFR, *arguments))["recording"]["events"]
        self.assertEqual(len(ours), len(theirs))
        self.assertEqual(sum(event["type"] == "test.Everything" for event in ours), 500)
        for our_event, their_event in zip(ours, theirs):
            self.assert_same(our_event, their_event, our_event["type"])

    def test_a_jvm_in_an_old_locale_finds_its_chunks(self) -> None:
        self.write("Ends.java", b"class Ends { public static void main(String[] a) {} }")
        self.tool(*JAVAC, "Ends.java")
        self.tool("localedef", "-i", "C", "-f", "ISO-8859-1", "./latin")
        self.tool("env", f"LOCPATH={self.folder}", "LC_ALL=latin", JFRC, "record", "-o", "ä.jfr", "--blackbox", "böx", "java", "Ends")
        self.assertRegex(self.jfrc("verify", "ä.jfr"), r"^OK: 1 chunk, [1-9]\d+ events")
        self.assertEqual([name for name in os.listdir(self.folder) if name.startswith("b")], ["böx"])

        self.tool("env", "LC_ALL=C.UTF-8", JFRC, "record", "-o", os.fsdecode(b"\xe4.jfr"), "sh", "-c", "exec java Ends 2>errors")
        self.assertIn(b"not in the locale's encoding", self.read("errors"))
        self.assertFalse((self.folder / "\ufffd.jfr").exists())

        self.write("Loads.java", b'class Loads { public static void main(String[] a) {'
                                 b' jfrcore.Jfrcore.load("start,filename=\\u00fc.jfr"); } }')
        jar = str(Path(JFRC).with_name("jfrcore.jar"))
        self.tool(*JAVAC, "-cp", jar, "Loads.java")
        self.tool("env", f"LOCPATH={self.folder}", "LC_ALL=latin", "java", "-cp", jar + ":.", "Loads")
        self.assertIn(b"\xfc.jfr", os.listdir(bytes(self.folder)))

    def test_record_runs_a_jvm_under_the_agent(self) -> None:
        self.write("Ends.java", b"class Ends { public static void main(String[] a) { System.exit(5); } }")
        self.tool(*JAVAC, "Ends.java")
        self.jfrc("record", "-o", "direct.jfr", "--settings", "profile", "--", "java", "Ends", status=5)
        self.jfrc("record", "-o", "it's a, b.jfr", "sh", "-c", f"cd / && java -cp {self.folder} Ends", status=5)
        self.assertRegex(self.jfrc("verify", "direct.jfr", "it's a, b.jfr"), r"^OK: 2 chunks, [1-9]\d+ events")

    def test_joined_runs_print_as_they_do_apart(self) -> None:
        self.tool("java", "-cp", self.classes, "Recorded", "second.jfr", "2", "5")
        self.write("joined.jfr", Path(self.recording).read_bytes(), self.read("second.jfr"))
        for form in "--json", "--jsonl":
            arguments = "print", form, "--events", "Everything,ExecutionSample"
            apart = self.jfrc(*arguments, self.recording, "second.jfr")
            self.assertTrue(self.jfrc(*arguments, "joined.jfr") == apart, form)
            self.assertEqual(self.errors, "")

    def test_summary_has_the_same_counts_and_sizes(self) -> None:
        def rows(text: str) -> dict[str, str]:
            return dict(re.findall(r"^ (\S+) +(\d+ +\d+)$", text.replace("CheckPoint", "Checkpoint"), re.MULTILINE))

        ours = rows(self.jfrc("summary", self.recording))
        self.assertGreater(len(ours), 100)
        self.assertEqual(ours, rows(self.tool(*JFR, "summary", self.recording).decode()))

    def test_metadata_is_the_same(self) -> None:
        arguments = "metadata", "--categories", "GC,Test*", self.recording
        self.assertEqual(self.jfrc(*arguments), self.tool(*JFR, *arguments).decode())

    def test_hot_counts_the_top_frames_that_the_jdk_prints(self) -> None:
        printed = self.tool(*JFR, "print", "--events", "ExecutionSample", "--stack-depth", "1", self.recording)
        tops = Counter(re.findall(r"stackTrace = \[\n +(\S.*\))", printed.decode()))
        first = self.jfrc("hot", self.recording).splitlines()[1].split()
        self.assertEqual((first[-1], int(first[0])), ("Recorded.mix(long)", tops["Recorded.mix(long)"]))
