"""diff: what it ranks first, what it calls noise, and its gate."""

import random
from collections import Counter

from chunks import Chunk
from harness import CommandTest
from scenes import Scene


def profile(counts, seconds=1):
    chunk = Chunk(duration_ns=seconds * 10**9)
    for stack, count in counts.items():
        chunk.sample(count, "A main", *stack.split(";"))
    return chunk


def allocations(name, field, weights):
    chunk = Chunk().event_type("jdk.ObjectAllocation" + name, "stackTrace jdk.types.StackTrace*", field + " long @DataAmount=BYTES")
    for method, weight in weights:
        chunk.event("jdk.ObjectAllocation" + name, 0, chunk.stack(method), weight)
    return chunk


class Diff(CommandTest):
    def tables(self, before, after, *options, status=0):
        """The rows of each table, by its title."""
        text = self.jfrc("diff", *options, self.write("before.jfr", before), self.write("after.jfr", after), status=status)
        parts = [[" ".join(line.split()) for line in part.splitlines()] for part in text.split("\n\n")]
        return {title.split(":")[0]: [row for row in rows if not row.startswith("Before")] for title, *rows in parts}

    def test_growth_comes_first_and_generated_names_are_stable(self):
        before = profile({"A a;A x": 1000, "A a;A y": 1000, "A$$Lambda$1+0x01/1 run": 1000, "A z": 1000})
        after = profile({"A a;A x": 1500, "A a;A y": 990, "A$$Lambda$7+0x02/9 run": 1000, "A z": 510}, seconds=2)
        tables = self.tables(before, after)
        self.assertEqual(tables["Samples in the method itself"],
                         ["25.00% 37.50% +12.50 A.x", "25.00% 12.75% -12.25 A.z", "25.00% 24.75% -0.25 noise A.y"])
        self.assertEqual(tables["Samples in the method and all that it calls"], ["50.00% 62.25% +12.25 A.a"])
        self.assertEqual(tables["Allocation"], ["Not recorded."])
        self.assertEqual(self.tables(before, after, "--rate", "-n", "1")["Samples in the method itself"],
                         ["1000.00/s 255.00/s -74.5% A.z", "(3 more)"])

    def test_the_gate(self):
        before, after = profile({"A a": 2000, "A b": 2000}), profile({"A a": 2400, "A b": 1600})
        self.tables(before, after, "--fail-over", "9.9", status=5)
        self.assertEqual(self.errors, "jfrc: A.a: its share of the samples grew by 10.00 points\n")
        self.tables(before, after, "--fail-over", "10%")
        self.tables(profile({"A a": 5, "A b": 5}), profile({"A a": 7, "A b": 3}), "--fail-over", "5")
        self.assertIn("may be chance", self.errors)
        self.tables(before, Chunk(), "--fail-over", "5", status=1)
        self.assertIn("no samples to judge by", self.errors)
        self.jfrc("diff", "before.jfr", "gone.jfr", status=1)
        for arguments in ["before.jfr"], ["-o", "x.svg", "a", "b"], ["--fail-over", "1s", "a", "b"]:
            self.jfrc("diff", *arguments, status=2)

    def test_chance_passes_the_gate_and_a_fifth_more_work_does_not(self):
        chance = random.Random(1)

        def run(factor):
            weights = [30 * factor, 25, 20, 10, *[1] * 15]
            return profile(Counter(chance.choices([f"A m{i}" for i in range(19)], weights, k=round(60 * sum(weights)))))

        for _ in range(10):
            self.tables(run(1), run(1), "--fail-over", "1")
        rows = self.tables(run(1), run(1.2), "--fail-over", "1", status=5)["Samples in the method itself"]
        self.assertRegex(rows[0], r"\+\d\.\d\d A\.m0$")

    def test_allocation_is_weighed_and_one_heavy_sample_is_noise(self):
        even = [("A a", 1024), ("A b", 1024)] * 200
        before = allocations("Sample", "weight", even)
        self.assertEqual(self.tables(before, allocations("Sample", "weight", even + [("A b", 4096)] * 100), "--fail-over", "5",
                                     status=5)["Allocation"], ["50.00% 75.00% +25.00 A.b", "50.00% 25.00% -25.00 A.a"])
        self.assertEqual(self.tables(before, allocations("Sample", "weight", even + [("A c", 409600)]), "--fail-over", "5")
                         ["Allocation"][0], "0.00% 50.00% +50.00 noise A.c")
        self.assertEqual(self.tables(before, allocations("InNewTLAB", "tlabSize", even * 2), "--rate")["Allocation"][0],
                         "200.0 kB/s 400.0 kB/s +100.0% A.a")

    def test_durations_by_group_with_each_side_s_own_start(self):
        def scene(start, slow_ms, parks):
            chunk = Scene(start).request(0, start, start + 99, path="/warm-up")
            for n in range(20):
                chunk.request(n, start + 200, start + 200 + slow_ms + n % 2, path="/slow")
                chunk.request(n, start + 300, start + 305 + (n * slow_ms) % 7, path="/same")
            for n in range(parks):
                chunk.park(n, start + 500, start + 501)
            return chunk

        rows = self.tables(scene(0, 10, 0), scene(5000, 20, 12), "--by", "path", "--events", "Request,ThreadPark",
                           "--from", "+100ms")["Mean duration of events"]
        self.assertEqual(rows[:2], ["10.5 ms 20.5 ms +95.2% [/slow] web.Request", "- 1.00 ms new jdk.ThreadPark"])
        self.assertRegex(" ".join(rows[2:]), r"^[^[]* noise \[/same\] web.Request$")
