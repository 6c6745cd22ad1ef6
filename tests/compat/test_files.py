"""The files that a release wrote open whole, and say what they said to that release."""

from expected import CompatTest


class Files(CompatTest):
    def test_the_recording(self) -> None:
        events = self.judged("recording.jfr")
        self.assert_mixed(events)
        self.assert_events(events, self.stored("recording"))

    def test_the_archive(self) -> None:
        self.assert_events(self.events("archive.jfr.zst"), self.stored("recording"))
        self.jfrc("unpack", "archive.jfr.zst", "-o", "unpacked.jfr")
        self.assertTrue(self.read("unpacked.jfr") == self.read("recording.jfr"))

    def test_the_black_box_of_a_c_program(self) -> None:
        self.jfrc("recover", "c/box", "--repository", self.repository("c"), "-o", "out.jfr")
        self.assertIn("left 20 events in its black box", self.errors)
        events = self.judged("out.jfr")
        self.assert_writer(events)
        self.assert_events(events, self.stored("c"))

    def test_the_black_box_of_a_jvm(self) -> None:
        self.jfrc("recover", "jvm/box", "--repository", self.repository("jvm"), "-o", "out.jfr")
        self.assertIn("left 30 events in its black box", self.errors)
        events = self.judged("out.jfr")
        self.assert_mixed(events)
        self.assert_events(events, self.stored("jvm"))
