"""How recordings become tables, on chunks whose every value is known."""

import gzip
import random
import struct

from chunks import START_NS, Chunk
from fixtures import BYTES, SECOND, SPAN, STACK, TEXT, SqlTest, of_process


def numbered(count: int, first: int = 0) -> Chunk:
    chunk = Chunk(start_ns=START_NS + first * SECOND).event_type("a.N", "n int")
    for n in range(first, first + count):
        chunk.event("a.N", n - first, n)
    return chunk


class Tables(SqlTest):
    def test_each_kind_of_field_has_its_type_and_its_value(self) -> None:
        chunk = Chunk().event_type("a.All", f"duration {SPAN}", STACK, "yes boolean", "letter char", "small short",
                                   "address long @Unsigned=", f"size {BYTES}", "ratio float", "mean double", f"text {TEXT}",
                                   "class java.lang.Class*", "numbers int[]")
        array_class = chunk.constant("java.lang.Class", chunk.constant("jdk.types.Symbol", "[Ljava/lang/String;"))
        chunk.event("a.All", 123, 1_500_007, chunk.stack("a/App main", "a/App run (I[J)V"), 1, 0x20AC, -2, 2**64 - 1, 4096,
                    struct.pack(">f", 0.1), 2.5, "na\u00efve \ud800 \0", array_class, [1, -1])
        frames = [{"method": "a.App.run(int, long[])", "lineNumber": 2, "bootClass": True},
                  {"method": "a.App.main()", "lineNumber": 1, "bootClass": True}]
        frame_type = 'STRUCT("method" VARCHAR, lineNumber BIGINT, bootClass BOOLEAN)'
        expected = [
            ("startTime", "TIMESTAMP_NS", "2023-11-14T22:13:20.000000123Z"), ("duration", "INTERVAL", "PT0.0015S"),
            ("stackTrace", frame_type + "[]", frames), ("yes", "BOOLEAN", True), ("letter", "VARCHAR", "\u20ac"),
            ("small", "BIGINT", -2), ("address", "UBIGINT", 2**64 - 1), ("size", "BIGINT", 4096), ("ratio", "FLOAT", 0.1),
            ("mean", "DOUBLE", 2.5), ("text", "VARCHAR", "na\u00efve \ufffd \0"), ("class", "VARCHAR", "java.lang.String[]"),
            ("numbers", "BIGINT[]", [1, -1]), ("topFrame", frame_type, frames[0]), ("stackTruncated", "BOOLEAN", False),
            ("duration_ns", "BIGINT", 1_500_007), ("file", "VARCHAR", "a.jfr"), ("host", "VARCHAR", None),
            ("pid", "BIGINT", None), ("process", "BIGINT", 1)]
        self.write("a.jfr", chunk)
        self.assertEqual([tuple(row[:2]) for row in self.rows('DESCRIBE "a.All"', "a.jfr")], [row[:2] for row in expected])
        self.assertEqual(self.rows('FROM "a.All"', "a.jfr"), [[row[2] for row in expected]])

    def test_what_was_not_recorded_is_null_and_forever_is_the_greatest(self) -> None:
        chunk = Chunk().event_type("a.E", "wait long @Timespan=MILLISECONDS", f"size {BYTES}", STACK, f"text {TEXT}")
        chunk.event("a.E", 0, -2**63, -2**63, 0, b"\0").event("a.E", 1, 2**63 - 1, 0, 0, "")
        self.assertEqual(self.rows('SELECT wait > INTERVAL 100 YEAR, wait_ns, size, stackTrace, topFrame, text FROM "a.E"',
                                   self.write("a.jfr", chunk)), [[None] * 6, [True, 2**63 - 1, 0, None, None, ""]])

    def test_fields_that_differ_between_chunks_are_joined_by_name(self) -> None:
        old = Chunk().event_type("a.E", "n int", "gone int", "id long", "mixed int").event("a.E", 0, 1, 2, -1, 3)
        new = Chunk().event_type("a.E", f"mixed {TEXT}", "id long @Unsigned=", "added int", "n double")
        self.write("a.jfr", old, new.event("a.E", 0, "x", 2**64 - 1, 4, 1.5))
        self.assertEqual(self.rows('SELECT n, gone, added, id, mixed, mixed_2 FROM "a.E"', "a.jfr"),
                         [[1, 2, None, -1, 3, None], [1.5, None, 4, 2**64 - 1, None, "x"]])

    def test_each_row_has_its_origin_and_a_field_of_that_name_gives_way(self) -> None:
        for name, pid, host in ("a.jfr", 7, "web1"), ("b.jfr", 7, "web2"), ("c.jfr", 7, "web1"), ("d.jfr", 8, None):
            self.write("fleet/" + name, of_process(pid, host).event_type("a.E", f"host {TEXT}").event("a.E", 0, "db"))
        self.assertEqual(self.rows("SELECT file, host, pid, process, eventHost FROM E", "fleet"),
                         [["fleet/a.jfr", "web1", 7, 1, "db"], ["fleet/b.jfr", "web2", 7, 2, "db"],
                          ["fleet/c.jfr", "web1", 7, 1, "db"], ["fleet/d.jfr", None, 8, 3, "db"]])
        self.assertEqual(self.rows("SELECT DISTINCT host FROM events", "--host", "it's", "fleet"), [["it's"]])

    def test_a_struct_that_holds_itself_ends_there(self) -> None:
        chunk = Chunk().event_type("a.E", "node a.Node*", "nothing a.Empty*")
        chunk.types |= {"a.Node": ["next a.Node*", "n int"], "a.Empty": []}
        chunk.event("a.E", 0, chunk.constant("a.Node", 1, 5), 0)
        self.assertEqual(self.rows("SELECT * EXCLUDE (startTime, file, host, pid, process) FROM E", self.write("a.jfr", chunk)),
                         [[{"n": 5}]])

    def test_types_that_unfold_without_measure_are_refused(self) -> None:
        chunk = Chunk().event_type("a.E", "top a.T0*")
        chunk.types |= {f"a.T{i}": [f"left a.T{i + 1}*", f"right a.T{i + 1}*"] for i in range(30)} | {"a.T30": ["n int"]}
        self.jfrc("sql", "SELECT 1", self.write("a.jfr", chunk), status=1)
        self.assertIn("a.E has more than 10000 fields", self.errors)

    def test_stacks_and_strings_survive_many_batches(self) -> None:
        """Constants repeat within a batch and are then copied, lists grow, and some batches end early."""
        chance = random.Random(20)
        chunk = Chunk().event_type("a.E", STACK, f"text {TEXT}", "name jdk.types.Symbol*")
        stacks = [[f"a/C{chance.randrange(3000)} m" for _ in range(chance.choice([0, 1, 5, 600]))] for _ in range(40)]
        keys = [chunk.stack(*methods) for methods in stacks]
        expected = []
        for i in range(5000):
            pick, name = chance.randrange(len(stacks) + 1), f"a name that is not short {chance.randrange(5000)}"
            methods = [method.replace("/", ".").replace(" ", ".") + "()" for method in stacks[pick - 1][::-1]]
            chunk.event("a.E", i, keys[pick - 1] if pick else 0, "t" * (i % 20), chunk.constant("jdk.types.Symbol", name))
            ends = [len(methods), *(methods[:1] * 2 + methods[-1:] or [None] * 3)] if pick else [None] * 4
            expected.append([*ends, "t" * (i % 20), name])
        self.assertEqual(self.rows("SELECT len(stackTrace), topFrame.method AS top, stackTrace[1].method AS first, "
                                   "stackTrace[-1].method AS last, text, name FROM E", self.write("a.jfr", chunk)), expected)

    def test_more_chunks_than_are_kept_are_read_again_however_they_are_wrapped(self) -> None:
        whole = b"".join(bytes(numbered(10, 10 * i)) for i in range(250))
        query = "SELECT count(*), sum(a.n) FROM N AS a JOIN N AS b ON a.n = b.n + 1"
        for name, given in (self.write("a.jfr", whole), b""), (self.write("b", gzip.compress(whole)), b""), ("-", whole):
            self.assertEqual(self.rows(query, name, given=given), [[2499, sum(range(2500))]], name)
        self.assertEqual(self.rows("SELECT n FROM N", "a.jfr"), [[n] for n in range(2500)])

    def test_a_chunk_that_continues_another_keeps_its_clock(self) -> None:
        chunks = [Chunk(start_ns=START_NS + start_ns, start_ticks=ticks).event_type("a.E").event("a.E", ticks)
                  for start_ns, ticks in [(0, 0), (SECOND + 500, SECOND), (60 * SECOND, 0)]]
        self.assertEqual(self.rows(f"SELECT epoch_ns(startTime) - {START_NS} FROM E", self.write("a.jfr", *chunks)),
                         [[0], [SECOND], [60 * SECOND]])

    def test_damage_is_said_once_and_what_is_whole_is_used(self) -> None:
        self.write("cut.jfr", numbered(5), bytes(numbered(5, 5))[:-3])
        self.assertEqual(self.rows("SELECT (SELECT count(*) FROM N) AS a, (SELECT max(n) FROM N) AS b", "cut.jfr", status=3), [[9, 8]])
        self.assertEqual(self.errors.count("warning"), 1)
        self.assertEqual(self.jfrc("sql", "SELECT 1", "cut.jfr", self.write("text.jfr", b"no recording"), status=1), "")

    def test_names_in_a_recording_stay_names(self) -> None:
        name = "a\");COPY(SELECT/**/1)TO'planted';--"
        chunk = Chunk().event_type(name, "x\"';-- int", "N int", "n int", "\x1b[2J int").event(name, 0, 1, 2, 3, 4)
        query = 'SELECT * EXCLUDE (startTime, file, host, pid, process) FROM "' + name.replace('"', '""') + '"'
        self.assertEqual(self.jfrc("sql", "--csv", query, self.write("a.jfr", chunk)), '"x""\';--",N,n_2,\\u001b[2J\n1,2,3,4\n')
        self.jfrc("export", "-o", "out", "a.jfr")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a.jfr", "out"])
