"""What the tests of the commands on DuckDB share."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

from chunks import Chunk
from harness import JFRC, CommandTest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SECOND = 10**9
TEXT = "java.lang.String"
SPAN = "long @Timespan=TICKS"
BYTES = "long @DataAmount=BYTES"
STACK = "stackTrace jdk.types.StackTrace*"


def jdk(feature: int) -> Path:
    if not (home := os.environ.get(f"JDK_{feature}")):
        raise unittest.SkipTest(f"JDK {feature} is not installed (see scripts/install-jdks)")
    return Path(home, "bin")


def of_process(pid: int, host: str | None = None) -> Chunk:
    chunk = Chunk().event_type("jdk.JVMInformation", "jvmStartTime long @Timestamp=MILLISECONDS_SINCE_EPOCH", "pid long")
    chunk.event("jdk.JVMInformation", 0, 1_600_000_000_000, pid)
    if host:
        chunk.event_type("jdk.InitialEnvironmentVariable", f"key {TEXT}", f"value {TEXT}")
        chunk.event("jdk.InitialEnvironmentVariable", 0, "HOSTNAME", host)
    return chunk


def with_pauses(chunk: Chunk, *pauses_ms: int) -> Chunk:
    """One collection every ten seconds."""
    chunk.event_type("jdk.GarbageCollection", "gcId int", f"name {TEXT}", f"cause {TEXT}", f"sumOfPauses {SPAN}",
                     f"longestPause {SPAN}")
    for number, ms in enumerate(pauses_ms):
        chunk.event("jdk.GarbageCollection", number * 10 * SECOND, number, "G1New", "Full", ms * 10**6, ms * 10**6)
    return chunk


def record_everything(folder: Path, feature: int) -> Path:
    """With a bare environment and an agent. Only a recording that starts with the JVM sees deprecated calls."""
    tools = jdk(feature)
    if not (folder / "agent.jar").exists():
        (folder / "manifest").write_text("Premain-Class: Everything\n")
        subprocess.run([jdk(17) / "javac", "-J-XX:TieredStopAtLevel=1", "-d", folder / "classes", HERE / "Everything.java"], check=True)
        subprocess.run([jdk(17) / "jar", "cfm", "agent.jar", "manifest", "-C", "classes", "."], cwd=folder, check=True)
    subprocess.run([tools / "java", "-XX:+UseG1GC", "-Xmx64m", "-XX:NativeMemoryTracking=summary", "-javaagent:agent.jar",
                    "-XX:StartFlightRecording", "Everything", f"jdk{feature}.jfr"],
                   cwd=folder, env={"HOSTNAME": f"host{feature}"}, check=True, capture_output=True, timeout=300)
    return folder / f"jdk{feature}.jfr"


class SqlTest(CommandTest):
    @classmethod
    def setUpClass(cls) -> None:
        library = ROOT / "build-duckdb/lib/libduckdb.so"
        if "JFRC_DUCKDB" not in os.environ and not Path(JFRC).with_name(library.name).exists():
            if not library.exists():
                raise unittest.SkipTest("DuckDB is not installed (see scripts/install-duckdb)")
            os.environ["JFRC_DUCKDB"] = str(library)

    def rows(self, query: str, *arguments: str, given: bytes = b"", status: int = 0) -> list[list[Any]]:
        text = self.jfrc("sql", "--json", query, *arguments, given=given, status=status)
        return [list(row.values()) for row in json.loads(text)]
