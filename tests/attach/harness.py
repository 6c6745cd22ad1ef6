"""Starts JVMs, clients and tracers, and ends them by their ids. Nothing else is attached to or signalled."""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

JFRC, LIBRARY, CLASSES = os.environ["JFRC"], os.environ["LIBRARY"], os.environ["CLASSES"]
JAVA = os.environ["JAVA"].split()
LIBJVM = Path(os.environ["JFR"]).parents[1] / "lib/server/libjvm.so"
OWN_NAMESPACES = "unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"
IS_EMULATED = "QEMU_LD_PREFIX" in os.environ
PATIENCE_SECONDS = 1200 if IS_EMULATED else 120


def can(*command: str) -> bool:
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


def needs_bpftrace(test: Any) -> Any:
    if IS_EMULATED:
        return unittest.skip("the kernel's uprobes do not see emulated code")(test)
    is_possible = os.geteuid() == 0 and Path("/sys/bus/event_source/devices/uprobe").exists()
    return unittest.skipUnless(is_possible and shutil.which("bpftrace"), "needs root, uprobes and bpftrace")(test)


class Child(subprocess.Popen):
    def ask(self, line: str) -> str:
        self.stdin.write(line + "\n")
        self.stdin.flush()
        return self.stdout.readline().strip()

    def read_until(self, start: str) -> str:
        text = ""
        for line in self.stdout:
            text += line
            if line.startswith(start):
                return text
        raise AssertionError(f"{self.args} ended without '{start}': {text}{self.stderr.read()}")

    def interrupt(self) -> str:
        self.send_signal(signal.SIGINT)
        # bpftrace 0.17 notices only a signal that cuts its epoll_wait() short. Later, a second would kill it.
        while self.args[0] == "bpftrace" and not select.select([self.stdout], [], [], 5)[0]:
            if "poll" in Path(f"/proc/{self.pid}/wchan").read_text():
                self.send_signal(signal.SIGINT)
        output = self.stdout.read()
        assert self.wait() == 0, self.stderr.read()
        return output


class AttachTest(unittest.TestCase):
    errors: str  # what the last command wrote to standard error

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def start(self, *command: str, **options: Any) -> Child:
        pipe = subprocess.PIPE
        child = Child(command, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True, **options)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def start_jvm(self, *flags: str, prefix: tuple[str, ...] = (), classes: str = CLASSES, **options: Any) -> Child:
        jvm = self.start(*prefix, *JAVA, *flags, "-cp", classes, "Workload", **options)
        jvm.thread_id = int(jvm.ask("ready"))
        return jvm

    def finish(self, jvm: Child, *expected: str) -> None:
        """The JVM still works and ends well, and has printed only lines with the `expected` texts."""
        self.assertEqual(jvm.ask("ready"), str(jvm.thread_id))
        output, errors = jvm.communicate(timeout=PATIENCE_SECONDS)
        expected += ("loaded dynamically", "-XX:+EnableDynamicAgentLoading", "Dynamic loading of agents")
        others = [line for line in errors.splitlines() if not any(text in line for text in expected)]
        self.assertEqual((jvm.returncode, output, others), (0, "", []))

    def tool(self, *command: Any, status: int = 0, **options: Any) -> str:
        done = subprocess.run([*map(str, command)], cwd=self.folder, capture_output=True, text=True,
                              timeout=PATIENCE_SECONDS, **options)
        self.errors = done.stderr
        self.assertEqual(done.returncode, status, f"{command}: {done.stderr}")
        return done.stdout

    def jfrc(self, *arguments: Any, status: int = 0) -> str:
        return self.tool(JFRC, *arguments, status=status)

    def refused(self, message: str, *arguments: Any, status: int = 1) -> None:
        self.assertEqual(self.jfrc(*arguments, status=status), "")
        self.assertIn(message, self.errors)

    def hold(self, jvm: Child, *arguments: str) -> Child:
        client = self.start(JFRC, "probes", str(jvm.pid), *arguments)
        client.read_until("Library:")
        return client

    def trace(self, jvm: Child, program: str) -> Child:
        """bpftrace prints nothing of a program's own before all its probes are in place."""
        tracer = self.start("bpftrace", "-B", "line", "-p", str(jvm.pid), "-e", 'BEGIN { printf("ready\\n"); }\n' + program)
        tracer.read_until("ready")
        return tracer

    def ticks_in(self, file: str) -> int:
        """By the JDK's own reader."""
        summary = self.tool(os.environ["JFR"], "-J-XX:TieredStopAtLevel=1", "summary", file)
        return next(int(line.split()[1]) for line in summary.splitlines() if "test.Tick" in line)

    def await_that(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
