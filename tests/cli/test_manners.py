"""Help, output files, pipes and terminals, and pack, unpack and record."""

import json
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from chunks import Chunk
from harness import JFRC, CommandTest

CHUNK = bytes(Chunk().sample(3000, "A main", "A run"))


class Help(CommandTest):
    def test_every_command_has_examples_and_its_options_are_in_the_manuals(self) -> None:
        root = Path(__file__).parents[2]
        manuals = ["".join(page.read_text() for page in root.glob(pages)).replace("\\-", "-")
                   for pages in ("cli/**/*.1", "docs/*.md")]
        commands = re.findall(r"^  (\w+)  +[A-Z]", self.jfrc("--help"), re.MULTILINE)
        self.assertGreaterEqual(len(commands), 9)
        for command in commands:
            text = self.jfrc(command, "--help")
            self.assertRegex(text, rf"Examples?:\n  jfrc {command} ")
            self.assertEqual(text, self.jfrc("help", command))
            for word in [command, *re.findall(r"--[a-z][a-z-]+", text)]:
                self.assertTrue(all(word in manual for manual in manuals), f"{command}: {word}")

    def test_mistakes_are_named(self) -> None:
        for line, words in {
            "": "no command", "frob": "unknown command 'frob'", "hot --frob": "unknown option --frob",
            "summary a -z": "unknown option -z", "print --events": "--events needs a value",
            "print --json --xml": "only one of", "print --stack-depth -1": "takes a number",
            "print --events A --events B": "given twice", "flame a.jfr": "no output", "pack a.jfr": "no output",
            "flame --format png": "html, collapsed, pprof or svg", "record -o a.jfr": "no command",
        }.items():
            with self.subTest(line):
                self.assertEqual(self.jfrc(*line.split(), status=2), "")
                self.assertIn(words, self.errors)


class Output(CommandTest):
    def start(self, *arguments: str, stderr: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        """With SIGPIPE ignored, as Python leaves it."""
        return self.enterContext(subprocess.Popen([JFRC, *arguments], cwd=self.folder, bufsize=0, stdin=subprocess.PIPE,
                                                  stdout=subprocess.PIPE, stderr=stderr, restore_signals=False))

    def test_pack_writes_one_checksummed_frame_for_each_chunk(self) -> None:
        self.jfrc("pack", self.write("a.jfr", CHUNK, CHUNK, CHUNK), "-o", "a.zst")
        listing = self.tool("zstd", "-l", "a.zst").decode().splitlines()[1].split()
        self.assertEqual((listing[0], listing[-2]), ("3", "XXH64"))
        self.assertEqual(self.tool("zstd", "-dc", "a.zst"), CHUNK * 3)
        self.jfrc("unpack", "a.zst", "-o", "a.zst")
        self.assertEqual(self.read("a.zst"), CHUNK * 3)

    def test_pack_keeps_every_byte_of_a_cut_chunk(self) -> None:
        for size in 100, len(CHUNK) - 1:
            self.jfrc("pack", "-o", "a.zst", given=CHUNK + CHUNK[:size], status=3)
            self.assertEqual(self.tool("zstd", "-dc", "a.zst"), CHUNK + CHUNK[:size])

    def test_a_failure_leaves_the_old_file_and_nothing_else(self) -> None:
        self.write("out", b"old")
        for command in "pack", "unpack", "flame":
            self.jfrc(command, "-", "missing.jfr", "-o", "out", given=CHUNK, status=1)
            self.assertEqual((os.listdir(self.folder), self.read("out")), (["out"], b"old"))
        self.jfrc("unpack", "-o", "/dev/full", given=CHUNK, status=1)
        self.assertIn("cannot write /dev/full: No space left", self.errors)

    def test_a_signal_leaves_the_old_file_and_nothing_else(self) -> None:
        self.write("out", b"old")
        process = self.start("unpack", "-o", "out")
        assert process.stdin
        process.stdin.write(CHUNK * 10)  # more than a pipe holds, so the command is under way
        self.assertEqual((len(os.listdir(self.folder)), self.read("out")), (2, b"old"))
        process.terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)
        self.assertEqual((os.listdir(self.folder), self.read("out")), (["out"], b"old"))

    def test_a_replaced_file_keeps_its_mode_and_links(self) -> None:
        target = self.folder / self.write("target", b"old")
        target.chmod(0o640)
        (self.folder / "link").symlink_to("target")
        self.jfrc("unpack", "-o", "link", given=CHUNK)
        self.assertEqual((target.read_bytes(), target.stat().st_mode & 0o777), (CHUNK, 0o640))

    def test_a_closed_pipe_ends_it_quietly(self) -> None:
        # It ends at once, so a thread that has just finished is never joined.
        with mock.patch.dict(os.environ, TSAN_OPTIONS="report_thread_leaks=0"):
            process = self.start("print", "--json", self.write("a.jfr", CHUNK))
        assert process.stdout and process.stderr
        self.assertEqual(process.stdout.read(1), b"{")
        process.stdout.close()
        self.assertEqual((process.stderr.read(), process.wait(60)), (b"", 128 + signal.SIGPIPE))

    def test_long_work_shows_progress_on_a_terminal_and_clears_it(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start("summary", stderr=terminal)
        assert process.stdin
        deadline = time.monotonic() + 60
        while not select.select([screen], [], [], 0.1)[0] and time.monotonic() < deadline:
            process.stdin.write(CHUNK)
        self.assertIn(b"Events:", process.communicate(timeout=60)[0])
        os.write(terminal, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"^(\r\d+ MB read\x1b\[K)+\r\x1b\[Kend$")


class Record(CommandTest):
    """A stand-in for the JVM shows what it would be given. test_jdk.py runs a real one."""

    def launch(self, name: str, *options: str) -> tuple[list[str], str]:
        program = f"#!{sys.executable}\nimport json, os, sys\n" \
                  "print(json.dumps([sys.argv[1:], os.environ.get('JAVA_TOOL_OPTIONS', '')]))\nsys.exit(7)\n"
        (self.folder / self.write(name, program.encode())).chmod(0o755)
        arguments, variable = json.loads(self.jfrc("record", *options, "./" + name, "-o", "x y", status=7))
        return arguments, variable

    def agent(self, options: str) -> str:
        return f"-agentpath:{(Path(JFRC).parent / 'libjfrcore.so').resolve()}=start,{options}"

    def test_java_gets_the_agent_as_its_first_argument(self) -> None:
        arguments, variable = self.launch("java", "--settings", "profile", "--")
        self.assertEqual(arguments, [self.agent(f"filename={self.folder}/recording.jfr,settings=profile"), "-o", "x y"])
        self.assertNotIn("agentpath", variable)

    def test_another_command_gets_it_in_the_environment(self) -> None:
        arguments, variable = self.launch("mvn", "-o", "it's a, b.jfr")
        self.assertEqual(arguments, ["-o", "x y"])
        self.assertEqual(shlex.split(variable)[-1], self.agent(f'filename="{self.folder}/it\'s a, b.jfr"'))

    def test_a_jvm_gets_the_name_behind_a_link(self) -> None:
        (self.folder / "link.jfr").symlink_to(self.write("a.jfr", b""))
        self.assertEqual(self.launch("java", "-o", "link.jfr")[0][0], self.agent(f"filename={self.folder.resolve()}/a.jfr"))

    def test_a_jvm_gets_no_descriptors_number(self) -> None:
        self.tool(JFRC, "record", "-o", "/dev/stdout", "sh", "-c", 'echo "$JAVA_TOOL_OPTIONS" >options')
        self.assertRegex(self.read("options"), b"=start'$")
        self.assertIn("no JVM gets a file", self.errors)
        (self.folder / "link").symlink_to("/dev/fd/50")
        (self.folder / "far").symlink_to("link")
        for path in "/dev/fd/50", "link", "far":
            self.jfrc("record", "-o", path, "true", status=1)
            self.assertIn("cannot write " + path, self.errors)

    def test_a_jvm_gets_no_named_pipe(self) -> None:
        os.mkfifo(self.folder / "pipe")
        self.addCleanup(os.close, os.open(self.folder / "pipe", os.O_RDWR))
        self.assertTrue(self.launch("java", "-o", "pipe")[0][0].endswith("=start"))

    def test_only_a_folder_that_would_be_expanded_is_left_out(self) -> None:
        top = self.folder
        for name, path in ("feature%2Fx", f"{top}/feature%2Fx/a.jfr"), ("100%paid", "a.jfr"):
            self.folder = top / name
            self.folder.mkdir()
            self.assertEqual(self.launch("java", "-o", "a.jfr")[0][0], self.agent(f"filename={path}"))
            self.assertEqual("its own working directory" in self.errors, path == "a.jfr")

    def test_the_command_ends_as_it_would_alone(self) -> None:
        self.jfrc("record", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
        self.jfrc("record", "./missing", status=127)
        self.jfrc("record", "-o", "missing/a.jfr", "true", status=1)
        self.assertIn("cannot write missing/a.jfr", self.errors)
