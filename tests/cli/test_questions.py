"""stats, timeline, cut and print --follow, on recordings whose every value is known."""

import json
import random
import shutil
import struct
import subprocess

from chunks import START_NS, Chunk
from harness import JFRC, CommandTest
from scenes import MS, Scene


class Stats(CommandTest):
    def rows(self, *arguments):
        return [" ".join(line.split()) for line in self.jfrc("stats", *arguments).splitlines()]

    def test_percentiles_are_exact_over_chunks(self):
        for count in 1, 2, 1000, 2345:
            chance = random.Random(count)
            sizes = [chance.randrange(-5, 3 * count) for _ in range(count)]
            scenes = [Scene(0), Scene(1000)]
            for n, size in enumerate(sizes):
                scenes[n % 2].request(n, 0, 1, size=size)
            ranked = sorted(sizes)
            expected = {name: ranked[-(-count * per_thousand // 1000) - 1]
                        for name, per_thousand in (("p50", 500), ("p90", 900), ("p99", 990), ("p99.9", 999))}
            (row,) = json.loads(self.jfrc("stats", "--json", "web.Request.size", self.write("a.jfr", *scenes)))
            self.assertAlmostEqual(row.pop("mean"), sum(sizes) / count)
            self.assertEqual(row, {"type": "web.Request", "count": count, "unit": "bytes", "sum": sum(sizes),
                                   "min": ranked[0], "max": ranked[-1], **expected})

    def test_rows_by_group_and_type(self):
        self.write("a.jfr", Scene().request(1, 0, 10, path="/a\033", size=2048).request(2, 20, 50, path="/a\033", size=-2**63)
                   .request(3, 100, 900, path="/b").park(4, 1, 3).park(5, 950, 951).at(6, 2))
        by_path = ["1 800 ms 800 ms 800 ms 800 ms 800 ms 800 ms 800 ms 800 ms /b",
                   "2 40.0 ms 20.0 ms 10.0 ms 10.0 ms 30.0 ms 30.0 ms 30.0 ms 30.0 ms /a\\u001b"]
        self.assertEqual(self.rows("Request", "--by", "path", "a.jfr"), ["count sum mean min p50 p90 p99 p99.9 max path", *by_path])
        self.assertEqual(self.rows("Request", "--by", "Request.path", "a.jfr")[1:], by_path)
        self.assertEqual([(row["group"], row["sum"]) for row in json.loads(self.jfrc(
            "stats", "ThreadPark", "--by", "web.Request.path", "--json", "a.jfr"))], [("/a\033", 2 * MS), (None, MS)])
        self.assertEqual(self.rows("Request[n<3].size", "a.jfr")[1], "2 " + "2.0 kB " * 8 + "web.Request")
        self.assertIn("1 of the events have no value", self.errors)
        self.assertEqual([row.split()[-1] for row in self.rows("*", "a.jfr")[1:]],
                         ["web.Request", "jdk.ThreadPark", "jdk.ExecutionSample"])
        self.assertEqual(self.rows("ExecutionSample", "--by", "thread", "a.jfr")[1], "1 " + "- " * 8 + "pool-1")
        for argument, words in {"web.Reqest.size": "nearest is web.Request", "Request.sise": "nearest is size",
                                "Request.path": "is no amount", "Request[": "is expected", "a..b": "is not TYPE"}.items():
            self.assertEqual(self.jfrc("stats", argument, "a.jfr", status=2), "")
            self.assertIn(words, self.errors)


class Timeline(CommandTest):
    def records(self, *arguments):
        """Each as its phase, track, name, and start and length in milliseconds; and then whole."""
        document = json.loads(self.jfrc("timeline", "-o", "-", *arguments))
        start_us = START_NS // 1000 - document["otherData"]["originSeconds"] * 10**6
        records = document["traceEvents"]
        tracks = {(r["pid"], r["tid"]): r["args"]["name"] for r in records if r["ph"] == "M"}
        return {(r["ph"], tracks[r["pid"], r["tid"]], r["name"], (r["ts"] - start_us) / 1000, r.get("dur", 0) / 1000): r
                for r in records if r["ph"] != "M"}

    def test_threads_pauses_and_counters(self):
        scene = Scene().request(1, 10, 90, path='</script>"\0', size=7).park(2, 20, 30).at(3, 40).park(4, 5, 50, "nameless")
        scene.park(5, 80, 95).event_type("jdk.GCPhasePause", "duration long @Timespan=TICKS", "name java.lang.String")
        scene.event("jdk.GCPhasePause", 60 * MS, 5 * MS, "GC Pause").event_type("jdk.GCHeapSummary", "heapUsed long")
        scene.event("jdk.GCHeapSummary", 65 * MS, 4096).event_type("jdk.IntFlag", "n int").event("jdk.IntFlag", 0, 1)
        records = self.records(self.write("a.jfr", scene))
        self.assertEqual(set(records), {
            ("X", "pool-1", "web.Request", 10, 80), ("X", "pool-1", "jdk.ThreadPark", 20, 10),
            ("i", "pool-1", "jdk.ExecutionSample", 40, 0), ("X", "virtual #31", "jdk.ThreadPark", 5, 45),
            ("b", "pool-1", "jdk.ThreadPark", 80, 0), ("e", "pool-1", "jdk.ThreadPark", 95, 0),
            ("X", "GC pauses", "GC Pause", 60, 5), ("C", "a.jfr", "heapUsed", 65, 0)})
        request = records["X", "pool-1", "web.Request", 10, 80]
        self.assertEqual((request["tid"], request["args"]),
                         (101, {"stackTrace": ["web.Server.serve"], "n": 1, "path": '</script>"\0', "size": 7}))
        self.assertEqual(list(self.records("--events", "IntFlag", "a.jfr")), [("i", "Other events", "jdk.IntFlag", 0, 0)])
        self.assertEqual(self.records("--from", "2030-01-01", "a.jfr"), {})

    def test_each_process_has_its_own_rows(self):
        self.write("1.jfr", Scene(0).request(1, 0, 50))
        self.write("2.jfr", Scene(1000).request(2, 1000, 1050, path="/x"))
        self.write("other.jfr", Scene(5).request(3, 25, 75))
        records = self.records("--by", "path", "1.jfr", "2.jfr", "other.jfr")
        self.assertEqual([(r["ph"], r["name"], r["pid"]) for r in records.values()],
                         [("X", "web.Request /", 1), ("X", "web.Request /x", 1), ("X", "web.Request /", 2)])


class Cut(CommandTest):
    def test_a_cut_has_the_selected_events_and_no_other_s_constants(self):
        scenes = [Scene(i * 10_000, 10_000, 2 * MS) for i in range(3)]
        for n in range(30):
            scenes[n // 10].at(n, n * 1000 + 7, "ab"[n % 2], f"app/Class{n}. run").request(n, n * 1000, n * 1000 + 9, "a")
        self.write("a.jfr", *scenes)
        selection = "--from", "+13.5s", "--to", "+17s", "--thread", "pool-1"
        self.jfrc("cut", *selection, "a.jfr", "-o", "cut.jfr")
        self.assertEqual(self.jfrc("print", "--jsonl", "cut.jfr"), self.jfrc("print", "--jsonl", *selection, "a.jfr"))
        self.assertEqual(self.jfrc("verify", "cut.jfr"), "OK: 1 chunk, 5 events, 0 unresolved keys\n")
        self.assertEqual(self.errors, "")
        self.assertEqual([n for n in range(30) if f"Class{n}.".encode() in self.read("cut.jfr")], [14, 16])
        self.assertNotIn(b"pool-2", self.read("cut.jfr"))
        self.assertEqual(struct.unpack(">QQ", self.read("cut.jfr")[32:48]), (START_NS + 13_000 * MS, 4000 * MS))

    def test_what_is_whole_of_a_cut_chunk_becomes_a_finished_one(self):
        self.jfrc("cut", "-o", "cut.jfr", given=bytes(Scene().at(1, 1).at(2, 2))[:-1], status=3)
        self.assertEqual([event["n"] for event in self.values("cut.jfr")], [1])

    def test_writers_that_number_their_types_differently_get_a_warning(self):
        self.write("a.jfr", Chunk().sample(1, "A run"))
        self.jfrc("cut", "a.jfr", "a.jfr", "-o", "cut.jfr")
        self.assertEqual(self.errors, "")
        other = Chunk(types={"Other": ["n int"], **Chunk().types}).sample(1, "B run")
        self.jfrc("cut", "a.jfr", self.write("b.jfr", other), "-o", "cut.jfr")
        self.assertIn("b.jfr numbers its types differently", self.errors)

    def test_an_empty_selection_still_opens(self):
        self.jfrc("cut", "--thread", "none", self.write("a.jfr", Scene().at(1, 1)), "-o", "cut.jfr")
        self.assertIn("no event passes", self.errors)
        self.assertEqual(self.jfrc("verify", "cut.jfr"), "OK: 1 chunk, 0 events, 0 unresolved keys\n")
        self.jfrc("cut", "--from", "+1h", "a.jfr", "-o", "none.jfr", status=1)
        self.assertFalse((self.folder / "none.jfr").exists())

    def test_scrub_masks_texts_however_they_are_stored(self):
        chunk = Chunk().event_type("x.InitialEnvironmentVariable", "key java.lang.String", "value java.lang.String")
        pooled = b"\2", chunk.constant("java.lang.String", "hunter1")
        for key, value in [("DB_PASSWORD", pooled), ("URL", "amqp://me:hunter2@host"), ("PWD", "/home"), ("TOKEN", b"\0"),
                           ("OPTS", "a\0 -Dsecret=hunter3")]:
            chunk.event("x.InitialEnvironmentVariable", 0, key, value)
        chunk.event_type("jdk.SystemProcess", "commandLine java.lang.String", "other jdk.types.Symbol*")
        chunk.event("jdk.SystemProcess", 0, "db --password hunter4 -v", chunk.constant("jdk.types.Symbol", "token=hunter5"))
        self.jfrc("cut", "--scrub", self.write("a.jfr", chunk), "-o", "clean.jfr")
        self.assertEqual([list(event.values())[1:] for event in self.values("clean.jfr")], [
            ["DB_PASSWORD", "***"], ["URL", "amqp://me:***@host"], ["PWD", "/home"], ["TOKEN", None],
            ["OPTS", "a  -Dsecret=***"], ["db --password *** -v", None]])
        self.assertNotIn(b"hunter", self.read("clean.jfr"))


class Follow(CommandTest):
    def flush(self, name, numbers, state, flags=1, unpublished=b""):
        """Appends and then rewrites the header, as a JVM does."""
        chunk = Chunk().event_type("N", "n int")
        for number in numbers:
            chunk.event("N", number, number)
        data = bytes(chunk)
        with open(self.folder / name, "r+b") as file:
            if not file.read(1):  # a chunk begins as a header without a checkpoint or metadata
                file.write(data[:8] + (68).to_bytes(8, "big") + bytes(16) + data[32:64] + bytes([1, 0, 0, flags]))
                file.flush()
            file.seek(68)
            file.write(data[68:] + unpublished)
            file.flush()
            for mark in 255, state:
                file.seek(0)
                file.write(data[:64] + bytes([mark, 0, 0, flags]))
                file.flush()

    def start(self, *arguments):
        follower = self.enterContext(subprocess.Popen([JFRC, "print", "--jsonl", "--follow", *arguments], cwd=self.folder,
                                                      stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(follower.kill)
        return follower

    def expect(self, follower, *numbers):
        self.assertEqual(tuple(json.loads(follower.stdout.readline())["values"]["n"] for _ in numbers), numbers)

    def test_each_flush_is_printed_once_until_the_final_chunk(self):
        self.flush(self.write("base/run/1.jfr"), [1], 2, unpublished=b"\x85\x80")
        follower = self.start("--events", "N[n!=3]", "base")
        self.expect(follower, 1)
        self.flush("base/run/1.jfr", [1, 2, 3], 3)
        self.expect(follower, 2)
        self.flush("base/run/1.jfr", [1, 2, 3, 4], 0)
        self.flush(self.write("base/run/2.jfr"), [5], 2)
        self.expect(follower, 4, 5)
        self.flush("base/run/2.jfr", [5, 6], 0, flags=3)
        self.expect(follower, 6)
        self.assertEqual((*follower.communicate(timeout=120), follower.returncode), (b"", b"", 0))

    def test_it_ends_with_its_folder_or_its_reader(self):
        self.flush(self.write("run/1.jfr"), [1], 2)
        followers = self.start("run"), self.start("run")
        for follower in followers:
            self.expect(follower, 1)
        followers[0].stdout.close()
        self.assertEqual(followers[0].wait(timeout=120), 141)
        self.flush("run/1.jfr", [1, 2], 3)
        shutil.rmtree(self.folder / "run")
        self.expect(followers[1], 2)
        self.assertEqual(followers[1].wait(timeout=120), 0)
        self.jfrc("print", "--follow", "--during", "N", ".", status=2)
        self.jfrc("print", "--follow", "run", status=1)
