"""Real programs with one problem each."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from fixtures import HERE, SqlTest, jdk

FIRST = {"pauses": r"\[warning\] Long pauses", "leak": r"\[warning\] Growing heap",
         "lock": r"\[warning\] Contended lock: .* Planted\$Ledger in Planted\$Ledger.book",
         "hot": r"\[\w+\] Hot method: Planted.checksum", "io": r"\[warning\] Slow I/O: reads from (localhost|127.0.0.1)",
         "exceptions": r"\[warning\] Exception storm"}


class Planted(SqlTest):
    def record(self, problem: str) -> None:
        subprocess.run([jdk(17) / "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", "-Xmn8m", "Planted", problem,
                        f"{problem}.jfr"], cwd=self.folder, check=True, timeout=300)

    def test_each_problem_is_the_first_finding_and_health_gets_no_warning(self) -> None:
        self.tool(str(jdk(17) / "javac"), "-J-XX:TieredStopAtLevel=1", "-d", ".", str(HERE / "Planted.java"))
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(self.record, [*FIRST, "healthy"]))
        for problem, title in FIRST.items():
            self.assertRegex(self.jfrc("report", f"{problem}.jfr"), re.compile(rf"^1\. {title}", re.MULTILINE))
        healthy = self.jfrc("report", "healthy.jfr")
        self.assertNotIn("[warning]", healthy)
        self.assertIn("Contended locks: nothing found", healthy)
