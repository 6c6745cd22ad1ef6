"""The options that select events, on recordings whose every value is known."""

import gzip
import json
import random
import re

from chunks import Chunk
from harness import CommandTest
from scenes import Scene


class SelectionTest(CommandTest):
    def picked(self, *arguments, given=b"", status=0):
        return sorted(event["n"] for event in self.values(*arguments, given=given, status=status))

    def assert_picks(self, file, option, cases):
        for value, expected in cases.items():
            with self.subTest(value):
                self.assertEqual(self.picked(option, value, file), expected)


class Time(SelectionTest):
    def setUp(self):
        """Three hours from 23:13:20 on November 14, one hour east of UTC, with a sample each half hour."""
        super().setUp()
        hour = 3_600_000
        self.chunks = [Scene(i * hour, hour, 2500, utc_offset_s=3600).at(2 * i, i * hour).at(2 * i + 1, (i + 0.5) * hour)
                       for i in range(3)]
        self.write("a.jfr", *self.chunks)

    def test_every_way_to_write_a_time(self):
        for text in ("2023-11-14T23:43:20Z", "2023-11-15T05:28:20+05:45", "2023-11-14 18:43:19.5-0500",
                     "2023-11-15T00:43:20", "00:43:20.000 (2023-11-15)", "00:43", "0:43:20", "+90m", "+1h30m",
                     "+5400000ms", "-1.5h"):
            with self.subTest(text):
                self.assertEqual(self.picked("--from", text, "a.jfr"), [3, 4, 5])
                self.assertEqual(self.picked("--to", text, "a.jfr"), [0, 1, 2])
        self.assertEqual(self.picked("--from", "2023-11-15", "a.jfr"), [2, 3, 4, 5])
        self.assertEqual(self.picked("--from", "00:43:20.000000001", "a.jfr"), [4, 5])

    def test_a_time_of_day_is_the_one_nearest_to_the_recording(self):
        self.assertEqual(self.picked("--from", "23:30", "--to", "00:30", "a.jfr"), [1, 2])
        self.assertEqual(self.picked("--from", "23:00", "--to", "03:00", "a.jfr"), [0, 1, 2, 3, 4, 5])

    def test_an_event_belongs_to_the_moment_of_its_end(self):
        self.write("b.jfr", Scene().request(1, 100, 300).request(2, 100, 500).request(3, 400, 700))
        self.assertEqual(self.picked("--from", "+300ms", "--to", "+700ms", "b.jfr"), [1, 2])

    def test_a_pipe_and_an_archive_are_read_twice(self):
        data = self.read("a.jfr")
        for arguments, given in [([], data), (["/dev/stdin"], gzip.compress(data)),
                                 ([self.write("a.gz", gzip.compress(data))], b"")]:
            self.assertEqual(self.picked("--from", "-1h", *arguments, given=given), [4, 5])
        self.picked("--from", "-1h", given=data[:-3], status=3)
        self.assertRegex(self.errors, r"\Ajfrc: warning: standard input: .*truncated.*\n\Z")

    def test_chunks_outside_are_not_parsed(self):
        first = bytes(self.chunks[0])
        self.write("b.jfr", first[:68] + bytes(len(first) - 68), *self.chunks[1:])
        self.assertEqual(self.picked("--from", "+61m", "b.jfr"), [3, 4, 5])
        self.assertEqual(self.picked("--from", "+59m", "b.jfr", status=3), [2, 3, 4, 5])

    def test_an_unfinished_chunk_may_outlast_its_header(self):
        data = bytearray(bytes(Scene().at(1, 9000)))
        data[64] = 2
        self.assertEqual(self.picked("--from", "+8s", self.write("b.jfr", data), status=3), [1])

    def test_an_empty_window_is_explained(self):
        self.assertEqual(json.loads(self.jfrc("print", "--json", "--from", "2024-01-01", "a.jfr")),
                         {"recording": {"events": []}})
        self.assertIn("outside the recording; the recording is from 2023-11-14T22:13:20Z to", self.errors)
        self.assertEqual(self.picked("--from", "+2m", "--to", "+1m", "a.jfr"), [])
        self.assertIn("--from is not before --to", self.errors)


class Conditions(SelectionTest):
    def test_threads(self):
        scene = Scene()
        for n, thread in enumerate(["a", "b", "main", "nameless", "named"]):
            scene.at(n, n, thread)
        self.write("a.jfr", scene.park(5, 0, 1, "b").event_type("Load", "n int").event("Load", 0, 6))
        self.assert_picks("a.jfr", "--thread", {
            "pool-?": [0, 1, 5], "pool": [], "main [x]": [2], "*[x]": [2], "os-11": [0], "#31": [3], "virtual": [3, 4],
            "task*": [4], "os-3*": [], "v*": [], "*": [0, 1, 2, 3, 4, 5]})
        self.assertEqual(self.picked("--thread", "#1", "--thread", "pool-1", "a.jfr"), [0, 2])

    def test_operators_units_and_globs(self):
        self.write("a.jfr", Scene().request(1, 0, 10, path="/a", size=1024).request(2, 0, 100, path="/a, [b]", size=2**20)
                   .request(3, 0, 0.5, "b", path="/é", size=-2**63).park(4, 0, 50).park(5, 0, 5, lock="[B")
                   .park(6, 0, 5, lock=None).at(7, 0))
        self.assert_picks("a.jfr", "--events", {
            "Request[duration>10ms]": [2], "Request[duration>=10ms]": [1, 2], "Request[duration=0.1s]": [2],
            "Request[ duration < 501 us ]": [3], "Request[duration<=0]": [], "Request[duration!=100ms]": [1, 3],
            "Request[size>1kB]": [2], "Request[size<1MB]": [1], "Request[size=0x400]": [1], "Request[size=10*]": [1, 2],
            "Request[path=/a]": [1], "Request[path=/a*,n>1]": [2], "Request[path=/?]": [1, 3], "Request[path!=/a*]": [3],
            "Request[path='/a, [b]']": [2], 'Request[path=""]': [], "Request[n=1],Request[n==3],*Sample": [1, 3, 7],
            "*[duration>20ms]": [2, 4], "Request[eventThread=pool-2]": [3], "Request[eventThread.osThreadId>101]": [3],
            "Request[eventThread.virtual=false]": [1, 2, 3], "*[startTime>2023-11-14T22:13:20Z]": [],
            "*Park[parkedClass=app.*]": [4], "*Park[parkedClass.name=app.Lock]": [4], "*[parkedClass.name=app/L*]": [4],
            "*Park[parkedClass=byte[]]": [5], "*Park[parkedClass!=*]": [6], "*[stackTrace=*.Cart.add]": [4, 5, 6, 7],
            "*[stackTrace!=*.serve]": [4, 5, 6], "*[stackTrace.frames.method.name=take,n<6]": [4, 5]})

    def test_numbers_are_compared_exactly(self):
        chunk = Chunk().event_type("N", "n int", "big long @Unsigned=", "load double @Percentage=")
        self.write("a.jfr", chunk.event("N", 0, 1, 2**64 - 1, 0.1).event("N", 0, 2, 2**64 - 2, 0.9))
        self.assert_picks("a.jfr", "--events", {f"N[big>{2**64 - 2}]": [1], "N[load=0.1]": [1], "N[load>80%]": [2]})

    def test_mistakes_are_named_and_nothing_is_written(self):
        self.write("a.jfr", Scene().request(1, 0, 10).at(2, 5))
        self.write("out", b"old")
        for option, value, words in [
            ("--events", "web.Reqeust", "the nearest is web.Request"), ("--events", "threadpark", "jdk.ThreadPark"),
            ("--events", "Request[pth=/]", "web.Request has no field 'pth'; the nearest is path"),
            ("--events", "*[eventThread.javaNam=a]", "the nearest is javaName"),
            ("--events", "Request[duration>10]", "with a unit"), ("--events", "Request[size>1s]", "is no duration"),
            ("--events", "Request[path>a]", "only = and !="), ("--events", "Request[n=x]", "takes a number"),
            ("--events", "Request[n", "one of ="), ("--events", "Request[n=1", "a comma or ]"),
            ("--events", "Request[]", "a field's name"), ("--events", "Request[path='a]", "closing quote"),
            ("--events", "Request[n=>1]", "a value"), ("--events", "x" * 20000, "longer than"),
            ("--during", "Requests", "the nearest is web.Request"), ("--during", "Other", "no event type matches"),
            ("--by", "web.Request.pat", "the nearest is path"), ("--by", "web.Requst.path", "nearest is web.Request"),
            ("--by", "web.Request", "is a type"), ("--by", "path", "jdk.ExecutionSample has no field 'path'"),
            ("--event", "ExecutionSampel", "the nearest is jdk.ExecutionSample"), ("--weight", "m", "the nearest is n"),
            ("--from", "5m", "is no time"), ("--to", "2023-02-30", "is no time"), ("--to", "+5", "is no time"),
        ]:
            with self.subTest(value[:40]):
                self.jfrc("flame", "-o", "out", option, value, "a.jfr", status=2)
                self.assertIn(words, self.errors)
                self.assertEqual(self.read("out"), b"old")
        self.assertEqual(self.jfrc("print", "--json", "--events", "Reqest", "a.jfr", status=2), "")

    def test_a_type_may_be_absent_or_come_late(self):
        self.write("a.jfr", Chunk(), Scene().request(1, 0, 10))
        self.assertEqual((self.picked("--events", "Request[n=1]", "a.jfr"), self.errors), ([1], ""))
        self.assertEqual(self.picked("--events", "Request,jdk.VirtualThreadPinned", "a.jfr"), [1])
        self.assertIn("warning: no event type matches 'jdk.VirtualThreadPinned'", self.errors)


class During(SelectionTest):
    def groups(self, *arguments):
        lines = self.jfrc("flame", "--format", "collapsed", "-o", "-", *arguments).splitlines()
        return sorted(re.sub(r"\[(.*)\];.*\.(\w+) ", r"\1 \2 ", line) for line in lines)

    def test_a_request_holds_what_its_thread_did_in_earlier_chunks_and_files(self):
        chunks = [Scene(0).at(1, 499).at(2, 500).at(3, 600, "b"), Scene(1000).park(4, 900, 1500),
                  Scene(2000).request(5, 500, 2500, path="/slow").at(6, 2500).at(7, 2501).request(8, 550, 2600, "b"),
                  Scene(3000).at(9, 2400)]
        files = [self.write(f"run/{i}.jfr", chunk) for i, chunk in enumerate(chunks)]
        for inputs in [self.write("a.jfr", *chunks)], ["run"], files:
            self.assertEqual(self.picked("--during", "Request[path=/slow]", *inputs), [2, 4, 5, 6, 9])
        self.assertEqual(self.picked("--during", "Request[path=/slow]", "--to", "+700ms", given=self.read("a.jfr")), [2])

    def test_a_profiler_s_chunk_has_its_own_clock(self):
        self.write("a.jfr", Scene().request(1, 100, 200), Scene(ticks_per_ms=3000, first_tick=10**12).at(2, 99).at(3, 150))
        self.assertEqual(self.picked("--during", "Request", "a.jfr"), [1, 3])

    def test_other_processes_and_carriers_do_not_mix(self):
        self.write("host1.jfr", Scene().request(1, 100, 200).request(2, 100, 200, "nameless").at(3, 150, "named"))
        self.write("host2.jfr", Scene(5).at(4, 150))
        self.assertEqual(self.picked("--during", "Request", "host1.jfr", "host2.jfr"), [1, 2])
        self.write("joined.jfr", self.read("host1.jfr"), Scene(5).at(4, 150, ("pool-1", 11, 201)).at(5, 150, ("", 11, 0)))
        self.assertEqual(self.picked("--during", "Request", "joined.jfr"), [1, 2, 5])

    def test_by_splits_hot_and_flame(self):
        self.write("a.jfr", Scene().at(1, 10, method="A cart").at(2, 25, method="A inner").at(3, 35, method="A cart")
                   .at(4, 50, "b", "A idle").request(5, 20, 30, path="/in\033").request(6, 0, 40, path="/cart"))
        self.assertEqual(self.groups("--by", "web.Request.path", "a.jfr"),
                         ["/cart cart 2", "/in\\u001b inner 1", "none idle 1"])
        self.assertEqual(self.groups("--by", "thread", "a.jfr"), ["pool-1 cart 2", "pool-1 inner 1", "pool-2 idle 1"])
        self.assertEqual(self.groups("--by", "Request.n", "--during", "Request[n=5]", "a.jfr"), ["5 inner 1"])
        self.assertEqual(self.groups("--events", "Request[n=6]", "--by", "path", "a.jfr"), ["/cart serve 1"])
        lines = [" ".join(line.split()) for line in self.jfrc("hot", "-n", "1", "--by", "Request.path", "a.jfr").splitlines()]
        self.assertEqual(lines[:5], ["Request.path [/cart]: 2 (50.00%)", "Self % Total % Method",
                                     "2 100.00% 2 100.00% A.cart()", "", "Samples: 2 Methods: 2"])

    def test_summary_counts_what_is_selected(self):
        self.write("a.jfr", Scene().at(1, 10).at(2, 50).request(3, 0, 40))
        rows = re.findall(r"^ (\S+) +(\d+) +\d+$", self.jfrc("summary", "--during", "Request", "a.jfr"), re.MULTILINE)
        self.assertEqual(rows, [("jdk.ExecutionSample", "1"), ("web.Request", "1")])

    def test_random_spans_agree_with_a_plain_search(self):
        for seed in range(5):
            chance = random.Random(seed)
            scenes, requests, parks = [Scene(1000 * i) for i in range(4)], [], []
            for n in range(600):
                end, thread = chance.randrange(4000), chance.choice(["a", "b", "nameless"])
                start = max(end - int(chance.expovariate(1 / chance.choice([3, 60, 900 * (n % 50 == 0) + 1]))), 0)
                scene = scenes[min(end // 1000 + (chance.random() < 0.1), 3)]  # some are written late
                (scene.park if n % 2 else scene.request)(n, start, end, thread)
                (parks if n % 2 else requests).append((n, start, end, thread))
            self.write("a.jfr", *scenes)
            holders = {n: sorted((-s, e, r) for r, s, e, t in requests if t == thread and s <= start and e >= end)
                       for n, start, end, thread in parks}
            self.assertEqual(self.picked("--events", "ThreadPark", "--during", "Request", "a.jfr"),
                             [n for n in holders if holders[n]])
            sums = self.groups("--event", "ThreadPark", "--weight", "n", "--by", "Request.duration", "a.jfr")
            expected = {}
            for n, found in holders.items():
                length = f"PT{(found[0][1] + found[0][0]) / 1000:g}S" if found else "none"
                expected[length] = expected.get(length, 0) + n
            self.assertEqual(sums, sorted(f"{length} take {total}" for length, total in expected.items()))
