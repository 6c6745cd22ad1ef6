"""Runs service.c and Service.java, and reads what they leave."""

import contextlib
import fnmatch
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import CommandTest

MIB = 1 << 20
JAVAS = [f"{home}/bin/java" for home in os.environ["JDKS"].split(":") if home]  # the first runs most tests


def java(*arguments, program=JAVAS[0]):
    return [program, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", os.environ["CLASSES"],
            *arguments]


class Service:
    def __init__(self, test, command):
        self.test = test
        self.log = test.folder / f"log-{time.monotonic_ns()}"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(["prlimit", "--core=0", *command], cwd=test.folder, text=True, stderr=log,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        test.addCleanup(self.close)

    def tell(self, *lines):
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            self.answer = self.process.stdout.readline()
            self.test.assertTrue(self.answer.startswith("ok"), self.answer + self.said())
        return self

    def end(self, line="", status=0):
        self.process.communicate(line and line + "\n", timeout=120)
        self.test.assertEqual(self.process.returncode, status, self.said())
        return self

    def kill(self):
        self.process.kill()
        return self.end(status=-signal.SIGKILL)

    def said(self):
        return self.log.read_text()

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stdin.close()


class ServiceTest(CommandTest):
    box = "box"

    def c_command(self, life, *options):
        return [os.environ["SERVICE"], str(life), f"blackbox={self.box}", *options]

    def java_command(self, life, options="start", *flags, program=JAVAS[0]):
        return java(f"-agentpath:{os.environ['LIBRARY']}=blackbox={self.box},{options}", *flags, "Service", str(life),
                    program=program)

    def c(self, *arguments):
        return Service(self, self.c_command(*arguments))

    def jvm(self, *arguments, **more):
        return Service(self, self.java_command(*arguments, **more))

    def lives(self, box=None):
        return json.loads(self.jfrc("boxes", "--json", box or self.box))

    def names(self, pattern="*"):
        return sorted(path.name for path in (self.folder / self.box).glob(pattern))

    def used_bytes(self, pattern="*"):
        total = 0
        for directory, _, names in os.walk(self.folder / self.box):
            for name in fnmatch.filter(names, pattern):
                with contextlib.suppress(FileNotFoundError):
                    total += os.stat(Path(directory, name)).st_blocks * 512
        return total

    def eventually(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.names())
            time.sleep(0.01)

    def await_packing(self, running=1):
        self.eventually(lambda: len(self.names("*.box")) == running)

    def recover(self, *arguments, status=0):
        """The numbers of each life's requests."""
        self.jfrc("recover", *arguments, "-o", "out.jfr", status=status)
        said = self.errors
        numbers = self.numbers("out.jfr")
        self.errors = said
        return numbers

    def numbers(self, file):
        numbers = {}
        for event in self.values("--events", "test.Request", str(file)):
            numbers.setdefault(event["life"], []).append(event["number"])
        return {life: sorted(each) for life, each in numbers.items()}


def count(number):
    return list(range(number))
