"""jfrc export, judged by DuckDB, pyarrow and Spark."""

import collections
import csv
import json
import os
import re
import subprocess
from unittest import mock

from chunks import START_NS, Chunk
from fixtures import HERE, ROOT, SECOND, STACK, TEXT, SqlTest, jdk, of_process, record_everything, with_pauses
from harness import JFR, JFRC


class Export(SqlTest):
    def files(self) -> list[str]:
        return sorted(str(path.relative_to(self.folder / "out")) for path in (self.folder / "out").rglob("*") if path.is_file())

    def test_parquet_has_the_values(self) -> None:
        chunk = with_pauses(of_process(7, "web1"), 3).event_type("a.E", STACK)
        self.jfrc("export", "--format", "parquet", "-o", "it's [new]/out", self.write("a.jfr", chunk.event("a.E", 1234, chunk.stack("a/A run"))))
        (self.folder / "it's [new]/out").rename(self.folder / "out")
        self.assertEqual(self.rows("SELECT startTime, startTime_ns, stackTrace[1].method, file, host, pid FROM 'out/a.E/*.parquet'", "a.jfr"),
                         [["2023-11-14T22:13:20.000001Z", START_NS + 1234, "a.A.run()", "a.jfr", "web1", 7]])
        self.assertEqual(self.rows("SELECT longestPause_ns FROM 'out/jdk.GarbageCollection/*.parquet'", "a.jfr"), [[3_000_000]])

    def test_hosts_export_side_by_side_and_a_second_run_replaces_the_first(self) -> None:
        self.write("app.jfr", with_pauses(Chunk(), 1, 2))
        for _ in range(2):
            runs = [subprocess.Popen([JFRC, "export", "--host", host, "-o", "out", "app.jfr"], cwd=self.folder) for host in "abc"]
            self.assertEqual([run.wait() for run in runs], [0, 0, 0])
            self.assertEqual(len(self.files()), 3)
        self.assertEqual(self.rows("SELECT host, count(*) FROM 'out/*/*.parquet' GROUP BY 1 ORDER BY 1", "app.jfr"),
                         [["a", 2], ["b", 2], ["c", 2]])

    def test_selections_of_one_file_do_not_replace_each_other(self) -> None:
        self.write("app.jfr", with_pauses(Chunk(), 1, 2, 3))
        self.jfrc("export", "--events", "GarbageCollection[gcId=0]", "-o", "out", "app.jfr")
        self.jfrc("export", "--events", "GarbageCollection[gcId=2]", "-o", "out", "app.jfr")
        self.assertEqual(self.rows("SELECT gcId FROM 'out/*/*.parquet' ORDER BY 1", "app.jfr"), [[0], [2]])

    def test_a_long_recording_goes_into_several_files(self) -> None:
        self.write("app.jfr", *(with_pauses(Chunk(start_ns=START_NS + i * SECOND), i) for i in range(400)))
        self.jfrc("export", "-o", "out", "app.jfr")
        self.assertEqual(len(self.files()), 3)
        self.assertEqual(self.rows("SELECT longestPause_ns // 1000000 FROM 'out/*/*.parquet' ORDER BY 1", "app.jfr"),
                         [[i] for i in range(400)])

    def test_text_in_csv_is_no_formula(self) -> None:
        chunk = Chunk().event_type("a.E", f"text {TEXT}", "n int")
        for text in "=cmd|' /C calc'!A0", "+1", "-1", "@SUM(A1)", "\t=1", 'two\n"lines"':
            chunk.event("a.E", 0, text, -5)
        self.jfrc("export", "--format", "csv", "-o", "out", self.write("=a.jfr", chunk))
        with open(self.folder / "out" / self.files()[0], newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual([row["text"] for row in rows], ["'=cmd|' /C calc'!A0", "'+1", "'-1", "'@SUM(A1)", "'\t=1", 'two\n"lines"'])
        self.assertEqual((rows[0]["n"], rows[0]["file"]), ("-5", "'=a.jfr"))

    def test_a_types_name_is_one_plain_folder(self) -> None:
        chunk = Chunk()
        for name in "../../up", "..", "_a=b*", "x" * 300 + "1", "x" * 300 + "2":
            chunk.event_type(name).event(name, 0)
        self.jfrc("export", "-o", "out", self.write("a.jfr", chunk))
        folders = sorted(path.split("/")[0] for path in self.files())
        self.assertEqual(folders[:3], ["%2E.", "%2E.%2F..%2Fup", "%5Fa%3Db%2A"])
        self.assertEqual(len(set(folders)), 5)

    def test_a_folder_that_cannot_be_made_is_an_error(self) -> None:
        self.jfrc("export", "-o", "a.jfr/out", self.write("a.jfr", with_pauses(Chunk(), 1)), status=1)
        self.assertIn("cannot make the folder a.jfr", self.errors)


class OtherReader(SqlTest):
    def python_in(self, folder: str) -> str:
        if not (ROOT / folder / "bin/python").exists():
            self.skipTest(f"{folder}/ is missing (see scripts/install-spark)")
        return str(ROOT / folder / "bin/python")

    def check_counts(self, python: str, reader: str, *features: int) -> None:
        expected: collections.Counter[str] = collections.Counter()
        for feature in features:
            recording = str(record_everything(self.folder, feature))
            self.jfrc("export", "--format", "parquet", "-o", "out", recording)
            summary = self.tool(str(jdk(25) / "jfr"), *JFR[1:], "summary", recording).decode()
            expected.update({name: int(count) for name, count in re.findall(r"(?m)^ (\S+) +([1-9]\d*) +\d+ *$", summary)})
        del expected["jdk.Metadata"], expected["jdk.Checkpoint"]
        self.assertGreater(len(expected), 100)
        counted = subprocess.check_output([python, "-B", HERE / "count_export.py", reader, "out"], cwd=self.folder)
        self.assertEqual(json.loads(counted), expected)


class WithPyarrow(OtherReader):
    def test_it_counts_what_the_jdk_does(self) -> None:
        self.check_counts(self.python_in("build-arrow"), "pyarrow", 21)


class WithSpark(OtherReader):
    def setUp(self) -> None:
        super().setUp()
        self.python = self.python_in("build-spark")
        self.enterContext(mock.patch.dict(os.environ, JAVA_HOME=str(jdk(17).parent), PYSPARK_PYTHON=self.python))

    def test_it_counts_what_the_jdk_does_across_jdks(self) -> None:
        self.check_counts(self.python, "spark", 17, 25)

    def test_the_example_ranks_hosts_by_their_pauses(self) -> None:
        for host, pauses_ms in ("calm", [1, 2]), ("stalled", [700, 50, 50]), ("busy", [20] * 5):
            self.jfrc("export", "--host", host, "-o", "out", self.write("app.jfr", with_pauses(Chunk(), *pauses_ms)))
        answer = self.tool(self.python, str(ROOT / "examples/fleet/gc_pauses.py"), "out").decode()
        self.assertEqual(answer.splitlines()[1:], ["stalled\t3\t800.0\t700.0", "busy\t5\t100.0\t20.0", "calm\t2\t3.0\t2.0"])
