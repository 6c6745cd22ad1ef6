"""jfrc recover, mostly on version-1.tar.zst: a black box and its repository, which every release must open.

Events 0-9 are in a finished chunk, 10-19 were flushed, 20-29 are appended and still in the box too, and
30-34 are in the box twice. Event 40 has a constant of every pool, and 999 is a muted writer's. The unused end
of the box is cut off.
"""

import struct
from pathlib import Path

from harness import CommandTest

STORED = Path(__file__).resolve().with_name("version-1.tar.zst")
BOX = "box/stored.box"


class RecoverTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.tool("tar", "--zstd", "-xf", str(STORED))

    def recover(self, *arguments: str, status: int = 3) -> str:
        """The box has dropped 77 bytes, so something is missing."""
        self.jfrc("recover", *arguments, "-o", "out.jfr", status=status)
        return self.errors

    def numbers(self) -> list[int]:
        return sorted(event["number"] for event in self.values("--events", "test.Stored", "out.jfr"))

    def patch(self, name: str, offset: int, value: int) -> None:
        box = self.read(BOX)
        self.write(name, box[:offset], struct.pack("<I", value), box[offset + 4:])

    def test_version_1_opens(self) -> None:
        self.assertIn("left 11 events in its black box and 20 in its last chunk",
                      self.recover("box", "--repository", "chunks"))
        self.assertIn("had to drop 77 bytes", self.errors)
        self.assertEqual(len(self.errors.splitlines()), 2)
        self.assertEqual(self.numbers(), list(range(41)))
        self.jfrc("verify", "out.jfr")
        self.assertEqual([loss["amount"] for loss in self.values("--events", "jdk.DataLoss", "out.jfr")], [77])

        event = self.values("--events", "test.Stored", "out.jfr")[-1]
        self.assertEqual(event["text"], "poolé")
        self.assertEqual(event["eventThread"], {
            "osName": "os", "osThreadId": 11, "javaName": "java", "javaThreadId": 12, "virtual": True,
            "group": {"name": "main", "parent": {"name": "system", "parent": None}}})
        self.assertTrue(event["stackTrace"]["truncated"])
        native, frame = event["stackTrace"]["frames"]
        self.assertEqual((native["method"]["name"], native["type"]), ("0xabc123", "Native"))
        loader = {"name": "app",
                  "type": {"name": "a/Loader", "classLoader": None, "package": None, "modifiers": 0, "hidden": False}}
        module = {"name": "a.module", "version": "1.2", "location": "jrt:/a", "classLoader": loader}
        self.assertEqual(frame, {
            "lineNumber": 42, "bytecodeIndex": 5, "type": "Inlined",
            "method": {"name": "run", "descriptor": "(I)V", "modifiers": 9, "hidden": True,
                       "type": {"name": "a/B", "classLoader": loader, "modifiers": 17, "hidden": True,
                                "package": {"name": "a", "module": module, "exported": True}}}})

    def test_it_changes_nothing_and_can_be_repeated(self) -> None:
        def inputs() -> dict[Path, bytes]:
            return {path: path.read_bytes() for path in self.folder.glob("*/*")}

        before = inputs()
        self.recover(BOX, "--repository", "chunks")
        first = self.read("out.jfr")
        self.recover("box", "--repository", "chunks")
        self.assertEqual((self.read("out.jfr"), inputs()), (first, before))

    def test_without_its_repository_the_box_still_gives_its_own(self) -> None:
        self.assertIn("its repository lacks the last chunk", self.recover("box"))
        self.assertEqual(self.numbers(), list(range(30, 41)))

    def test_without_its_box_the_repository_is_repaired(self) -> None:
        self.assertIn("is repaired", self.recover("chunks", status=0))
        self.assertEqual(self.numbers(), list(range(30)))

    def test_processes_share_a_directory(self) -> None:
        self.patch("box/other.box", 12, 1)
        self.recover("box", "--repository", "chunks")
        self.assertEqual(self.numbers(), sorted(2 * list(range(41))))
        self.assertIn("process 1 left", self.recover("box", "--repository", "chunks", "--pid", "1"))
        self.assertEqual(self.numbers(), list(range(41)))
        self.assertIn("nothing to recover of that process", self.recover("box", "--pid", "2", status=1))

    def test_a_later_version_is_named_and_passed_over(self) -> None:
        self.patch("box/later.box", 8, 3)
        self.assertIn("later.box: this black box is of version 3", self.recover("box", "--repository", "chunks"))
        self.assertEqual(self.numbers(), list(range(41)))

    def test_bad_input_leaves_no_output(self) -> None:
        (self.folder / "empty").mkdir()
        for name, cause in (("missing", "No such file"), ("empty", "nothing to recover"),
                            (self.write("text", b"hello"), "not a flight recording"),
                            (self.write("cut.box", self.read(BOX)[:100]), "cut short or damaged")):
            self.assertIn(cause, self.recover(name, status=1))
            self.assertFalse((self.folder / "out.jfr").exists())
        self.jfrc("recover", "box", status=2)

    def test_the_output_never_replaces_an_input(self) -> None:
        for source, target in (([BOX], BOX), (["chunks"], "chunks/00000001.jfr"),
                               ([BOX, "--repository", "chunks"], "chunks/00000001.jfr")):
            before = self.read(target)
            self.jfrc("recover", *source, "-o", target, status=1)
            self.assertIn("cannot be the output", self.errors)
            self.assertEqual(self.read(target), before)

    def test_record_passes_the_directory_on(self) -> None:
        options = self.jfrc("record", "--blackbox", "a,b", "--", "printenv", "JAVA_TOOL_OPTIONS")
        self.assertIn(f',blackbox="{self.folder}/a,b"', options)
