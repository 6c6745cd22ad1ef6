"""print, summary, metadata and verify."""

import json
import re
from xml.etree import ElementTree

from chunks import START_NS, Chunk
from harness import CommandTest

HOSTILE = '"\\</script><!--&\033[2J\x9b\u202e\1\r\n\u00e9\U0001f600'


def request() -> Chunk:
    chunk = Chunk().event_type("app.Request", "duration long @Timespan=TICKS", "stackTrace jdk.types.StackTrace*",
                               "size long @DataAmount=BYTES", "load double @Percentage=", "id long @Unsigned=",
                               "tags java.lang.String[]", categories=["My Web Shop", "HTTP"])
    stack = chunk.stack("app/Main main ([Ljava/lang/String;)V", "app/Shop serve (IJ)V")
    return chunk.event("app.Request", 1_500_000, 2_345_678, stack, 1280, 0.125, -1, ["a", b"\0"])


class Print(CommandTest):
    def test_text(self) -> None:
        self.assertEqual(self.jfrc("print", self.write("a.jfr", request())).splitlines(), [
            "app.Request {",
            "  startTime = 22:13:20.001 (2023-11-14)",
            "  duration = 2.35 ms",
            "  size = 1.3 kB",
            "  load = 12.50%",
            "  id = 18446744073709551615",
            "  tags = [",
            '    "a", ',
            "    N/A",
            "  ]",
            "  stackTrace = [",
            "    app.Shop.serve(int, long) line: 2",
            "    app.Main.main(String[]) line: 1",
            "  ]",
            "}",
            "",
        ])
        exact = self.jfrc("print", "--exact", "--stack-depth", "1", "a.jfr")
        for text in "22:13:20.001500000", "0.002345678 s", "1280 bytes", "line: 2\n    ...\n":
            self.assertIn(text, exact)

    def test_json_and_its_lines(self) -> None:
        self.write("a.jfr", request(), request())
        method = {"type": {"name": "app/Shop"}, "name": "serve", "descriptor": "(IJ)V"}
        expected = {"startTime": "2023-11-14T22:13:20.001500Z", "duration": "PT0.002345678S",
                    "stackTrace": {"truncated": False, "frames": [{"method": method, "lineNumber": 2}]},
                    "size": 1280, "load": 0.125, "id": 2**64 - 1, "tags": ["a", None]}
        self.assertEqual(self.values("--stack-depth=1", "a.jfr"), [expected] * 2)
        self.assertEqual(json.loads(self.jfrc("print", "--json", "--stack-depth=1", "a.jfr")),
                         {"recording": {"events": [{"type": "app.Request", "values": expected}] * 2}})

    def test_equal_keys_in_two_chunks_keep_their_own_meanings(self) -> None:
        self.write("a.jfr", Chunk().sample(1, "A one"), Chunk().sample(1, "B two"))
        names = [event["stackTrace"]["frames"][0]["method"]["name"] for event in self.values("a.jfr")]
        self.assertEqual(names, ["one", "two"])

    def test_filters(self) -> None:
        self.write("a.jfr", request().sample(2, "A run"))
        for options, count in [
            (["--events", "Request"], 1), (["--events", "app.Request , jdk.*"], 3), (["--events", "Exec*Sampl?"], 2),
            (["--categories", "HTTP"], 1), (["--categories", "MWS"], 1), (["--categories", "GC,My*"], 1),
            (["--categories", "HTTP", "--events", "jdk.*"], 0), (["--events", "Response"], 0),
        ]:
            with self.subTest(options):
                self.assertEqual(len(self.values(*options, "a.jfr")), count)
                self.assertEqual("no event type matches" in self.errors, count == 0)

    def test_chunks_of_another_writer_keep_their_clock_unless_the_jdk_is_imitated(self) -> None:
        other = Chunk(start_ns=START_NS + 3600 * 10**9, start_ticks=5000, ticks_per_second=1000)
        self.write("a.jfr", Chunk().event_type("E").event("E", 0), other.event_type("E").event("E", 7000))
        true_time, jdk_time = "2023-11-14T23:13:22Z", "2023-11-14T22:13:20.000007Z"
        self.assertEqual(self.values("a.jfr")[1]["startTime"], true_time)
        self.assertIn(true_time, self.jfrc("print", "--json", "--own-chunks", "a.jfr"))
        self.assertEqual(self.errors, "")
        self.assertIn(jdk_time, self.jfrc("print", "--json", "a.jfr"))
        self.assertIn("--own-chunks gives the true times", self.errors)
        self.assertIn(true_time, self.jfrc("print", "--json", self.write("b.jfr", request()), self.write("c", other)))

    def test_chunks_of_one_recording_share_the_first_clock(self) -> None:
        later = Chunk(start_ns=START_NS + 10**9, start_ticks=10**9 + 77).event_type("E").event("E", 2 * 10**9)
        self.assertEqual(self.values(self.write("a.jfr", request(), later))[1]["startTime"], "2023-11-14T22:13:22Z")

    def test_a_renamed_thread_keeps_its_name_only_where_the_jdk_is_imitated(self) -> None:
        def chunk(second: int, *names: str) -> Chunk:
            made = Chunk(start_ns=START_NS + second * 10**9, start_ticks=second * 10**9)
            made.event_type("E", "thread java.lang.Thread*").types["java.lang.Thread"] = [
                "name java.lang.String", "id long"]
            for name in names:
                made.event("E", 0, made.constant("java.lang.Thread", name, 1))
            return made

        def names(*options: str) -> str:
            return "".join(re.findall(r'name(?:": ?"|">)(\w)\b', self.jfrc("print", *options, "a.jfr")))

        stranger = chunk(0, "x")
        stranger.ticks_per_second = 1000
        self.write("a.jfr", chunk(0, "a", "b"), chunk(1, "c"), chunk(2, "d", "e"), stranger)
        self.assertEqual([names("--json"), names("--xml")], ["abaaex"] * 2)
        self.assertEqual([names("--jsonl"), names("--json", "--own-chunks")], ["abcdex"] * 2)

    def test_text_from_a_recording_stays_text(self) -> None:
        chunk = Chunk().event_type(HOSTILE, f"{HOSTILE} java.lang.String", categories=[HOSTILE])
        self.write("a.jfr", chunk.event(HOSTILE, 0, HOSTILE + "\0\ud800").sample(1, f"{HOSTILE} {HOSTILE}"))
        event = json.loads(self.jfrc("print", "--json", "a.jfr"))["recording"]["events"][0]
        self.assertEqual((event["type"], event["values"][HOSTILE]), (HOSTILE, HOSTILE + "\0\ud800"))
        self.assertEqual(ElementTree.fromstring(self.jfrc("print", "--xml", "a.jfr"))[0][0][1].text,
                         HOSTILE.replace("\033", "\ufffd").replace("\1", "\ufffd") + "\ufffd" * 2)
        for command in ["print"], ["summary"], ["metadata"], ["hot"], ["flame", "--format=collapsed", "-o-"]:
            with self.subTest(command):
                shown = self.jfrc(*command, "a.jfr")
                self.assertIn("\\u001b[2J\\u009b\\u202e\\u0001\\u000d\\u000a\u00e9\U0001f600", shown)
                self.assertNotRegex(shown, "[\1\033\r\x9b\u202e]")

    def test_a_circle_of_constants_is_cut_where_it_closes(self) -> None:
        chunk = Chunk().event_type("E", "node Node*")
        chunk.types["Node"] = ["name java.lang.String", "next Node*"]
        chunk.event("E", 0, chunk.constant("Node", "a", 2)).event("E", 1, chunk.constant("Node", "b", 1))
        self.assertEqual([event["node"] for event in self.values(self.write("a.jfr", chunk))],
                         [{"name": x, "next": {"name": y, "next": None}} for x, y in ("ab", "ba")])
        self.assertEqual(self.jfrc("print", "a.jfr").count("next = N/A"), 2)
        self.assertEqual(self.jfrc("print", "--xml", "a.jfr").count('xsi:nil="true"'), 2)

    def test_an_event_that_expands_without_end_is_refused(self) -> None:
        for links, length in (2, 60), (1, 2000):
            chunk = Chunk().event_type("E", "node Node*")
            chunk.types["Node"] = ["links Node*[]"]
            key = 0
            for _ in range(length):
                key = chunk.constant("Node", [key] * links)
            self.jfrc("print", "--json", self.write("a.jfr", chunk.event("E", 0, key)), status=1)
            self.assertIn("past the limits", self.errors)


class Overviews(CommandTest):
    def test_summary_adds_up_types_by_name(self) -> None:
        self.write("a.jfr", request().sample(2, "A run"), Chunk(start_ns=START_NS - 10**9).sample(3, "A run"))
        rows = [line.split() for line in self.jfrc("summary", "a.jfr").splitlines()]
        for row in (["Chunks:", "2"], ["Start:", "2023-11-14", "22:13:19", "(UTC)"], ["Duration:", "2", "s"],
                    ["Events:", "6"], ["jdk.ExecutionSample", "5", "35"], ["app.Request", "1", "37"]):
            self.assertIn(row, rows)

    def test_metadata_shows_each_type_once(self) -> None:
        shown = self.jfrc("metadata", "--events", "Request", self.write("a.jfr", request(), request()))
        self.assertTrue(shown.startswith('@Name("app.Request")\n@Category({"My Web Shop", "HTTP"})\n'
                                         'class Request extends jdk.jfr.Event {\n'
                                         '  @Timestamp("TICKS")\n  long startTime;\n'), shown)
        self.assertTrue(shown.endswith("  String[] tags;\n}\n\n"), shown)
        self.assertEqual(shown.count("class "), 1)

    def test_verify_wants_each_key_in_its_own_chunk(self) -> None:
        good = Chunk().sample(1, "A run")
        self.assertEqual(self.jfrc("verify", self.write("a.jfr", good)), "OK: 1 chunk, 1 event, 0 unresolved keys\n")
        bad = Chunk().sample(12, "A run")
        del bad.pools["jdk.types.StackTrace"]
        self.assertEqual(self.jfrc("verify", self.write("a.jfr", good, bad), status=4),
                         "FAILED: 2 chunks, 13 events, 12 unresolved keys\n")
        self.assertIn(f"offset {len(self.read('a.jfr')) - 11 * 7 - 1}: jdk.ExecutionSample.stackTrace uses key 1,",
                      self.errors)
        self.assertIn("2 more in the chunk", self.errors)
