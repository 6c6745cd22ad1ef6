"""A program that links the library, and asks for a profile in jfrc_start()."""

import os
import sys
from unittest import skipIf

from harness import JFRC
from profiles import IS_EMULATED, PROGRAMS, SURELY, ProfileTest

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

    @skipIf(IS_EMULATED or not (PROGRAMS / "profile_subject").exists(), "Python cannot load this build's library")
    def test_a_file_that_had_taken_number_2_before_the_load_gets_no_message(self):
        self.tool(sys.executable, "-c", """if True:
            import ctypes, os, sys
            os.close(2)
            assert os.open("data", os.O_RDWR | os.O_CREAT) == 2
            ctypes.CDLL(sys.argv[1]).jfrc_dump(None)""", os.path.dirname(JFRC) + "/libjfrcore.so")
        self.assertEqual(self.read("data"), b"")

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
