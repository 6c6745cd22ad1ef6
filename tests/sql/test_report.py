"""The report's checks, on chunks whose every value is known."""

import re

from chunks import Chunk
from fixtures import BYTES, SECOND, SPAN, STACK, TEXT, SqlTest, of_process, with_pauses

MB = 2**20


def with_heap(chunk: Chunk, *after_mb: int) -> Chunk:
    chunk.event_type("jdk.GCHeapSummary", "gcId int", f"when {TEXT}", f"heapUsed {BYTES}")
    for number, mb in enumerate(after_mb):
        chunk.event("jdk.GCHeapSummary", number * SECOND, number, "Before GC", (mb + 50) * MB)
        chunk.event("jdk.GCHeapSummary", number * SECOND, number, "After GC", mb * MB)
    return chunk


def with_throttling(chunk: Chunk, *readings: tuple[int, int]) -> Chunk:
    chunk.event_type("jdk.ContainerCPUThrottling", "cpuElapsedSlices long", "cpuThrottledSlices long", f"cpuThrottledTime {SPAN}")
    for number, (periods, throttled) in enumerate(readings):
        chunk.event("jdk.ContainerCPUThrottling", number * 30 * SECOND, periods, throttled, throttled * SECOND // 20)
    return chunk


def with_parks(class_name: str) -> Chunk:
    chunk = Chunk().event_type("jdk.ThreadPark", f"duration {SPAN}", STACK, f"parkedClass {TEXT}")
    stack = chunk.stack("a/Shop sell", "java/util/concurrent/locks/LockSupport park")
    return chunk.event("jdk.ThreadPark", 0, 2 * SECOND, stack, "java.util.concurrent.locks." + class_name)


class Report(SqlTest):
    def report(self, chunk: Chunk, *options: str) -> str:
        return self.jfrc("report", *options, self.write("a.jfr", chunk))

    def findings(self, chunk: Chunk) -> list[str]:
        return re.findall(r"(?m)^\d+\. (.*)", self.report(chunk))

    def test_what_was_not_recorded_is_called_so(self) -> None:
        text = self.report(with_heap(Chunk(), 10, 90).sample(5, "a/A run"))
        self.assertEqual(text.count(": not recorded"), 8)
        self.assertIn("Growing heap: not recorded: too few events to tell", text)
        self.assertIn("Long pauses: not recorded: it takes jdk.GarbageCollection", text)
        self.assertIn("There is nothing to examine", self.report(Chunk()))

    def test_a_type_that_was_on_and_silent_was_checked_unless_the_selection_drops_it(self) -> None:
        chunk = with_pauses(Chunk(), 1, 1).event_type("jdk.DataLoss", f"amount {BYTES}")
        chunk.event_type("jdk.ActiveSetting", "id long", f"name {TEXT}", f"value {TEXT}")
        loss_id = self.id_of(chunk, "jdk.DataLoss")
        chunk.event("jdk.ActiveSetting", 0, loss_id, "enabled", "true")
        self.assertIn("Lost events: nothing found", self.report(chunk, "--from", "+0.5s"))
        text = self.report(chunk, "--events", "GarbageCollection")
        self.assertIn("Lost events: not recorded", text)
        self.assertIn("Only the selected events", text)

    def id_of(self, chunk: Chunk, name: str) -> int:
        probe = Chunk(types=dict(chunk.types), categories=dict(chunk.categories))
        for number in range(100):
            probe.event("jdk.ActiveSetting", 0, number, "", "")
        return int(self.rows(f"SELECT id FROM ActiveSetting WHERE eventType = '{name}'", self.write("probe.jfr", probe))[0][0])

    def test_findings_are_ranked_with_causes_first(self) -> None:
        chunk = with_throttling(with_heap(with_pauses(Chunk(), 300), *range(20, 330, 10)), (1000, 500), (1300, 530))
        chunk.event_type("jdk.DataLoss", f"amount {BYTES}").event("jdk.DataLoss", 0, 3 * MB).sample(400, "a/A main", "a/A spin")
        self.assertEqual(self.findings(chunk), [
            "[warning] Growing heap: what survives garbage collection rose from 20.0 MB to 320.0 MB",
            "[warning] CPU throttling: the container ran out of its quota in 10% of its periods",
            "[warning] Long pauses: garbage collection stopped the program for up to 300 ms",
            "[warning] Lost events: the recorder dropped 3.0 MB",
            "[warning] Hot method: a.A.spin() has 100% of the samples"])

    def test_what_only_looks_like_a_problem_is_none(self) -> None:
        for name, chunk in {"warming up": with_heap(Chunk(), 10, 100, 200, *[300] * 9),
                            "a sawtooth": with_heap(Chunk(), *[20, 100, 200, 300] * 5),
                            "throttled before the recording": with_throttling(Chunk(), (1000, 900), (1300, 900)),
                            "waiting for work": with_parks("AbstractQueuedSynchronizer$ConditionObject"),
                            "short pauses": with_pauses(Chunk(), 20, 40, 30)}.items():
            self.assertEqual(self.findings(chunk), [], name)

    def test_a_reentrant_lock_is_a_lock(self) -> None:
        self.assertEqual(self.findings(with_parks("ReentrantLock$NonfairSync")),
                         ["[warning] Contended lock: threads waited 2.0 s for a java.util.concurrent.locks.ReentrantLock in a.Shop.sell()"])

    def test_in_a_fleet_a_finding_names_its_process(self) -> None:
        for pid in range(1, 14):
            self.write(f"fleet/{pid}.jfr", with_pauses(of_process(pid, f"web{pid}"), *([pid * 200] if pid < 13 else [])))
        text = self.jfrc("report", "fleet")
        self.assertRegex(text, r"1\. \[warning\] Long pauses.* 2.4 s\n   In web12, pid 12, 12.jfr")
        self.assertIn("Long pauses: 12 findings, of which the first 10 are shown; not recorded in 1 of 13 processes", text)
