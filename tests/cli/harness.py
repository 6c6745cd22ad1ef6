"""Runs the built jfrc, which $JFRC names, in a folder of each test's own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from chunks import Chunk

JFRC = os.environ["JFRC"]
# For the JDK's tools, which end before the optimising compiler pays.
BRIEF = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JAVAC = ["javac", *("-J" + flag for flag in BRIEF)]
JFR = ["jfr", *JAVAC[1:]]


class CommandTest(unittest.TestCase):
    errors: str  # what the last command wrote to standard error

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name: str, *parts: Chunk | bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(map(bytes, parts)))
        return name

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def tool(self, *command: str, given: bytes = b"", status: int = 0) -> bytes:
        done = subprocess.run(command, cwd=self.folder, input=given, capture_output=True, timeout=120)
        self.errors = done.stderr.decode()
        self.assertEqual(done.returncode, status, f"{command}: {self.errors}")
        return done.stdout

    def jfrc(self, *arguments: str, given: bytes = b"", status: int = 0) -> str:
        return self.tool(JFRC, *arguments, given=given, status=status).decode()

    def values(self, *arguments: str, given: bytes = b"", status: int = 0) -> list[dict[str, Any]]:
        lines = self.jfrc("print", "--jsonl", *arguments, given=given, status=status).splitlines()
        return [json.loads(line)["values"] for line in lines]
