"""The report's page in a browser."""

import struct
import tempfile
from pathlib import Path
from typing import Any

from browser import Browser
from chunks import Chunk
from fixtures import BYTES, SECOND, STACK, SqlTest, of_process, with_pauses
from test_report import with_heap

HOSTILE = "</iframe></script></title><img/src=x/onerror=alert(1)>&lt;@GRAPHS@$1"


def eventful(name: str) -> Chunk:
    chunk = with_heap(with_pauses(of_process(7, name), 5, 400, 20), *[30] * 21).sample(400, "a/App main", f"a/App {name}")
    chunk.event_type("jdk.CPULoad", "jvmUser float", "jvmSystem float", "machineTotal float")
    chunk.event_type("jdk.ObjectAllocationSample", "eventThread java.lang.Thread*", STACK, f"weight {BYTES}")
    chunk.types["java.lang.Thread"] = ["javaThreadId long"]
    for second in range(21):
        chunk.event("jdk.CPULoad", second * SECOND, struct.pack(">3f", second / 40, 0, 0.75))
        chunk.event("jdk.ObjectAllocationSample", second * SECOND, chunk.constant("java.lang.Thread", 1), chunk.stack("a/App make"), 2**20)
    return chunk


class Page(SqlTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.browser = Browser(Path(cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))))
        cls.addClassCleanup(cls.browser.close)

    def show(self, chunk: Chunk, width: int = 1200) -> None:
        self.jfrc("report", "-o", "report.html", self.write("a.jfr", chunk))
        self.browser.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=width < 600)
        self.browser.open(self.folder / "report.html")

    def tearDown(self) -> None:
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.seen("Page.javascriptDialogOpening"), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1, "the page needs nothing else")

    def each(self, selector: str, value: str = "element.textContent") -> list[Any]:
        return list(self.browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(element => {value})"))

    def test_findings_come_first_then_charts_and_flame_graphs(self) -> None:
        self.show(eventful("spin"))
        self.assertEqual(self.each("h2"), ["Findings", "What was checked", "Over time", "Flame graphs"])
        self.assertEqual([title.split(":")[0] for title in self.each(".finding.warning h3")], ["Long pauses", "Hot method"])
        self.assertIn("jfrc view gc", self.each(".advice code"))
        self.assertEqual(self.each("figure", "element.querySelectorAll('circle, rect').length"), [42, 42, 3, 20])
        heights = self.each("figure:nth-child(3) rect", "element.getBoundingClientRect().height")
        self.assertAlmostEqual(heights[1] / heights[2], 400 / 20, places=1)
        self.assertEqual(self.each("figure:nth-child(3) title"), ["22:13:20: 5 ms", "22:13:30: 400 ms", "22:13:40: 20 ms"])
        self.assertEqual(self.frames(), [["all", "a.App.main", "a.App.spin"], ["all", "a.App.make"]])

    def frames(self) -> list[list[str]]:
        return self.each("iframe", "[...element.contentDocument.querySelectorAll('.frame')].map(frame => frame.title.split(': ')[0])")

    def test_what_was_not_recorded_is_called_so(self) -> None:
        self.show(of_process(7))
        self.assertEqual(len(self.each("#coverage .unknown")), 8)
        self.assertEqual(len([text for text in self.each("p.absent") if text.endswith("was recorded.")]), 4 + 3)

    def test_on_a_phone_nothing_sticks_out(self) -> None:
        self.show(eventful("aVeryLongNameWithoutAnyPlaceToBreak" * 5), width=360)
        self.assertEqual(self.browser.evaluate("[innerWidth, document.documentElement.scrollWidth]"), [360, 360])
        self.assertEqual(set(self.each("svg, iframe, .finding", "element.getBoundingClientRect().width")), {328})
        self.assertEqual(self.each("iframe", "element.contentDocument.documentElement.scrollWidth <= element.clientWidth"), [True, True])
        lines = self.each("#coverage th", "(range = new Range(), range.selectNodeContents(element), range.getClientRects().length)")
        self.assertLessEqual(max(lines), 2, "a topic has two words, and none is broken")

    def test_names_stay_text(self) -> None:
        self.show(eventful(HOSTILE))
        self.assertEqual(self.each("img"), [])
        self.assertEqual(self.each("h1"), [f"{HOSTILE}, pid 7, a.jfr"])
        self.assertIn(HOSTILE, self.each("h3")[1])
        self.assertEqual(self.frames()[0][2], "a.App." + HOSTILE)
