"""Input as users have it."""

import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import tarfile
import zipfile

from chunks import Chunk
from harness import JFRC, CommandTest


def numbered(*numbers: int) -> bytes:
    """The padding does not compress, so each chunk spans several blocks of any compressor."""
    chunk = Chunk().event_type("N", "n int").event_type("Padding", "bytes byte[]")
    chunk.event("Padding", 0, 150_000, random.Random(numbers[0]).randbytes(150_000))
    for number in numbers:
        chunk.event("N", number, number)
    return bytes(chunk)


FIRST, SECOND = numbered(1, 2), numbered(3, 4)


def zipped(members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(members: dict[str, bytes]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def flipped(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


class Inputs(CommandTest):
    def numbers(self, *arguments: str, given: bytes = b"", status: int = 0) -> list[int]:
        return [event["n"] for event in self.values("--events", "N", *arguments, given=given, status=status)]

    def test_every_wrapping_gives_the_same_from_a_misnamed_file_and_from_a_pipe(self) -> None:
        both = FIRST + SECOND
        self.write("both.jfr", both)
        with tarfile.open(self.folder / "both.tgz", "w:gz") as archive:
            archive.add(self.folder / "both.jfr", "both.jfr")
        wrappings = {
            "plain": both,
            "gzip": gzip.compress(both),
            "joined gzip": gzip.compress(FIRST) + gzip.compress(SECOND),
            "gzip twice": gzip.compress(gzip.compress(both)),
            "xz": lzma.compress(both),
            "bzip2": bz2.compress(both),
            "zstd": self.tool("zstd", "-c", given=both),
            "lz4": self.tool("lz4", "-c", given=both),
            "lz4 with linked blocks": self.tool("lz4", "-c", "-B4", "-BD", given=both),
            "joined lz4": self.tool("lz4", "-c", given=FIRST) + self.tool("lz4", "-c", given=SECOND),
            "stored zip": zipped({"a": both}, zipfile.ZIP_STORED),
            "zip with other things": zipped({"d/": b"", "README": b"hello", "d/a.jfr": FIRST,
                                             "__MACOSX/d/._a.jfr": b"junk", "b.jfr.gz": gzip.compress(SECOND)}),
            "tar.gz": self.read("both.tgz"),
            "tar.zst": self.tool("zstd", "-c", given=tarred({"a": FIRST, "b": self.tool("zstd", "-c", given=SECOND)})),
            "padded gzip": gzip.compress(both) + bytes(500),
            "gzip in xz": lzma.compress(gzip.compress(both)),
            "tar.xz in zip": zipped({"a": lzma.compress(tarred({"a": gzip.compress(both)}))}),
        }
        for name, data in wrappings.items():
            with self.subTest(name):
                self.assertEqual(self.numbers(self.write("recording.txt", data)), [1, 2, 3, 4])
                self.assertEqual(self.numbers("-", given=data), [1, 2, 3, 4])
                self.assertEqual(self.errors, "")

    def test_files_are_read_in_the_order_given(self) -> None:
        self.assertEqual(self.numbers(self.write("b", SECOND), "-", "b", given=FIRST), [3, 4, 1, 2, 3, 4])
        self.assertEqual(self.numbers(given=FIRST), [1, 2])
        self.assertEqual(self.numbers("/dev/stdin", given=FIRST), [1, 2])

    def test_a_repository_is_read_by_name_and_other_files_are_passed_over(self) -> None:
        for number in range(12):
            self.write(f"base/run/2024_01_01_{number}.jfr", Chunk().event_type("N", "n int").event("N", 0, number))
        self.write("base/run/notes.txt", b"not a recording")
        self.write("base/run/2024_01_02.jfr")
        self.write("base/run/skippable.life", b"\x5a\x2a\x4d\x18\x04\0\0\0note")
        self.write("base/run/gc.log.zst", self.tool("zstd", "-c", given=b"not a recording"))
        self.assertEqual(self.numbers("base/run"), list(range(12)))
        self.assertEqual(self.numbers("base/"), list(range(12)))
        self.write("base/run/bad.jfr", b"not a recording")
        self.assertEqual(self.numbers("base", status=3), list(range(12)))
        self.assertIn("bad.jfr: not a flight recording", self.errors)

    def test_a_cut_file_gives_what_is_whole_and_the_offset(self) -> None:
        cut = self.write("cut.jfr", FIRST, SECOND[:-2])
        self.assertEqual(self.numbers(cut, status=3), [1, 2, 3])
        self.assertIn(f"warning: cut.jfr: offset {len(FIRST + SECOND) - 7}: truncated", self.errors)
        document = json.loads(self.jfrc("print", "--json", "--events", "N", cut, status=3))
        self.assertEqual(len(document["recording"]["events"]), 3)
        for command in ["summary"], ["metadata"], ["hot"], ["verify"], ["flame", "-o", "-"]:
            self.jfrc(*command, cut, status=3)
            self.assertIn("truncated", self.errors)

    def test_a_cut_archive_gives_the_chunks_before_the_cut(self) -> None:
        both = FIRST + SECOND
        for data in (gzip.compress(both), zipped({"a.jfr": both}), self.tool("zstd", "-c", given=both),
                     self.tool("lz4", "-c", "-B4", given=both)):
            self.assertEqual(self.numbers(self.write("cut", data[:-1000]), status=3), [1, 2])
            self.assertRegex(self.errors, r"offset \d+")

    def test_a_changed_byte_never_passes_a_checksum(self) -> None:
        """The padding is stored as it is, so the byte changes a value and nothing else."""
        tar = tarred({"a.jfr": FIRST}) + bytes(200_000)
        wrappings = {
            "gzip": gzip.compress(FIRST), "tar.gz": gzip.compress(tar), "xz": lzma.compress(FIRST),
            "tar.xz": lzma.compress(tar), "bzip2": bz2.compress(FIRST), "zip": zipped({"a": FIRST}),
            "zstd": self.tool("zstd", "-c", given=FIRST), "lz4": self.tool("lz4", "-c", given=FIRST),
            "tar.lz4": self.tool("lz4", "-c", given=tar), "gzip in tar": tarred({"a": gzip.compress(FIRST)}),
            "tar in zip": zipped({"a": tar}), "tar.zst": self.tool("zstd", "-c", given=tar),
        }
        for name, data in wrappings.items():
            for arguments in [self.write("a", flipped(data, 50_000))], []:
                with self.subTest(name):
                    done = subprocess.run([JFRC, "verify", *arguments], cwd=self.folder, input=self.read("a"),
                                          capture_output=True)
                    self.assertIn(done.returncode, (1, 3))
                    self.assertEqual(b"checksum is wrong" in done.stderr, "gz" in name, done.stderr)
        self.assertEqual(self.numbers(given=gzip.compress(FIRST) + SECOND, status=3), [1, 2])
        self.assertIn("is not gzip", self.errors)

    def test_a_bad_member_does_not_hide_the_others(self) -> None:
        cut_log = gzip.compress("".join(map(str, range(50_000))).encode())[:3000]
        locked = bytearray(zipped({"notes": b"some text" * 9, "a.jfr": FIRST}))
        locked[6] = locked[locked.index(b"PK\1\2") + 8] = 1  # the flag for a password
        cases = {
            "cut log": (gzip.compress(tarred({"gc.log.gz": cut_log, "a.jfr": FIRST})), ""),
            "cut recording": (zipped({"b.jfr.gz": gzip.compress(SECOND)[:9000], "a.jfr": FIRST}), "(b.jfr.gz)"),
            "broken xz": (tarred({"b.xz": lzma.compress(SECOND)[:20], "a.jfr": FIRST}), "(b.xz)"),
            "cut tar": (zipped({"b.tar": tarred({"log": bytes(9000)})[:2000], "a.jfr": FIRST}), "(b.tar)"),
            "password": (bytes(locked), "(notes)"),
            "cut after": (tarred({"a.jfr": FIRST, "log": b"x" * 900_000})[:-500_000], "cannot be read"),
        }
        for name, (data, told) in cases.items():
            for arguments in [self.write("a", data)], []:
                with self.subTest(name):
                    self.assertEqual(self.numbers(*arguments, given=data, status=3 if told else 0), [1, 2])
                    self.assertIn(told, self.errors)

    def test_a_black_box_points_to_recover(self) -> None:
        self.write("boxes/a.box", b"JFRCORE\0" + bytes(100))
        for command in ["summary"], ["print"], ["metadata"], ["hot"], ["verify"], ["pack", "-o", "out"]:
            for path in "boxes", "boxes/a.box":
                self.jfrc(*command, path, status=1)
                self.assertIn("a.box: this is a black box, not a recording; 'jfrc recover'", self.errors)

    def test_a_refusal_names_its_cause_and_prints_nothing(self) -> None:
        nested = FIRST
        for _ in range(4):
            nested = zipped({"a": nested})
        causes = {
            b"": "it is empty",
            b"<html>Not found</html>": "not a flight recording",
            gzip.compress(b"some text"): "not a flight recording",
            zipped({"a.txt": b"some text"}): "holds no flight recording",
            b"FLR\0\0\0\0\x09" + bytes(100): "format 0.9 is cut short",
            b"FLR\0\0\3\0\0" + bytes(100): "format 3.0 is not supported",
            FIRST[:100]: "truncated",
            nested: "nested more than 3 deep",
        }
        for data, cause in causes.items():
            with self.subTest(cause):
                self.assertEqual(self.jfrc("print", "--json", self.write("x.jfr", data), status=1), "")
                self.assertIn(cause, self.errors)

    def test_a_missing_file_fails_the_run_but_the_others_are_read(self) -> None:
        self.assertEqual(self.numbers("gone\033.jfr", self.write("a.jfr", FIRST), status=1), [1, 2])
        self.assertEqual(self.errors, "jfrc: gone\\u001b.jfr: No such file or directory\n")

    def test_many_headers_that_claim_the_whole_input_take_linear_time(self) -> None:
        header = FIRST[:8] + (2**31).to_bytes(8, "big") + FIRST[16:68]
        self.assertEqual(self.numbers("-", given=header * 20_000 + FIRST + bytes(20_000_000), status=3), [1, 2])
