"""Frames have the names of the code that ran, and events that go nowhere are spoken of."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

JFRC, HOST, STATIC_HOST = os.environ["JFRC"], os.environ["HOST"], os.environ["STATIC_HOST"]


class Plugins(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(os.environ["FIRST_PLUGIN"], self.folder / "plugin.so")
        shutil.copy(os.environ["SECOND_PLUGIN"], self.folder / "next.so")

    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120, check=True)

    def record(self, *command):
        return self.tool(JFRC, "record", "-o", "all.jfr", "--", *command).stderr

    def names(self, steps):
        self.assertEqual(self.tool(HOST, *steps.split()).stderr, "")
        lines = self.tool(JFRC, "print", "--jsonl", "a.jfr").stdout.splitlines()
        return [json.loads(line)["values"]["stackTrace"]["frames"][0]["method"]["name"] for line in lines]

    def test_names_outlast_a_change_of_folder(self):
        self.assertEqual(self.names("load start chdir work"), ["first_function"])

    def test_names_outlast_the_library(self):
        self.assertEqual(self.names("start load work unload"), ["first_function"])

    def test_a_replaced_library_gives_offsets(self):
        self.assertRegex(self.names("load start deploy work")[0], "^0x")

    def test_a_successor_at_the_same_address_has_its_own_names(self):
        self.assertEqual(self.names("start load work rotate unload deploy load work"), ["first_function", "other_function"])

    def test_a_successor_does_not_lend_its_names(self):
        earlier, later = self.names("start load work unload deploy load work")
        self.assertRegex(earlier, "^(0x|first_function)")
        self.assertEqual(later, "other_function")

    def test_a_cxx_function_has_one_parameter_list(self):
        self.tool(HOST, "start", "cxx")
        self.assertRegex(self.tool(JFRC, "print", "a.jfr").stdout, r"\.db::Table::scan\(int\) const\s")

    def test_an_allocator_may_be_locked_across_a_fork(self):
        self.assertEqual(self.tool(os.environ["ALLOCATOR_HOST"], "daemon").stderr, "")  # waits for the daemon too
        self.tool(JFRC, "verify", "a.jfr")
        self.tool(JFRC, "record", "-o", "b.jfr", os.environ["ALLOCATOR_HOST"], "fork")

    def test_a_thread_ends_on_the_stack_of_one_that_committed_in_its_last_free(self):
        self.tool(os.environ["ALLOCATOR_HOST"], "free")
        self.tool(JFRC, "verify", "a.jfr")

    def test_a_handler_may_call_exit_while_the_library_calls_atexit(self):
        self.tool(os.environ["ALLOCATOR_HOST"], "atexit")

    def test_an_allocator_is_not_called_under_the_linkers_lock(self):
        self.tool(os.environ["ALLOCATOR_HOST"], "list")
        self.assertIn("main", self.tool(JFRC, "print", "--events", "test.Freed", "a.jfr").stdout)

    def test_an_allocator_may_read_the_clock_as_it_starts(self):
        self.tool(os.environ["ALLOCATOR_HOST"], "clock")
        for calls in range(1, 100):
            self.tool(os.environ["ALLOCATOR_HOST"], "clock", str(calls))

    def test_a_constructor_may_wait_for_a_thread_that_prepares_itself(self):
        self.tool("env", "AWAITS_WORKER=1", HOST, "load")

    def test_a_program_at_a_fixed_address_may_call_daemon_through_a_pointer(self):
        self.assertEqual(self.tool(os.environ["FIXED_HOST"], "daemon").stderr, "")
        self.assertEqual(self.tool(JFRC, "print", "a.jfr").stdout.count("test.Step"), 2)

    def test_a_leak_checker_finds_nothing_in_a_forked_child(self):
        self.assertNotIn("leak of", self.tool(os.environ["LEAK_CHECKED_HOST"], "fork").stderr)
        errors = self.record(os.environ["LEAK_CHECKED_HOST"], "fork")
        self.assertNotIn("leak of", errors)
        self.assertIn("a forked child is recorded only once it calls exec()", errors)

    def test_under_a_leak_checker_the_recording_ends_at_daemon(self):
        self.assertIn("ends at daemon()", self.record(os.environ["LEAK_CHECKED_HOST"], "daemon"))
        for name in "a.jfr", "all.jfr":
            self.assertEqual(self.tool(JFRC, "print", name).stdout.count("test.Step"), 1)

    def test_a_worker_calls_its_parents_periodic_functions_only_between_its_own_start_and_stop(self):
        self.assertRegex(self.record(os.environ["FIXED_HOST"], "worker"), r"^.*cannot write .*missing/c.jfr.*\n$")

    def test_a_child_with_the_dynamic_linker_locked_says_that_it_is_not_recorded(self):
        self.assertIn("forked while dl_iterate_phdr() was running", self.record(os.environ["FIXED_HOST"], "iterate"))

    def test_two_copies_of_the_library_say_so(self):
        self.assertIn("another copy of jfrcore in the program", self.tool(STATIC_HOST, "start", "load", "work").stderr)

    def test_a_plugin_with_the_static_library_may_be_closed(self):
        shutil.copy(os.environ["STATIC_PLUGIN"], self.folder / "plugin.so")
        self.tool(HOST, *"load record work unload end".split())
        self.assertIn("static_function", self.tool(JFRC, "print", "a.jfr").stdout)

    def test_an_exit_from_inside_malloc_writes_the_file(self):
        self.tool(HOST, "exit-in-malloc")
        for arenas in 8, 1:  # with one, our threads are stuck too
            self.tool("env", f"MALLOC_ARENA_MAX={arenas}", "TMPDIR=.", HOST, "start", "cxx", "exit-in-malloc")
            self.assertIn("test.Own", self.tool(JFRC, "print", "a.jfr").stdout)
            (self.folder / "a.jfr").unlink()
            self.assertEqual(list(self.folder.glob("jfrcore-*")), [])

    def test_jfrc_record_says_that_it_cannot_reach_a_static_copy(self):
        self.assertIn("this process was not recorded", self.tool(JFRC, "record", "--", STATIC_HOST, "cxx").stderr)
        self.assertEqual(self.tool(JFRC, "record", "--", HOST, "start", "cxx").stderr, "")
