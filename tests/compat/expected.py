"""What the programs in programs/ commit, and the two readers that judge it."""

import json
import os
import re
import struct
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import CommandTest

HERE = Path(__file__).resolve().parent
RELEASE = HERE / os.environ["RELEASE"]
JDK = Path(os.environ["JDK"]) / "bin"
C_TYPES = ["compat.Declared", "compat.Inline"]
ALL_TYPES = [*C_TYPES, "compat.Java"]
TEXTS = [None, "", "short", "longer than a word", "café 🚀"]

Event = dict[str, Any]


def fields(kind: str, n: int) -> dict[str, Any]:
    mask = 2 ** (7 * (n % 10)) - 1
    if kind == "compat.Declared":
        return dict(text=TEXTS[n % 5], real=n + 0.25, size=mask, duration="PT0S")
    if kind == "compat.Inline":
        return dict(odd=n % 2 == 1, wide=-n, mask=mask, narrow=n + 0.5, real=n + 0.25, text=TEXTS[n % 5],
                    size=1024 * n, span=f"PT{n + 1}S", moment="2023-11-14T22:13:20Z", share=0.125, rate=440,
                    place=4096 + n)
    return dict(odd=n % 2 == 1, letter=chr(ord("A") + n % 10), wide=-n, real=n + 0.25,
                text="long enough to be pooled, café" if n % 2 else None)


def nanos(text: str) -> int:
    """Of a time, or of a timespan under a minute."""
    if text.startswith("PT"):
        return round(float(text[2:-1]) * 1e9)
    fraction = "".join(re.findall(r"\.\d+", text))
    return int(datetime.fromisoformat(text.replace(fraction, "")).timestamp()) * 10**9 + nanos(f"PT0{fraction}S")


def clock_spread_ns(recording: bytes) -> int:
    """How far its chunks disagree about the time of day at tick 0."""
    zeros, at = [], 0
    while at < len(recording):
        size, _, _, start_ns, _, start_ticks, ticks_per_second = struct.unpack_from(">7q", recording, at + 8)
        zeros.append(start_ns - start_ticks * 10**9 // ticks_per_second)
        at += size
    return max(zeros) - min(zeros)


def in_order(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event["type"], event["values"].get("number", 0)))


class CompatTest(CommandTest):
    maxDiff = 4000

    def setUp(self) -> None:
        super().setUp()
        self.tool("tar", "--zstd", "-xf", str(RELEASE / "files.tar.zst"))

    def repository(self, name: str) -> str:
        [folder] = (self.folder / name / "chunks").iterdir()
        return str(folder)

    def stored(self, name: str) -> list[Event]:
        return in_order([json.loads(line) for line in self.read(name + ".jsonl").splitlines()])

    def events(self, file: str) -> list[Event]:
        self.jfrc("verify", file)
        lines = self.jfrc("print", "--jsonl", "--stack-depth", "64", file).splitlines()
        return in_order([json.loads(line) for line in lines])

    def judged(self, file: str) -> list[Event]:
        """The events, which the JDK's reader must see too."""
        arguments = "print", "--json", "--stack-depth", "64", file
        printed = self.jfrc(*arguments), self.tool(str(JDK / "jfr"), "-J-XX:TieredStopAtLevel=1", *arguments)
        ours, theirs = (in_order(json.loads(text)["recording"]["events"]) for text in printed)
        # Which chunk's clock converts the ticks depends on the JDK. Each reader also rounds twice.
        delta = clock_spread_ns(self.read(file)) + 4
        for one, other in zip(ours, theirs):
            for key in {"startTime", "duration"} & one["values"].keys():
                self.assertAlmostEqual(nanos(one["values"].pop(key)), nanos(other["values"].pop(key)), delta=delta)
        self.assert_events(ours, theirs)
        return self.events(file)

    def assert_events(self, actual: list[Event], expected: list[Event]) -> None:
        self.assertEqual(len(actual), len(expected))
        for one, other in zip(actual, expected):
            self.assertEqual(one, other)

    def assert_committed(self, events: list[Event], kinds: list[str], threads: list[str],
                         callers: list[str]) -> None:
        """Each kind has the numbers 0 to 29. There is a thread and a caller for each ten."""
        ours = [event for event in events if event["type"].startswith("compat.")]
        self.assertEqual([(event["type"], event["values"]["number"]) for event in ours],
                         [(kind, n) for kind in kinds for n in range(30)])
        for event in ours:
            kind, values = event["type"], event["values"]
            n, thread = values["number"], values["eventThread"]
            self.assertEqual({key: values[key] for key in fields(kind, n)}, fields(kind, n))
            self.assertEqual(thread["javaName"] or thread["osName"], threads[n // 10])
            stack = [callers[n // 10]]
            if kind == "compat.Java":
                stack = ["commitTen", *stack]
                self.assertEqual((values["type"]["name"], values["owner"]), ("java/lang/String", thread))
            elif "compat.Java" in kinds:
                stack = ["commit_ten", "Java_Mixed_commitTenInC", "commitTenInC", "commitTen", *stack]
            else:
                stack = ["commit_ten", *stack]
            frames = values["stackTrace"]["frames"]
            self.assertEqual([frame["method"]["name"] for frame in frames[:len(stack)]], stack)

    def assert_writer(self, events: list[Event]) -> None:
        self.assert_committed(events, C_TYPES, ["writer", "c-worker", "writer"], ["main", "run_worker", "main"])

    def assert_mixed(self, events: list[Event]) -> None:
        self.assert_committed(events, ALL_TYPES, ["main", "java-worker", "main"],
                              ["main", "lambda$main$0", "main"])
        self.assertIn("System.gc()", [event["values"].get("cause") for event in events])
