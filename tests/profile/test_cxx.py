"""The scope guard, string_view, an explicit end, and JFRC_NO_EVENTS."""

from profiles import PROGRAMS, ProfileTest


class Cxx(ProfileTest):
    def test_guards_views_and_ends(self):
        self.assertEqual(self.tool(str(PROGRAMS / "profile_scopes")), b"2\n")
        events = self.jdk_events("a.jfr", "test.*")
        self.assertEqual([(event["sql"], event["rows"]) for event in events["test.Query"]],
                         [("select", 7), ("thrown", 7), ("string", 1), ("", 2), (None, 3)])
        backwards, inner, outer = sorted(float(event["duration"][2:-1]) for event in events["test.Pause"])
        self.assertEqual(backwards, 0)
        self.assertGreaterEqual(inner, 0.00099)
        self.assertGreaterEqual(outer - inner, 0.0499)

    def test_compiled_out_it_needs_no_library_and_works_out_no_field(self):
        self.assertEqual(self.tool(str(PROGRAMS / "profile_no_events")), b"0\n")
        self.assertEqual(self.files(), [])
