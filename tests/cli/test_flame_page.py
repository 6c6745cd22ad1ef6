"""The flame graph, with real clicks and keys in a browser."""

import json
import tempfile
from pathlib import Path

from browser import Browser
from chunks import Chunk
from harness import CommandTest
from scenes import Scene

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

    def test_bytes_and_times_get_a_fitting_unit(self) -> None:
        chunk = Chunk().event_type("Made", "stackTrace jdk.types.StackTrace*", "size long @DataAmount=BYTES", "took long @Timespan=TICKS")
        self.write("a.jfr", chunk.event("Made", 0, chunk.stack("a/App make"), 3 * 2**19, 12_340_000))
        for field, shown in ("size", "1.5 MB"), ("took", "12.34 ms"):
            self.jfrc("flame", "--event", "Made", "--weight", field, "-o", "page.html", "a.jfr")
            self.browser.open(self.folder / "page.html")
            self.assertEqual(self.text("about"), f"Made, {shown}")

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

    def test_a_difference_colours_what_changed_and_shows_either_side(self) -> None:
        hostile = "</script><img/src=x/onerror=window.hit=1>"
        self.write("<b>.jfr", Chunk().sample(400, "A same").sample(200, "A " + hostile).sample(400, "A gone"))
        self.jfrc("diff", "-o", "page.html", "<b>.jfr", self.write("after.jfr", Chunk().sample(410, "A same").sample(590, "A " + hostile)))
        self.browser.open(self.folder / "page.html")

        def hues() -> dict[str, str]:
            colours = self.browser.evaluate(f"{FRAMES}.map(f => [f.textContent, f.style.background.match(/\\d+/g).map(Number)])")
            return {name: "red" if r > b + 30 else "blue" if b > r + 30 else "grey" for name, (r, _, b) in colours}

        self.assertEqual(self.layout(), {"all": (0, 100), "A." + hostile: (0, 59), "A.same": (59, 41)})
        self.assertEqual(hues(), {"all": "grey", "A." + hostile: "red", "A.same": "grey"})
        self.browser.point(f"{FRAMES}.find(frame => frame.textContent === 'A.same')", clicks=False)
        self.assertEqual(self.text("detail"), "A.same: 40.00% before, 41.00% after, +1.00 points (noise)")
        self.browser.point("document.getElementById('swap')")
        self.assertEqual((self.layout()["A.gone"], hues()["A.gone"]), ((20, 40), "blue"))
        self.assertEqual((self.text("title"), self.text("about")), ("<b>.jfr to after.jfr", "ExecutionSample, 1,000 samples, before"))
        self.assertEqual(self.browser.evaluate("[document.querySelectorAll('img, b').length, window.hit]"), [0, None])

    def test_groups_and_pictures_keep_names_as_text(self) -> None:
        path = "</title><script>window.hit=1</script>"
        self.write("a.jfr", Scene().request(1, 0, 9, path=path).at(2, 5))
        for name, labels in ("page.html", FRAMES), ("page.svg", "[...document.querySelectorAll('text')]"):
            self.jfrc("flame", "--by", "Request.path", "-o", name, "a.jfr")
            self.browser.open(self.folder / name)
            self.assertIn(f"[{path}]", self.browser.evaluate(f"{labels}.map(label => label.textContent)"))
            self.assertEqual(self.browser.evaluate("window.hit"), None)
