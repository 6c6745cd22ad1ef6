"""The selection, cut and --follow on recordings of a real server, by HotSpot and by us.

JFRC_TEST_RECORDINGS may name a folder of more recordings, for the comparison with the JDK's reader.
"""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from chunks import START_NS, Chunk
from harness import BRIEF, JAVAC, JFR, JFRC, CommandTest

AGENT = f"-agentpath:{Path(JFRC).with_name('libjfrcore.so')}"
SECRETS = ["-Ddb.password=hunter2", "-Ddb.url=jdbc:h2:x;password=hunter3;mode=plain"]


def nanoseconds(text):
    fraction = re.search(r"\.(\d+)", text)
    whole = datetime.fromisoformat(re.sub(r"\.\d+", "", text))
    return int(whole.timestamp()) * 10**9 + int((fraction[1] if fraction else "").ljust(9, "0"))


class Server(CommandTest):
    maxDiff = 2000

    @classmethod
    def setUpClass(cls):
        cls.classes = cls.enterClassContext(tempfile.TemporaryDirectory())
        sources = [Path(__file__).with_name(name + ".java") for name in ("Shop", "Selections", "Ticker")]
        subprocess.run([*JAVAC, "-d", cls.classes, *sources], check=True)
        cls.recordings = []
        for name, agent in ("hotspot", []), ("ours", [AGENT]):
            cls.recordings.append(f"{cls.classes}/{name}.jfr")
            subprocess.run(["java", *agent, *SECRETS, "-cp", cls.classes, "Shop", cls.recordings[-1], "60"], check=True,
                           env=os.environ | {"API_TOKEN": "hunter4"})

    def test_during_puts_each_endpoint_s_samples_on_its_methods(self):
        for recording in self.recordings:
            for path, methods in ("/checkout", ("Shop.price", "Shop.tax")), ("/search", ("Shop.rank",)):
                with self.subTest(recording=recording, path=path):
                    arguments = "flame", "--format", "collapsed", "-o", "-", recording
                    tops = Counter()
                    for line in self.jfrc(*arguments, "--during", f"web.Request[path={path}]").splitlines():
                        stack, count = line.rsplit(" ", 1)
                        tops[any(method in stack for method in methods)] += int(count)
                    everywhere = sum(int(line.split()[-1]) for line in self.jfrc(*arguments).splitlines()
                                     if any(method in line for method in methods))
                    self.assertGreater(everywhere, 20)
                    self.assertGreaterEqual(tops[True], 0.98 * max(tops.total(), everywhere))

    def identities(self, *arguments):
        found = []
        for event in map(json.loads, self.jfrc("print", "--jsonl", "--stack-depth", "0", *arguments).splitlines()):
            values = event["values"]
            thread = next((values[name] for name in ("sampledThread", "eventThread", "thread") if name in values), None)
            java_id = max(thread["javaThreadId"], 0) if isinstance(thread, dict) else 0
            found.append((event["type"], java_id, nanoseconds(values["startTime"])))
        return sorted(found)

    def test_each_selection_gives_the_events_that_the_jdk_s_reader_does(self):
        more = os.environ.get("JFRC_TEST_RECORDINGS")
        for recording in self.recordings + (sorted(map(str, Path(more).glob("*.jfr"))) if more else []):
            output = self.tool("java", *BRIEF, "-cp", self.classes, "Selections", recording).decode()
            for options, *lines in (part.splitlines() for part in output.split("--\t")[1:]):
                with self.subTest(recording=recording, options=options):
                    theirs = sorted((name, int(java_id), nanoseconds(time)) for name, time, java_id in map(str.split, lines))
                    ours = self.identities(*options.split("\t"), recording)
                    self.assertEqual(Counter(event[:2] for event in ours), Counter(event[:2] for event in theirs))
                    # Chunks that are passed over cannot lend their clock, and a profiler's keep their own.
                    self.assertLessEqual(max((abs(a[2] - b[2]) for a, b in zip(ours, theirs)), default=0),
                                         10**7 if "--from" in options or recording not in self.recordings else 0)

    def test_the_jdk_reads_a_cut_as_we_read_the_selection(self):
        for recording in self.recordings:
            selection = "--during", "web.Request[path=/search]", recording
            self.jfrc("cut", "-o", "cut.jfr", *selection)
            self.assertEqual(self.errors, "")
            self.assertNotIn(b"price", self.read("cut.jfr"))
            self.assertNotIn(b"/checkout", self.read("cut.jfr"))
            theirs = json.loads(self.tool(*JFR, "print", "--json", "cut.jfr"))["recording"]["events"]
            ours = json.loads(self.jfrc("print", "--json", *selection))["recording"]["events"]
            self.assertEqual(len(ours), len(theirs))
            for our_event, their_event in zip(ours, theirs):
                times = [nanoseconds(event["values"].pop("startTime")) for event in (our_event, their_event)]
                self.assertAlmostEqual(*times, delta=10**7)
                if our_event["type"] in ("web.Request", "jdk.ExecutionSample"):
                    self.assertEqual(our_event, their_event)
            self.assertEqual(sum(event["type"] == "web.Request" for event in theirs), 60)

    def test_the_jdk_keeps_two_processes_apart_in_a_cut(self):
        """Both give the same keys to other methods."""
        self.jfrc("cut", "-o", "cut.jfr", self.write("a.jfr", Chunk().sample(2, "app/First run")),
                  self.write("b.jfr", Chunk(start_ns=START_NS + 10**12).sample(3, "app/Second walk")))
        events = json.loads(self.tool(*JFR, "print", "--json", "cut.jfr"))["recording"]["events"]
        self.assertEqual([event["values"]["stackTrace"]["frames"][0]["method"]["name"] for event in events],
                         ["run"] * 2 + ["walk"] * 3)

    def test_scrub_masks_hotspot_s_file_as_the_agent_masks_ours(self):
        hotspot, ours = self.recordings
        self.jfrc("cut", "--scrub", hotspot, "-o", "clean.jfr")
        self.assertIn(b"hunter", Path(hotspot).read_bytes())
        self.assertNotIn(b"hunter", self.read("clean.jfr"))

        def facts(*command):
            events = json.loads(self.tool(*command[:-1], "print", "--json", "--events", "Initial*", command[-1]))
            pairs = {event["values"]["key"]: event["values"]["value"] for event in events["recording"]["events"]}
            return [pairs[key] for key in ("db.password", "db.url", "API_TOKEN", "PATH")]

        self.assertEqual(facts(*JFR, "clean.jfr"), facts(JFRC, ours))
        self.assertEqual(self.identities("clean.jfr"), self.identities(hotspot))

    def test_follow_prints_each_event_once_while_the_jvm_runs(self):
        for name, agent in ("hotspot", []), ("ours", [AGENT]):
            (self.folder / name).mkdir()
            pipes = {"cwd": self.folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen([JFRC, "print", "--follow", "--jsonl", "--events", "Tick", name], **pipes) as follower, \
                 subprocess.Popen(["java", *agent, f"-XX:FlightRecorderOptions:repository={name}", "-cp", self.classes,
                                   "Ticker"], **pipes) as ticker:
                try:
                    for number in range(1, 4):
                        print(number, file=ticker.stdin, flush=True)
                        self.assertEqual(json.loads(follower.stdout.readline())["values"]["number"], number)
                    ticker.stdin.close()
                    self.assertEqual((follower.wait(timeout=120), follower.stdout.read()), (0, ""))
                finally:
                    follower.kill()
