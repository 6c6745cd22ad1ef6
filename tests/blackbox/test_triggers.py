"""Windows that are saved for a slow event."""

import os
from datetime import datetime

from services import JAVAS, MIB, ServiceTest, count


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


class Triggers(ServiceTest):
    def windows(self):
        return [life for life in self.lives() if life["content"] == "window"]

    def expect_one_window(self, service, before, window_seconds):
        """`before` requests came first, and then the slow one."""
        (window,) = self.windows()
        cause = window["trigger"]
        self.assertEqual((window["state"], cause["type"], window["missing"]), ("triggered", "test.Request", None))
        self.assertGreaterEqual(cause["nanoseconds"], 300e6)
        self.assertIn(window["file"], service.said())
        self.assertRegex(self.jfrc("boxes", self.box), r"triggered \(test.Request, [0-9.]+ m?s\)")
        self.jfrc("recover", window["file"], "-o", "window.jfr")
        self.jfrc("verify", "window.jfr")
        saved = self.numbers("window.jfr")[0]
        self.assertEqual(saved, list(range(saved[0], saved[-1] + 1)))
        self.assertTrue(0 < saved[0] < before <= saved[-1], saved)

        self.jfrc("recover", self.box, "-o", "all.jfr")
        ends = {event["number"]: event["endMicros"] / 1e6 for event in self.values("--events", "test.Request", "all.jfr")}
        since = seconds(cause["end"]) - cause["nanoseconds"] / 1e9 - window_seconds
        self.assertLess(ends[saved[0] - 1], since + 0.001)
        self.assertGreater(ends[saved[0] + 1], since - 0.001)

    def plant(self, service):
        service.tell("work 500 1", "work 1 300", "work 50 1")
        self.eventually(lambda: "is saved in" in service.said())
        service.tell("work 50 1").kill()
        self.expect_one_window(service, 500, 0.3)

    def test_c(self):
        for mode in "disk=true", "disk=false":
            self.box = mode
            self.plant(self.c(0, "trigger=test.Other:1ms, test.Request:299ms", "triggerwindow=300", mode))

    def test_java(self):
        self.plant(self.jvm(0, "start,trigger=Other:1ms,trigger=Request:299ms,triggerwindow=300ms"))

    def test_the_vms_events_and_an_exit_right_after(self):
        cases = [(JAVAS[0], "vmevents=own"), (JAVAS[-1], "disk=false,filename=a.jfr")]
        if os.environ.get("JFRC_TEST_ROUNDS"):
            cases = [(program, f"vmevents={source},disk={disk}") for program in JAVAS for source in ("own", "hotspot")
                     for disk in ("true", "false")]
        for number, (program, options) in enumerate(cases):
            with self.subTest(program=program, options=options):
                self.box = f"box{number}"
                self.jvm(0, f"start,trigger=jdk.ThreadSleep:100ms,{options}", program=program).tell("work 5 0", "sleep 1 120").end()
                (window,) = self.windows()
                self.assertEqual(window["trigger"]["type"], "jdk.ThreadSleep")
                self.assertEqual(len(self.values("--events", "jdk.ThreadSleep", window["file"])), 1)
                self.assertEqual(self.numbers(window["file"]), {0: count(5)})

    def test_an_exit_right_after_and_the_rate_limit(self):
        service = self.c(0, "trigger=test.Request:5ms,test.Wrong:1s").tell("work 60 6").end()
        (window,) = self.windows()
        self.assertEqual(self.numbers(window["file"])[0][0], 0)
        self.assertIn("no event type with a duration is called test.Wrong", service.said())
        self.jfrc("recover", "box", "-o", "each/")
        self.assertEqual([file.name.split(".")[-2] for file in self.folder.glob("each/*")], ["trigger-1"])

    def test_windows_stay_within_the_bound_and_spare_the_crashes(self):
        size = f"blackboxsize={22 * MIB}"
        self.c(0, size).tell("flood 1000").kill()
        for life in range(1, 9):
            service = self.c(life, size, "trigger=test.Request:299ms").tell("flood 1000", "work 1 300")
            self.await_packing()
            service.end()
        windows = self.windows()
        self.assertIn(len(windows), range(2, 8))
        self.assertIn("its oldest events are left out", windows[-1]["missing"])
        self.assertEqual(self.numbers(windows[-1]["file"])[8][-1], 1000)
        self.assertLessEqual(self.used_bytes(), 4 * MIB)
        self.assertEqual(self.recover("box"), {0: count(1000)})

    def test_wrong_triggers_are_refused(self):
        for triggers, complaint in (("test.Request", "needs an event type and a time"), (":1s", "needs an event"),
                                    ("a:1", "needs an event"), ("a" * 256 + ":1s", "needs an event"),
                                    (",".join(17 * ["a:1s"]), "at most 16")):
            self.assertIn(complaint, self.c(0, f"trigger={triggers}").end(status=1).said())
        self.tool(os.environ["SERVICE"], "0", "trigger=a:1s", status=1)
        self.assertIn("triggers need a black box", self.errors)
