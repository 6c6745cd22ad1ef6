"""What jfrc makes of native frames: names, lines and inlined functions, from wherever the files are."""

import gzip
import os
import re
import shutil

from profiles import PROGRAMS, SOURCE, SURELY, ProfileTest

SUBJECT = str(PROGRAMS / "profile_subject")


def line_of(file, text):
    lines = (SOURCE / "tests/profile" / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Symbols(ProfileTest):
    def record_stripped(self):
        self.tool(os.environ["OBJCOPY"], "--only-keep-debug", SUBJECT, "linked.dbg")
        self.tool(os.environ["OBJCOPY"], "--strip-all", "--add-gnu-debuglink=linked.dbg", SUBJECT, "app")
        self.jfrc("record", "--cpu", "1ms", "-o", "a.jfr", "./app", "shares", "100000")

    def is_named(self, *symbols):
        return self.stacks("a.jfr", symbols=symbols).count("app.main;app.shares;app.three_quarters;app.spin") > 0

    def move(self, name, place):
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder / name, self.folder / place)

    def test_a_stripped_program_is_named_from_each_place(self):
        self.record_stripped()
        build_id = re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", "app").decode())[1]
        modules = {frame["method"]["type"]["package"]["module"]["version"]
                   for event in self.values("--events", "ExecutionSample", "a.jfr")
                   for frame in event["stackTrace"]["frames"] if frame["method"]["type"]["name"] == "app"}
        self.assertEqual(modules, {build_id})
        self.assertTrue(self.is_named())
        self.assertFalse(self.is_named("--symbols", "off"))
        self.move("linked.dbg", "elsewhere/linked.dbg")
        self.assertFalse(self.is_named())
        self.assertTrue(self.is_named("--symbols", "elsewhere"))

        self.move("elsewhere/linked.dbg", f"ids/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        shutil.copy(PROGRAMS / "profile_linked", self.folder / "app")  # another build, whose names would be wrong
        self.assertEqual([stack for stack in self.stacks("a.jfr", symbols=()) if re.search(r"app\.[a-z]", stack)], [])
        self.assertTrue(self.is_named("--symbols", "elsewhere", "--symbols", "ids"))
        self.jfrc("hot", "--symbols", "missing", "a.jfr", status=2)

    def test_lines_and_files(self):
        self.record_stripped()
        call = line_of("subject.c", "spin(us * 3 / 4)")
        stacks = self.stacks("--lines", "a.jfr", symbols=())
        self.assertGreater(stacks.count(f"app.three_quarters subject.c:{call};app.spin work.h:"), 50 * SURELY)
        hottest = self.jfrc("hot", "--lines", "-n", "1", "a.jfr").splitlines()[1]
        self.assertAlmostEqual(int(hottest.rpartition("app.spin() work.h:")[2]), line_of("work.h", "__asm__"), delta=1)
        self.jfrc("flame", "-o", "a.pprof", "a.jfr")
        profile = gzip.decompress(self.read("a.pprof"))
        for text in b"tests/profile/work.h", b"cpu", b"nanoseconds":
            self.assertIn(text, profile)

    def test_cxx_and_rust_are_demangled(self):
        self.jfrc("record", "--cpu", "1ms", "-o", "a.jfr", SUBJECT, "languages")
        for output in self.jfrc("hot", "--symbols", "off", "a.jfr"), self.jfrc("print", "a.jfr"):
            for name in ".shop::Cart::total(int)", ".shop::Cart<T>::add()", ".shop::cart::empty()":
                self.assertIn(name, output)
