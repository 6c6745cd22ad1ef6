"""The views against those of JDK 25, on recordings made just now."""

import jdk_views
from fixtures import SqlTest, jdk, record_everything
from harness import JFRC

# docs/views.md says how these differ.
DIFFERENT = {"active-settings", "contention-by-address", "recording"}


class ViewTest(SqlTest):
    maxDiff = None

    def compare(self, feature: int, least: int) -> None:
        outcomes = jdk_views.compare(JFRC, jdk(25) / "java", record_everything(self.folder, feature))
        self.assertEqual({name: outcome for name, outcome in outcomes.items() if outcome not in ("same", "empty", "refused")
                          and (name not in DIFFERENT or outcome.startswith("failed"))}, {})
        self.assertGreaterEqual(list(outcomes.values()).count("same"), least)


class Jdk17(ViewTest):
    def test_views_have_the_jdks_figures(self) -> None:
        self.compare(17, 58)


class Jdk21(ViewTest):
    def test_views_have_the_jdks_figures(self) -> None:
        self.compare(21, 62)


class Jdk25(ViewTest):
    def test_views_have_the_jdks_figures(self) -> None:
        self.compare(25, 68)
