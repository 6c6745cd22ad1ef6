"""The options, output and messages of jfrc sql and jfrc view."""

import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from unittest import mock

from chunks import START_NS, Chunk
from fixtures import ROOT, SECOND, SPAN, STACK, TEXT, SqlTest, of_process, with_pauses
from harness import JFRC


class Commands(SqlTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.jfr", with_pauses(Chunk(), 5, 1500).sample(3, "a/A main", "a/A run").sample(1, "a/A main"))

    def on_terminal(self, *arguments: str) -> str:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        process = subprocess.Popen([JFRC, *arguments], cwd=self.folder, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = b""
        try:
            while block := os.read(ours, 4096):
                shown += block
        except OSError:  # the other end is closed
            pass
        self.assertEqual(process.wait(), 0, shown)
        return shown.decode()

    def test_a_table_is_for_people(self) -> None:
        query = ("SELECT startTime AS \"at\", longestPause AS pause, 1536 * gcId AS \"size (bytes)\", "
                 "if(gcId = 0, '\u65e5\u672c' || chr(27), NULL) AS text, gcId FROM \"jdk.GarbageCollection\"")
        self.assertEqual(self.jfrc("sql", query, "a.jfr").splitlines(), [
            "at                         pause     size  text        gcId",
            "-----------------------  -------  -------  ----------  ----",
            "2023-11-14 22:13:20.000  5.00 ms  0 bytes  \u65e5\u672c\\u001b     0",
            "2023-11-14 22:13:30.000   1.50 s   1.5 kB  N/A            1"])

    def test_text_is_cut_only_on_a_terminal(self) -> None:
        query = "SELECT repeat('x', 300) AS long, 123456789 AS n"
        self.assertIn("x" * 300 + "  123456789", self.jfrc("sql", query, "a.jfr"))
        self.assertIn("\n" + "x" * 46 + "...  123456789", self.on_terminal("sql", query, "a.jfr"))
        self.assertIn("a\\u001bb", self.on_terminal("sql", "--csv", "SELECT 'a' || chr(27) || 'b' AS t", "a.jfr"))

    def test_json_has_every_digit_of_every_type(self) -> None:
        values = {"-3::TINYINT": -3, "200::UTINYINT": 200, "2::HUGEINT << 100": 2**101, "-0.05": -0.05, "1e300": 1e300,
                  "'nan'::DOUBLE": "NaN", "DATE '1969-12-31'": "1969-12-31", "TIME '01:02:03.5'": "01:02:03.500000",
                  "TIMESTAMP '1969-12-31 23:59:59.75'": "1969-12-31T23:59:59.750000Z", "'infinity'::TIMESTAMP": "infinity",
                  "INTERVAL 1 DAY": "PT24H", "'ab'::BLOB": "6162", "'b'::ENUM('a', 'b')": "b", "NULL": None,
                  "'f0000000-0000-0000-0000-00000000000a'::UUID": "f0000000-0000-0000-0000-00000000000a",
                  "[[1], NULL]": [[1], None], "[1, 2]::INT[2]": [1, 2], "MAP {'k': 1}": [{"key": "k", "value": 1}],
                  "(1, 'a\"')": {"1": 1, "2": 'a"'}}
        query = "SELECT " + ", ".join(f"{text} AS c{i}" for i, text in enumerate(values))
        self.assertEqual(self.rows(query, "a.jfr"), [list(values.values())])

    def test_csv_tells_null_from_empty_and_runs_no_formula(self) -> None:
        query = "SELECT NULL AS \"=a\", '' AS b, 'x,\"y\"' AS c, '=1+1' AS d, ' @e' AS e, -1 AS f, '-1' AS g, 'a;=b' AS h"
        self.assertEqual(self.jfrc("sql", "--csv", query, "a.jfr"),
                         '"\'=a",b,c,d,e,f,g,h\n,"","x,""y""","\'=1+1","\' @e",-1,"\'-1","a;=b"\n')

    def test_the_selection_applies(self) -> None:
        chunks = []
        for second in range(0, 30, 10):
            chunk = Chunk(start_ns=START_NS + second * SECOND).event_type("a.Work", f"duration {SPAN}", "eventThread java.lang.Thread*", "n int")
            chunk.event_type("a.Step", "eventThread java.lang.Thread*", "n int")
            chunk.types["java.lang.Thread"] = [f"javaName {TEXT}", "javaThreadId long"]
            for number, name in enumerate(["main", "pool"], 1):
                thread = chunk.constant("java.lang.Thread", name, number)
                chunk.event("a.Step", 150, thread, second + number).event("a.Work", 100, 100, thread, second + number)
            chunks.append(chunk)
        self.write("b.jfr", *chunks)
        for options, expected in [("--from +5s --to +15s", [11, 12]), ("--thread po*", [2, 12, 22]), ("--from +1h", []),
                                  ("--events Step[n>12]", [21, 22]), ("--during Work[n=11]", [11])]:
            self.assertEqual(self.rows("SELECT n FROM Step", *options.split(), "b.jfr"), [[n] for n in expected], options)
        self.assertEqual(self.rows("SELECT n FROM Step", "--during", "Work[n=2]", "-", given=self.read("b.jfr")), [[2]])
        self.assertEqual(self.jfrc("sql", "FROM Step", "--events", "Stpe", "b.jfr", status=2), "")

    def test_mistakes_are_named(self) -> None:
        for arguments, status, words in [
                (["sql", 'FROM "jdk.GarbageColection"', "a.jfr"], 1, 'the nearest is "jdk.GarbageCollection"'),
                (["sql", "SELECT pause FROM GarbageCollection", "a.jfr"], 1, '"pause" not found'),
                (["sql", "SELECT sum(longestPause) FROM GarbageCollection", "a.jfr"], 1, "sum(duration_ns)"),
                (["sql", "SELEKT", "a.jfr"], 1, "syntax error"), (["sql", "", "a.jfr"], 1, "empty"),
                (["sql", "INSTALL httpfs", "a.jfr"], 1, "neither installs nor loads"),
                (["sql", "a.jfr", "SELECT 1"], 2, "query comes before"), (["sql", "--csv", "--json", "SELECT 1"], 2, "not both"),
                (["view", "hot-method", "a.jfr"], 2, "the nearest is hot-methods"),
                (["view", "hot", "a.jfr"], 2, "no view 'hot'"), (["export", "a.jfr"], 2, "no folder"),
                (["report", "-o", "a.jfr", "a.jfr"], 2, "HTML page")]:
            self.assertEqual(self.jfrc(*arguments, status=status), "")
            self.assertIn(words, self.errors)

    def test_a_query_that_fails_half_way_gives_no_valid_json(self) -> None:
        text = self.jfrc("sql", "--json", "SELECT if(i < 3e5, i, error('too far')) FROM range(400000) AS t(i)", "a.jfr", status=1)
        self.assertIn("too far", self.errors)
        self.assertRaises(ValueError, json.loads, text)

    def test_no_extension_is_fetched_on_the_quiet(self) -> None:
        self.assertEqual(self.rows("SELECT current_setting('autoinstall_known_extensions') AS a, "
                                   "current_setting('autoload_known_extensions') AS b", "a.jfr"), [[False, False]])

    def test_duckdb_is_needed_only_for_queries_and_is_found_beside_jfrc(self) -> None:
        library = os.environ.get("JFRC_DUCKDB") or os.path.join(os.path.dirname(JFRC), "libduckdb.so")
        with mock.patch.dict(os.environ, JFRC_DUCKDB=str(self.folder / "missing.so")):
            self.jfrc("summary", "a.jfr")
            self.assertIn("hot-methods", self.jfrc("view"))
            self.jfrc("view", "gc", "a.jfr", status=1)
            self.assertRegex(self.errors, "(?s)missing.so.*JFRC_DUCKDB.*install-duckdb")
        (self.folder / "a place").mkdir()
        (self.folder / "a place/libduckdb.so").symlink_to(library)
        with mock.patch.dict(os.environ, JFRC_DUCKDB=""):
            self.assertEqual(self.tool(shutil.copy(JFRC, self.folder / "a place"), "sql", "--csv", "SELECT 1 AS n", "a.jfr"), b"n\n1\n")

    def test_a_view_is_its_query(self) -> None:
        shown = self.jfrc("view", "hot-methods", "a.jfr")
        self.assertEqual(shown.splitlines()[2].split(), ["a.A.run()", "3", "75.00%"])
        self.assertEqual(self.jfrc("sql", self.jfrc("view", "--sql", "hot-methods"), "a.jfr"), shown)
        self.assertIn(["jdk.GarbageCollection"] * 2, self.rows("show tables;", "a.jfr"))

    def test_a_view_without_events_says_so(self) -> None:
        self.write("empty.jfr", Chunk())
        for name in re.findall(r"^\S+", self.jfrc("view"), re.MULTILINE):
            self.assertIn("not recorded", self.jfrc("view", name, "empty.jfr"), name)
        self.assertEqual(json.loads(self.jfrc("view", "--json", "finalizers", "a.jfr")), [])

    def test_a_view_keeps_processes_apart(self) -> None:
        for pid in 1, 2:
            chunk = with_pauses(of_process(pid), pid).event_type("jdk.GCHeapSummary", "gcId int", f"when {TEXT}", "heapUsed long")
            self.write(f"fleet/{pid}.jfr", chunk.event("jdk.GCHeapSummary", 0, 0, "After GC", 100 * pid))
        rows = json.loads(self.jfrc("view", "--json", "gc", "fleet"))
        self.assertEqual(sorted((row["Longest Pause (ns)"], row["Heap After GC (bytes)"]) for row in rows), [(1e6, 100), (2e6, 200)])

    def test_a_site_is_its_methods_whatever_their_lines(self) -> None:
        chunk = Chunk().event_type("jdk.JavaMonitorEnter", f"duration {SPAN}", STACK)
        chunk.stack("a/App lock")
        for line in 1, 2:
            chunk.event("jdk.JavaMonitorEnter", 0, line, chunk.constant("jdk.types.StackTrace", 0, [(1, line)]))
        rows = json.loads(self.jfrc("view", "--json", "contention-by-site", self.write("a.jfr", chunk)))
        self.assertEqual([(row["Method"], row["Count"]) for row in rows], [("a.App.lock()", 2)])

    def test_the_manual_names_every_view(self) -> None:
        manual = (ROOT / "docs/views.md").read_text()
        self.assertEqual(set(re.findall(r"^\S+", self.jfrc("view"), re.MULTILINE)) - set(re.findall("`(.*?)`", manual)), set())

    def test_long_work_shows_progress_on_a_terminal(self) -> None:
        """The input stalls, so the work is long on any machine."""
        os.mkfifo(self.folder / "slow")
        writer = subprocess.Popen("exec >slow; cat a.jfr; sleep 0.7; cat a.jfr a.jfr", shell=True, cwd=self.folder)
        shown = self.on_terminal("sql", "--csv", "SELECT count(*) AS n FROM events", "a.jfr", "slow")
        self.assertEqual(writer.wait(), 0)
        self.assertRegex(shown, r"(?s)MB read.*\r\x1b\[Kn\r\n24\r\n$")
