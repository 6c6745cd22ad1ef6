"""A program that links the library, and asks for a profile in jfrc_start()."""

from profiles import PROGRAMS, SURELY, ProfileTest

LINKED = str(PROGRAMS / "profile_linked")


class Linked(ProfileTest):
    def test_events_and_samples_are_in_one_file(self):
        self.tool(LINKED, "a.jfr", "1000000", "5000000")
        self.assertEqual(self.errors, "")
        self.jfrc("verify", "a.jfr")
        stacks = self.stacks("--event", "cpu", "a.jfr")
        self.assertGreater(stacks.count(".main;", ".in_job"), 40 * SURELY)
        self.assertGreater(stacks.count(".after_job"), 40 * SURELY)
        during = self.stacks("--during", "test.Job", "a.jfr")
        self.assertEqual((during.count(".in_job"), during.count(".after_job")), (stacks.count(".in_job"), 0))
        self.assertGreater(self.stacks("--event", "wall", "a.jfr").count(".main;"), 10)

    def test_an_interval_out_of_range_is_refused(self):
        self.tool(LINKED, "a.jfr", "99999", "0", status=1)
        self.assertIn("the CPU interval must be from 100us to 1h", self.errors)
        self.tool(LINKED, "a.jfr", "0", "999999", status=1)
        self.assertIn("the wall-clock interval must be from 1ms to 1h", self.errors)
        self.assertEqual(self.files(), [])

    def test_without_an_interval_there_is_no_trace_of_a_profile(self):
        self.tool(LINKED, "a.jfr", "0", "0")
        self.assertEqual(len(self.values("a.jfr")), 1)
        self.assertNotIn("ExecutionSample", self.jfrc("metadata", "a.jfr"))
