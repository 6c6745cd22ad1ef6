"""The probes, as bpftrace sees them, and the counting of their clients."""

import re
from pathlib import Path

from harness import LIBRARY, AttachTest, Child, needs_bpftrace

HOT_CALLS, HAND_OVERS = 20_000, 10  # as in Workload.java
METHODS_SUM = "17255"
HIDDEN = "its loader hides java/jfrcore/Probes"

# Each key has the texts, cut at the lengths that the probe gives, and the numbers. bpftrace 0.17 has no arg6.
COUNT_ALL = """
usdt:*:jfrcore:method__entry { @entry[arg0, str(arg1, arg2), str(arg3, arg4), str(arg5)] = count(); }
usdt:*:jfrcore:method__return { @return[arg0, str(arg1, arg2), str(arg3, arg4), str(arg5)] = count(); }
usdt:*:jfrcore:object__alloc { @alloc[arg0, str(arg1, arg2), arg3] = count(); }
usdt:*:jfrcore:monitor__wait { @wait[arg0, arg1, str(arg2, arg3), arg4] = count(); }
""" + "".join(
    f"usdt:*:jfrcore:monitor__{probe} {{ @{probe}[arg0, arg1, str(arg2, arg3)] = count(); }}\n"
    for probe in ["waited", "notify", "notifyAll", "contended__enter", "contended__entered", "contended__exit"]
)


def counts(output: str, name: str, pattern: str) -> dict[str, int]:
    lines = re.findall(rf"^@{name}\[(.*)\]: (\d+)$", output, re.MULTILINE)
    return {key: int(count) for key, count in lines if re.search(pattern, key)}


def work(test: AttachTest, jvm: Child) -> None:
    test.assertEqual(jvm.ask("methods"), METHODS_SUM)
    for command in "late", "alloc", "monitors":
        test.assertEqual(jvm.ask(command), str(jvm.thread_id))


@needs_bpftrace
class Counts(AttachTest):
    def test_each_probe_fires_with_its_arguments_as_often_as_it_should(self) -> None:
        jvm = self.start_jvm()
        self.assertEqual(jvm.ask("methods"), METHODS_SUM)
        client = self.hold(jvm, "--filter", "Workload$Probed*", "*")
        tracer = self.trace(jvm, COUNT_ALL)
        work(self, jvm)
        self.assertRegex(self.jfrc("probes", jvm.pid), rf"return: 1, such as Workload\.main\n.*{HIDDEN}")
        client.interrupt()
        work(self, jvm)  # and none of this counts
        output = tracer.interrupt()

        self.check_methods(output, jvm.thread_id)
        self.check_allocations(output, jvm.thread_id)
        self.check_monitors(output, jvm.thread_id)
        self.finish(jvm, HIDDEN)

    def check_methods(self, output: str, thread: int) -> None:
        expected = {
            f"{thread}, Workload$Probed, fib, (I)I": 177,
            f"{thread}, Workload$Probed, hot, (JD)J": HOT_CALLS,
            f"{thread}, Workload$Probed, fail, (I)V": 5,
            f"{thread}, Workload$Probed, <init>, (Z)V": 2,
            f"{thread}, Workload$ProbedLate, <init>, ()V": 1,
            f"{thread}, Workload$ProbedLate, run, ()V": 1,
        }
        self.assertEqual(counts(output, "entry", ""), expected)
        self.assertEqual(counts(output, "return", ""), expected)

    def check_allocations(self, output: str, thread: int) -> None:
        self.assertEqual(counts(output, "alloc", r"Workload\$Item"), {
            f"{thread}, Workload$Item, 32": HOT_CALLS + 3,
            f"{thread}, [LWorkload$Item;, 32": 6,
            f"{thread}, [[LWorkload$Item;, 24": 1,
        })

    def check_monitors(self, output: str, thread: int) -> None:
        def of_lock(name: str) -> dict[str, int]:
            return counts(output, name, r"Workload\$Lock")

        (key,) = of_lock("notify")
        monitor = key.removeprefix(f"{thread}, ")
        self.assertRegex(monitor, r"^[1-9]\d*, Workload\$Lock$")
        self.assertEqual(of_lock("notify"), {key: HOT_CALLS})
        self.assertEqual(of_lock("notifyAll"), {key: 5, f"{thread}, 0, Workload$Lock": 1})
        self.assertEqual(of_lock("wait"), {key + ", 7": 3})
        self.assertEqual(of_lock("waited"), {key: 3})

        blocked = of_lock("contended__enter")
        self.assertEqual([*blocked.values()], [1] * 3 * HAND_OVERS)
        self.assertTrue(all(other.endswith(f", {monitor}") and other != key for other in blocked))
        self.assertEqual(of_lock("contended__entered"), blocked)
        # An exception's way out has no hook. On a busy machine, an owner may also unlock before it is awaited.
        exits = of_lock("contended__exit")
        self.assertEqual(exits.keys(), {key, f"0, {monitor}"})
        self.assertEqual(sum(exits.values()), 3 * HAND_OVERS)
        self.assertIn(exits[key], range(HAND_OVERS + 1, 2 * HAND_OVERS + 1))


@needs_bpftrace
class Examples(AttachTest):
    def test_the_scripts_show_probes_that_options_keep_on(self) -> None:
        options = "probes=alloc,probes=monitor,probes=method,probefilter=Workload$Probed"
        jvm = self.start_jvm(f"-agentpath:{LIBRARY}={options}")
        self.hold(jvm, "monitor-wait").interrupt()
        scripts = Path(__file__).parents[2] / "examples/bpftrace"
        tracers = [self.trace(jvm, (scripts / f"{name}.bt").read_text().partition("\n")[2])
                   for name in ("lock-waits", "allocations", "method-latency")]
        work(self, jvm)
        locks, allocations, methods = (tracer.interrupt() for tracer in tracers)

        histogram = locks.partition("@blocked_us[Workload$Lock]")[2].partition("\n\n")[0]
        self.assertEqual(sum(map(int, re.findall(r"(\d+) \|[@ ]", histogram))), 3 * HAND_OVERS)
        self.assertIn(f"@objects[Workload$Item]: {HOT_CALLS + 3}\n", allocations)
        self.assertIn(f"@bytes[Workload$Item]: {32 * (HOT_CALLS + 3)}\n", allocations)
        self.assertIn("@ns[Workload$Probed, fib]: count 177,", methods)
        self.finish(jvm)


class Everywhere(AttachTest):
    def test_the_jdks_own_classes_pass_the_verifier_and_run_with_all_probes(self) -> None:
        jvm = self.start_jvm("-Xverify:all", "-Xcheck:jni", f"-agentpath:{LIBRARY}=probes=all")
        work(self, jvm)
        self.assertEqual(jvm.ask("overflow"), "true")
        self.assertIn("Classes that lack probes: 1,", self.jfrc("probes", jvm.pid))
        self.finish(jvm, HIDDEN, "were deprecated")

    def test_no_event_class_is_initialised(self) -> None:
        jvm = self.start_jvm(f"-agentpath:{LIBRARY}=start")
        self.assertEqual(jvm.ask("unused"), "Workload$Unused")
        self.hold(jvm, "--filter", "Workload$Unused", "method-entry").interrupt()
        self.finish(jvm)


class Clients(AttachTest):
    def state(self, jvm: Child, *options: str) -> str:
        return re.sub(r"(Library|Running).*\n", "", self.jfrc("probes", jvm.pid, *options))

    def test_a_group_is_on_until_its_last_client_has_gone(self) -> None:
        jvm = self.start_jvm()
        first = self.hold(jvm, "--filter", "a.*", "method-entry", "monitor-wait")
        second = self.hold(jvm, "--filter", "b.B", "method-return")
        self.assertEqual(self.state(jvm), "Probes on: method monitor\nMethod probes in: a.*,b.B\nClients: 2\n")
        first.kill()
        self.await_that(lambda: self.state(jvm) == "Probes on: method\nMethod probes in: b.B\nClients: 1\n")
        second.interrupt()
        self.assertEqual(self.state(jvm), "Probes on: none\nClients: 0\n")

        self.state(jvm, "--monitor", "on")
        third = self.hold(jvm, "monitor-notify", "object-alloc")
        kept = "Probes on: monitor\nKept on without a client: monitor\nClients: 0\n"
        self.assertEqual(self.state(jvm, "--detach-all"), kept)
        self.assertEqual(third.wait(), 0)
        self.assertIn("has dropped this client", third.stderr.read())
        self.assertEqual(self.state(jvm, "--extended", "off"), "Probes on: none\nClients: 0\n")

        last = self.hold(jvm, "--filter", "c.C", "method-entry")
        self.finish(jvm)
        self.assertEqual(last.wait(), 0)
