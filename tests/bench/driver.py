"""What the benchmarks share. Each is called as `run [JAVA_HOME [ROUNDS]]`.

A machine's speed drifts, so the contenders take turns, and a figure is a median with its least and greatest.
"""

import contextlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
AGENT = f"-agentpath:{HERE.parent.parent}/build/libjfrcore.so"
JFRC = HERE.parent.parent / "build/jfrc"
RECORDERS = {"jfrcore": [AGENT], "HotSpot": []}  # the flags for a program that records through jdk.jfr
QUICK = bool(os.environ.get("BENCH_QUICK"))

Key = TypeVar("Key")
Result = TypeVar("Result")


@dataclass
class Usage:
    """Of a whole process, from its start."""

    wall_ms: float
    cpu_ms: float
    resident_mb: float
    private_mb: float  # without the pages of files, which processes share
    recorder_ms: float  # the CPU time of both recorders' threads, and of the one that runs their safepoints


@dataclass
class Run:
    marks: list[Usage] = field(default_factory=list)  # at each Marks.mark()
    values: dict[str, float] = field(default_factory=dict)  # from lines like "name 1.5"
    output: str = ""
    cpu_ms: float = 0


def feature_of(home: Path) -> int:
    banner = subprocess.run([home / "bin/java", "-version"], capture_output=True, text=True, check=True).stderr
    return int(re.findall(r'version "(\d+)', banner)[0])


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {complaint}")


def recorder_ms(pid: int) -> float:
    total_ns = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):  # it has ended
            if (task / "comm").read_text().startswith(("JFR ", "jfrcore-", "VM Thread")):
                total_ns += int((task / "schedstat").read_text().split()[0])
    return total_ns / 1e6


def usage_of(pid: int, start: float) -> Usage:
    cpu_clock = ~pid << 3 | 2  # what clock_getcpuclockid() gives on Linux
    resident_mb, file_mb = (int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6
                            for pages in Path(f"/proc/{pid}/statm").read_text().split()[1:3])
    return Usage((time.monotonic() - start) * 1e3, time.clock_gettime(cpu_clock) * 1e3, resident_mb,
                 resident_mb - file_mb, recorder_ms(pid))


def starting(recorder: str, options: str) -> list[str]:
    """The flags that start a recording with the VM."""
    if recorder == "jfrcore":
        return [f"{AGENT}=start,{options}"]
    return [f"-XX:StartFlightRecording={options}"]


class Bench:
    """Compiles the Java files beside the script, or in `sources`, and works in a scratch directory."""

    def __init__(self, rounds: int, sources: Path | None = None) -> None:
        home = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("JAVA_HOME")
        self.bin = Path(home, "bin").resolve() if home else Path(shutil.which("javac") or "javac").resolve().parent
        self.rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 1 if QUICK else rounds
        self.folder = sources or Path(sys.argv[0]).resolve().parent
        self._scratch = tempfile.TemporaryDirectory()
        os.chdir(self._scratch.name)
        subprocess.run([self.bin / "javac", "-d", "classes", HERE / "Marks.java", *self.folder.glob("*.java")],
                       check=True)

    def java(self, *arguments: object, class_path: str = "") -> Run:
        command = [self.bin / "java", f"-Djava.io.tmpdir={os.getcwd()}", "-cp",
                   f"classes:{class_path}".rstrip(":"), *map(str, arguments)]
        run, start = Run(), time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                   text=True, bufsize=1)
        assert process.stdin and process.stdout
        for line in process.stdout:
            if line.endswith("mark\n"):  # the program may be in the middle of a line
                run.marks.append(usage_of(process.pid, start))
                process.stdin.write("\n")
            else:
                run.output += line
        _, process.returncode, usage = os.wait4(process.pid, 0)
        # jfrcore says so if it stands aside, and then HotSpot would be measured against itself.
        require(process.returncode == 0 and "[jfrcore]" not in run.output, f"{arguments}\n{run.output}")
        run.values = {name: float(value) for name, value in re.findall(r"(?m)^(\S+) (\d[\d.E]*)$", run.output)}
        run.cpu_ms = (usage.ru_utime + usage.ru_stime) * 1e3
        return run

    def take_counts(self, file: str) -> dict[str, int]:
        """The events of each type, and "Chunks", by the JDK's tool. Deletes the file."""
        summary = subprocess.run([self.bin / "jfr", "summary", file], stdout=subprocess.PIPE, text=True, check=True)
        os.remove(file)
        return {name: int(count) for name, count in re.findall(r"(?m)^ ([\w.$]+):? +(\d+)\b", summary.stdout)}

    def by_turns(self, contenders: Iterable[Key], measure: Callable[[Key], Result]) -> dict[Key, list[Result]]:
        """Every other round goes backwards, so that a steady drift favours nobody."""
        results: dict[Key, list[Result]] = {contender: [] for contender in contenders}
        for number in range(self.rounds):
            for contender in list(results)[::-1 if number % 2 else 1]:
                results[contender].append(measure(contender))
        return results


def added(samples: list[float], base: list[float]) -> list[float]:
    """Round by round."""
    return [sample - without for sample, without in zip(samples, base, strict=True)]


def report(label: str, unit: str, samples: dict[str, list[float]]) -> None:
    """One line. With several columns, it ends with the ratio of the first's median to the last's."""
    def number(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    medians = [statistics.median(values) for values in samples.values()]
    columns = [f"{name} {number(median)}{unit and ' '}{unit} ({number(min(values))} to {number(max(values))})".ljust(42)
               for (name, values), median in zip(samples.items(), medians)]
    ratio = f"ratio {medians[0] / medians[-1]:#.3g}" if len(medians) > 1 and medians[-1] > 0 else ""
    print(f"{label:34} {' '.join(columns)} {ratio}".rstrip(), flush=True)
