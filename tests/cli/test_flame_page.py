"""The flame graph, with real clicks and keys in a browser."""

import json
import tempfile
from pathlib import Path

from browser import Browser
from chunks import Chunk
from harness import CommandTest

FRAMES = "[...document.querySelectorAll('.frame')]"
WHOLE = {"all": (0, 100), "a.App.main": (0, 100), "a.App.parse": (0, 60), "a.Lexer$1.next": (0, 20),
         "a.App.write": (60, 30), "a.Z.parseAgain": (20, 10)}


class FlamePage(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(Path(cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))))
        cls.addClassCleanup(cls.browser.close)

    def show(self, chunk: Chunk, name: str = "app.jfr") -> None:
        self.jfrc("flame", "-o", "page.html", self.write(name, chunk))
        self.browser.open(self.folder / "page.html")

    def show_application(self) -> None:
        main, parse = "a/App main", "a/App parse"
        self.show(Chunk().sample(3, main, "a/App write").sample(3, main, parse).sample(1, main)
                  .sample(2, main, parse, "a/Lexer$1 next").sample(1, main, parse, "a/Z parseAgain"))

    def tearDown(self) -> None:
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1, "the page needs nothing else")

    def layout(self) -> dict[str, tuple[int, int]]:
        """Each frame's left edge and width as drawn, in percent."""
        boxes = self.browser.evaluate(f"""{FRAMES}.map(frame => [frame.textContent,
            ...[frame.offsetLeft, frame.offsetWidth].map(px => Math.round(100 * px / frame.parentNode.offsetWidth))])""")
        return {name: (left, width) for name, left, width in boxes}

    def text(self, element_id: str) -> str:
        return str(self.browser.evaluate(f"document.getElementById('{element_id}').textContent"))

    def click_frame(self, name: str) -> None:
        self.browser.point(f"{FRAMES}.find(frame => frame.textContent === {json.dumps(name)})")

    def test_widths_follow_the_samples_and_a_click_zooms(self) -> None:
        self.show_application()
        self.assertEqual(self.layout(), WHOLE)
        self.assertEqual(self.text("about"), "ExecutionSample, 10 samples")
        self.click_frame("a.App.parse")
        self.assertEqual(self.text("detail"), "a.App.parse: 6 samples (60.00%), self 30.00%")
        self.assertEqual(self.layout(), {"all": (0, 100), "a.App.main": (0, 100), "a.App.parse": (0, 100),
                                         "a.Lexer$1.next": (0, 33), "a.Z.parseAgain": (33, 17)})
        self.browser.point("document.getElementById('reset')")
        self.assertEqual(self.layout(), WHOLE)

    def test_search_marks_frames_and_counts_each_sample_once(self) -> None:
        self.show_application()
        for text, names, share in [("PARSE", {"a.App.parse", "a.Z.parseAgain"}, 60), ("r$1", {"a.Lexer$1.next"}, 20),
                                   ("write|next", {"a.App.write", "a.Lexer$1.next"}, 50), ("(", set(), 0)]:
            self.browser.press("/", *text)
            marked = self.browser.evaluate(f"{FRAMES}.filter(f => f.matches('.match')).map(f => f.textContent)")
            self.assertEqual((set(marked), self.text("matched")), (names, f"Matched {share}.00%"))
            self.browser.press("Escape")
            self.assertEqual(self.text("matched"), "")
            self.click_frame("all")

    def test_names_stay_text(self) -> None:
        name = "<!--<script></script><img/src=x/onerror=window.hit=1>@PROFILE@\"'&amp"
        self.show(Chunk().sample(1, "A " + name), "<b>&amp;.jfr")
        self.assertEqual(set(self.layout()), {"all", "A." + name})
        self.assertEqual(self.text("title"), "<b>&amp;.jfr")
        self.assertEqual(self.browser.evaluate("[document.querySelectorAll('img, b').length, window.hit]"), [0, None])

    def test_a_deep_graph_opens_at_its_root_and_an_empty_one_opens(self) -> None:
        self.show(Chunk().sample(1, *["A recurse"] * 2048))
        self.assertEqual(self.browser.evaluate(f"{FRAMES}.length"), 2049)
        self.browser.point(f"{FRAMES}[0]", clicks=False)
        self.assertEqual(self.text("detail"), "all: 1 sample (100.00%), self 0.00%")
        self.show(Chunk())
        self.assertEqual(self.text("about"), "ExecutionSample, 0 samples")
