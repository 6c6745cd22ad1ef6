"""The process CPU that recording adds to a program that knows nothing of it."""

import statistics
from collections.abc import Callable

from driver import AGENT, RECORDERS, Bench, Run, added, report, require, starting

SETTINGS = ["default", "profile"]


def compare(bench: Bench, command: list[str], did_its_work: Callable[[Run], bool], class_path: str = "") -> None:
    """`command` is a main class and its arguments."""
    flags = {("plain", ""): [], ("loaded", ""): [AGENT]} | {
        (recorder, settings): starting(recorder, f"settings={settings},filename=a.jfr")
        for settings in SETTINGS for recorder in RECORDERS}
    samples: dict[tuple[str, str], list[float]] = {contender: [] for contender in flags}

    def measure(contender: tuple[str, str]) -> Run:
        run = bench.java(*flags[contender], "Marks", *command, class_path=class_path)
        require(did_its_work(run), f"the program did not do its work: {run.output}")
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
