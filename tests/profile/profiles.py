"""What the profiler's tests share."""

import json
import os
from pathlib import Path

from harness import CommandTest

PROGRAMS = Path(os.environ["PROGRAMS"])
IS_EMULATED = "QEMU_LD_PREFIX" in os.environ
SURELY = 0.2 if IS_EMULATED else 1  # QEMU has no perf events, and few ticks may fall into a short piece of work
SOURCE = Path(__file__).resolve().parents[2]


class Stacks(dict):
    """Weights by stack, outermost frame first, with ";" between frames."""

    def count(self, *parts):
        return sum(weight for stack, weight in self.items() if all(part in stack for part in parts))

    def share(self, first, second):
        return 100 * self.count(first) / (self.count(first) + self.count(second))

    def having(self, part):
        return [stack for stack in self if part in stack]


class ProfileTest(CommandTest):
    def stacks(self, *arguments, symbols=("--symbols", "off")):
        lines = self.jfrc("flame", *symbols, "--format", "collapsed", "-o", "-", *arguments).splitlines()
        return Stacks((line.rpartition(" ")[0], int(line.rpartition(" ")[2])) for line in lines)

    def jdk_events(self, file, names):
        """As the JDK's own reader has them, by type."""
        text = self.tool(os.environ["JDK"] + "/bin/jfr", "-J-XX:TieredStopAtLevel=1", "print", "--json",
                         "--stack-depth", "1", "--events", names, file)
        events = {}
        for event in json.loads(text)["recording"]["events"]:
            events.setdefault(event["type"], []).append(event["values"])
        return events

    def by_clock(self, perf, timer):
        """Without perf events, as under QEMU, a busy machine's ticks make a random sample of about 200."""
        clocks = {event["cpuClock"] for event in self.values("--events", "Profiler", "a.jfr")}
        return perf if "perf" in clocks else timer

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())
