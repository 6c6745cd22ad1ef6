"""Real programs that know nothing of recording, and the process CPU that it adds to them."""

import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from driver import AGENT, QUICK, RECORDERS, Bench, Run, added, report, require, starting

SETTINGS = ["default", "profile"]


@dataclass
class Program:
    command: list[str]  # a main class and its arguments
    did_its_work: Callable[[Run], bool]
    class_path: str = ""

    def run(self, bench: Bench, flags: list[str]) -> Run:
        run = bench.java(*flags, "Marks", *self.command, class_path=self.class_path)
        require(self.did_its_work(run), f"the program did not do its work: {run.output}")
        return run


def javac(size: int) -> Program:
    classes = 20 * size

    def compiled_all(_: Run) -> bool:
        count = len(list(Path("out").iterdir()))
        shutil.rmtree("out")
        return count == classes

    for i in range(classes):
        Path(f"C{i}.java").write_text(
            f"class C{i} {{ java.util.List<C{(i + 1) % classes}> next; Object f() {{ return next.stream()"
            f'.map(c -> c.f() + "{i}").collect(java.util.stream.Collectors.toList()); }} }}')
    return Program(["com.sun.tools.javac.Main", "-d", "out", *(f"C{i}.java" for i in range(classes))], compiled_all)


def h2(size: int) -> Program:
    rows = 4000 * size

    def summed_all(run: Run) -> bool:
        Path("db.mv.db").unlink()
        return f"total {rows * (rows + 1) // 2}" in run.output

    Path("script.sql").write_text(
        "CREATE TABLE t(id INT PRIMARY KEY, name VARCHAR(40));"
        f"INSERT INTO t SELECT x, 'name ' || x FROM SYSTEM_RANGE(1, {rows}); CREATE INDEX by_name ON t(name);"
        "SELECT 'total ' || SUM(b.id) FROM t a JOIN t b ON a.name = b.name;")
    return Program(["org.h2.tools.RunScript", "-url", "jdbc:h2:./db", "-script", "script.sql", "-showResults"],
                   summed_all, "/usr/share/java/h2.jar")


def clojure(size: int) -> Program:
    """It compiles functions, and builds persistent maps."""
    functions, numbers = 12 * size, 10_000
    text = f"""
        (println "total" (reduce + (for [i (range {functions})]
          (let [f (eval `(fn [x#] (str (mod (+ x# ~i) 997))))]
            (reduce + (vals (frequencies (map f (range {numbers})))))))))"""
    return Program(["clojure.main", "-e", text], lambda run: run.values.get("total") == functions * numbers,
                   "/usr/share/java/clojure.jar")


def compare_cost(make: Callable[[int], Program]) -> None:
    bench = Bench(rounds=3)
    program = make(1 if QUICK else 8)
    flags = {("plain", ""): [], ("loaded", ""): [AGENT]} | {
        (recorder, settings): starting(recorder, f"settings={settings},filename=a.jfr")
        for settings in SETTINGS for recorder in RECORDERS}
    samples: dict[tuple[str, str], list[float]] = {contender: [] for contender in flags}

    def measure(contender: tuple[str, str]) -> Run:
        run = program.run(bench, flags[contender])
        if contender[1]:
            samples[contender].append(bench.take_counts("a.jfr").get("jdk.ExecutionSample", 0))
        return run

    runs = bench.by_turns(flags, measure)
    whole = {contender: [run.cpu_ms for run in each] for contender, each in runs.items()}
    from_main = {contender: [run.cpu_ms - run.marks[0].cpu_ms for run in each] for contender, each in runs.items()}
    report("CPU, loaded but not recording", "ms", {"jfrcore": whole["loaded", ""], "plain": whole["plain", ""]})
    for settings in SETTINGS:
        for part, cpu in (("", whole), (" from main()", from_main)):
            report(f"{settings}: CPU added{part}", "ms",
                   {recorder: added(cpu[recorder, settings], cpu["plain", ""]) for recorder in RECORDERS})
        report(f"{settings}: jdk.ExecutionSample", "", {recorder: samples[recorder, settings] for recorder in RECORDERS})
    for settings in SETTINGS:
        ours, theirs = (statistics.median(samples[recorder, settings]) for recorder in RECORDERS)
        require(ours >= theirs / 2 > 0, f"with {settings}, too few samples were taken for a fair comparison")
