"""Local engines that start in half the time."""

from classificoogle.engine.local.node import LocalEngine

# The tests are over before Java's second compiler would pay.
_ONE_COMPILER = "-XX:TieredStopAtLevel=1"


def skip_second_compiler(root):
    """For all later starts of the engine that is installed under `root`."""
    file = root / "install/libexec/opensearch/config/jvm.options"
    if _ONE_COMPILER not in (options := file.read_text()):
        file.unlink()  # It may be a link into the cache of packages.
        file.write_text(f"{options}\n{_ONE_COMPILER}\n")


class QuickEngine(LocalEngine):
    def _launch(self):
        skip_second_compiler(self.root)
        super()._launch()
