"""What rendering costs, and whether it changes an answer: python -m benchmarks.rendering

The real `classify` command reads a list of loopback sites, each with the title and text of a
starter page. Scripts build every fifth, in the manner of React, Vue or Next.js. The yardstick is
the list of their static twins. Times are of the whole command, start-up included, and the servers
share the machine with it.
"""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import starter_model
from tests.support.cli import run_cli
from tests.support.script_sites import starter_texts, twin_lists
from tests.support.sites import Sites

TINY = ["--sites 5"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sites", type=int, default=200)
    count = parser.parse_args().sites
    with tempfile.TemporaryDirectory() as folder, Sites() as sites:
        starter_model().save(model := Path(folder, "starter.model"))
        mixed, twins = twin_lists(sites, starter_texts(count))
        expected, yardstick = classify(model, twins, "--no-render")
        header("List", "Option", "Rendered", "Need it", "As the twin", "Time, relative")
        for name, links, option in (
            ("Static twins", twins, "--render"),
            ("A fifth built by scripts", mixed, "--no-render"),
            ("A fifth built by scripts", mixed, "--render"),
        ):
            answers, seconds = classify(model, links, option)
            pairs = zip(answers, expected, strict=True)
            counts = (
                sum("rendered" in it for it in answers),
                sum(it.get("error", {}).get("code") == "loading_shell" for it in answers),
                sum(it.get("category") == twin["category"] for it, twin in pairs),
            )
            row(name, f"`{option}`", *map(str, counts), f"{seconds / yardstick:.1f}×")


def classify(model: Path, links: list[str], option: str) -> tuple[list[dict[str, Any]], float]:
    started = time.monotonic()
    flags = ("--json", "--allow-private-urls", "--timeout=120", option)
    done = run_cli("classify", model, *links, *flags)
    return list(map(json.loads, done.stdout.splitlines())), time.monotonic() - started


if __name__ == "__main__":
    main()
