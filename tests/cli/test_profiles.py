"""hot, and the formats of flame that other programs read."""

import gzip
from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

from chunks import START_NS, Chunk
from harness import CommandTest
from scenes import MS, Scene


def samples() -> Chunk:
    return (Chunk().sample(5, "a/App main", "a/App fib (I)I", "a/App fib (I)I")
            .sample(3, "a/App main", "a/App fib (J)J").sample(2, "a/App main"))


def take_varint(data: bytearray) -> int:
    byte = data.pop(0)
    return byte if byte < 128 else byte - 128 + (take_varint(data) << 7)


def numbers(packed: bytes) -> list[int]:
    data, values = bytearray(packed), []
    while data:
        values.append(take_varint(data))
    return values


def parse_message(encoded: bytes) -> dict[int, list[Any]]:
    """A protocol buffer, as the values of each field number."""
    data = bytearray(encoded)
    fields: dict[int, list[Any]] = defaultdict(list)
    while data:
        tag, number = take_varint(data), take_varint(data)
        fields[tag >> 3].append(bytes(data.pop(0) for _ in range(number)) if tag & 7 == 2 else number)
    return fields


class Profiles(CommandTest):
    def hot(self, *arguments: str) -> list[str]:
        return [" ".join(line.split()) for line in self.jfrc("hot", *arguments).splitlines()[1:-2]]

    def collapsed(self, *arguments: str) -> list[str]:
        return self.jfrc("flame", "--format", "collapsed", "-o", "-", *arguments).splitlines()

    def test_hot_tells_overloads_apart_and_counts_recursion_once(self) -> None:
        self.write("a.jfr", samples(), samples())
        rows = ["10 50.00% 10 50.00% a.App.fib(int)", "6 30.00% 6 30.00% a.App.fib(long)",
                "4 20.00% 20 100.00% a.App.main()"]
        self.assertEqual(self.hot("a.jfr"), rows)
        self.assertEqual(self.hot("--sort", "total", "-n", "1", "a.jfr"), rows[2:])

    def test_collapsed_stacks_are_sorted_and_added_up(self) -> None:
        self.write("a.jfr", samples(), Chunk().sample(1, "a;b x").sample(1, "a/App main"))
        expected = ["a.App.main 3", "a.App.main;a.App.fib 3", "a.App.main;a.App.fib;a.App.fib 5", "a:b.x 1"]
        self.assertEqual(self.collapsed("a.jfr"), expected)
        self.jfrc("flame", "-o", "out.folded", "a.jfr")
        self.assertEqual(self.read("out.folded").decode().splitlines(), expected)

    def test_generated_classes_merge_across_runs_and_jdks(self) -> None:
        classes = ["a/B$$Lambda$14/1915318863", "a/B$$Lambda$3.4711", "a/B$$Lambda$7+0x0000000800c01000/1234",
                   "a/B$$Lambda+0x00007f01/55", "a/B$$Lambda/0x00007f02", "a/B$$Lambda.0x00007f03",
                   "LambdaForm$MH/4711", "LambdaForm$MH+0x0000000800c02000.99", "a/B$$LambdaLike", "a/B$1", "libc.so.6"]
        files = [self.write(f"{i}.jfr", Chunk().sample(1, name + " run")) for i, name in enumerate(classes)]
        self.assertEqual(self.collapsed(*files), ["LambdaForm$MH.run 2", "a.B$$Lambda.run 6", "a.B$$LambdaLike.run 1",
                                                  "a.B$1.run 1", "libc.so.6.run 1"])
        self.assertEqual(self.hot(*files)[0], "6 54.55% 6 54.55% a.B$$Lambda.run()")

    def test_native_and_missing_frames(self) -> None:
        chunk = Chunk().sample(2, " malloc ()L;").event("jdk.ExecutionSample", 0, 0)
        chunk.event("jdk.ExecutionSample", 0, chunk.constant("jdk.types.StackTrace", 0, [(99, 1)]))
        self.assertEqual([row.split("% ")[-1] for row in self.hot(self.write("a.jfr", chunk))],
                         ["malloc", "[no stack trace]", "[unknown]"])

    def test_another_event_can_be_weighed_by_a_field(self) -> None:
        chunk = Chunk().event_type("jdk.Park", "duration int @Timespan=MILLISECONDS", "stackTrace jdk.types.StackTrace*")
        for milliseconds in 2, 3, -1:
            chunk.event("jdk.Park", 0, milliseconds, chunk.stack("A wait"))
        self.assertEqual(self.jfrc("hot", self.write("a.jfr", chunk)), "")
        self.assertIn("no ExecutionSample events with stack traces; --event can choose from jdk.Park", self.errors)
        self.assertEqual(self.collapsed("--event", "Park", "a.jfr"), ["A.wait 3"])
        self.assertEqual(self.collapsed("--event", "Park", "--weight", "duration", "a.jfr"), ["A.wait 5000000"])
        self.assertEqual(self.collapsed("--event", "Park", "--weight", "size", "a.jfr"), [])
        self.assertIn("no numeric field 'size'", self.errors)

    def pprof(self, *arguments: str) -> dict[str, Any]:
        self.jfrc("flame", "--format", "pprof", "-o", "out", *arguments)
        profile = parse_message(gzip.decompress(self.read("out")))
        strings = [text.decode() for text in profile[6]]
        self.assertEqual(strings[0], "")

        def pair(encoded: bytes) -> str:
            return "/".join(strings[parse_message(encoded)[number][0]] for number in (1, 2))

        functions = {f[1][0]: strings[f[2][0]] for f in map(parse_message, profile[5])}
        lines = {place[1][0]: parse_message(place[4][0]) for place in map(parse_message, profile[4])}
        places = {place: f"{functions[line[1][0]]}:{line[2][0]}" for place, line in lines.items()}
        stacks = {" ".join([*(places[place] for place in numbers(sample[1][0])), *map(pair, sample[3])]):
                  numbers(sample[2][0]) for sample in map(parse_message, profile[2])}
        return {"stacks": stacks, "measures": [pair(measure) for measure in profile[1]],
                "period": [*profile[12], *map(pair, profile[11])], "time": profile[9] + profile[10]}

    def test_pprof_has_the_stacks_with_their_lines(self) -> None:
        self.assertEqual(self.pprof(self.write("a.jfr", samples())), {
            "stacks": {"a.App.main:1": [2], "a.App.fib:2 a.App.main:1": [3], "a.App.fib:3 a.App.fib:2 a.App.main:1": [5]},
            "measures": ["samples/count"], "period": ["samples/count"], "time": [START_NS, 10**9]})

    def test_pprof_has_units_period_time_and_labels(self) -> None:
        def scene(start_ms: int, period: str) -> Scene:
            chunk = Scene(start_ms).at(1, start_ms + 300).at(2, start_ms + 310).at(3, start_ms + 320, "nameless")
            chunk.request(4, start_ms, start_ms + 400, path="/cart", size=4096)
            chunk.event_type("jdk.ActiveSetting", "id long", "name java.lang.String", "value java.lang.String")
            chunk.event("jdk.ActiveSetting", 0, chunk.type_ids()["jdk.ThreadPark"], "period", "1 s")
            return chunk.event("jdk.ActiveSetting", 0, chunk.type_ids()["jdk.ExecutionSample"], "period", period)

        stack = "app.Cart.add:2 web.Server.serve:1"
        self.assertEqual(self.pprof("--by", "Request.path", "--from", "+250ms", self.write("a.jfr", scene(0, "20 ms"))), {
            "stacks": {f"{stack} Request.path//cart thread/pool-1": [2, 40 * MS], f"{stack} thread/virtual": [1, 20 * MS]},
            "measures": ["samples/count", "cpu/nanoseconds"], "period": [20 * MS, "cpu/nanoseconds"],
            "time": [START_NS + 250 * MS, 750 * MS]})
        for weight, measure, total in ("size", "size/bytes", 4096), ("duration", "duration/nanoseconds", 400 * MS):
            profile = self.pprof("--event", "Request", "--weight", weight, "a.jfr")
            self.assertEqual((profile["measures"][1], *profile["stacks"].values()), (measure, [1, total]))
        self.assertEqual(self.pprof("a.jfr", self.write("b.jfr", scene(1000, "10 ms")))["measures"], ["samples/count"])
        self.assertIn("period is not the same throughout", self.errors)

    def test_hot_shows_durations_as_such(self) -> None:
        self.write("a.jfr", Scene().park(1, 0, 12.5).request(2, 0, 900))
        self.assertEqual(self.hot("--events", "*", "--weight", "duration", "-n", "2", "a.jfr"),
                         ["900 ms 98.63% 900 ms 98.63% web.Server.serve()", "12.5 ms 1.37% 12.5 ms 1.37% app.Lock.take()"])

    def test_a_file_is_what_its_name_says(self) -> None:
        self.jfrc("flame", "-o", "x.SVG", self.write("a.jfr", samples().sample(10, "a/<b>&\1 run")))
        boxes = {box[0].text: (box.get("x"), box.get("y"), box.get("width"))
                 for box in ElementTree.fromstring(self.read("x.SVG")).findall("{http://www.w3.org/2000/svg}svg")}
        self.assertEqual(boxes, {
            "all: 20 samples (100.00%)": ("10.0", "85", "1180.0"),
            "a.<b>&\\u0001.run: 10 samples (50.00%)": ("10.0", "68", "590.0"),
            "a.App.main: 10 samples (50.00%)": ("600.0", "68", "590.0"),
            "a.App.fib: 8 samples (40.00%)": ("718.0", "51", "472.0"),
            "a.App.fib: 5 samples (25.00%)": ("895.0", "34", "295.0")})
        for name in "x.png", "x.json", "a.jfr":
            self.jfrc("flame", "-o", name, "a.jfr", status=2)
            self.assertIn("would not be what its name says", self.errors)
