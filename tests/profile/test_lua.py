"""examples/lua, which has a runtime's own frames."""

from profiles import PROGRAMS, SOURCE, ProfileTest


class Lua(ProfileTest):
    def test_samples_and_events_name_lua_functions(self):
        self.tool(str(PROGRAMS.parent / "example_lua"), str(SOURCE / "examples/lua/orders.lua"), "a.jfr")
        stacks = self.stacks("a.jfr")
        called = "orders.lua.main;orders.lua.serve;orders.lua."
        self.assertAlmostEqual(stacks.share(called + "price", called + "ship"), 75, delta=self.by_clock(perf=5, timer=13))
        self.assertGreater(stacks.count(called), 0.9 * stacks.count(""))
        [mark] = self.jdk_events("a.jfr", "lua.Mark")["lua.Mark"]
        self.assertEqual(mark["stackTrace"]["frames"][0]["method"]["name"], "mark")
        [mark] = self.values("--events", "lua.Mark", "a.jfr")
        frames = [(frame["method"]["name"], frame["lineNumber"]) for frame in mark["stackTrace"]["frames"]]
        self.assertEqual(frames, [("mark", -1), ("mark", -1), ("ship", 16), ("serve", 21), ("main", 24)])
