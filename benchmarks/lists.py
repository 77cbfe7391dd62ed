"""Time and peak memory of classifying a long list of links: python -m benchmarks.lists

The command is `classify MODEL links.xlsx --output labelled.xlsx`. The URLs are all different and
are spread over 200 loopback hosts, which answer at once with the starter pages. The list is sorted
by host. The model is a `linear` one trained on those pages. `--delay 0` lifts the pause between
requests to a host. The servers share the machine with the command. Memory is the resident size of
the command and its children. The run fails unless every row comes out in order with a category.
"""

import tempfile
from pathlib import Path

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import starter_model
from benchmarks.support.link_lists import check_labelled, write_link_list
from benchmarks.support.processes import measure_command
from tests.support.sites import Sites

TINY = ["--urls 20"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--urls", type=int, default=200_000, help="the length of the list")
    length = parser.parse_args().urls
    with tempfile.TemporaryDirectory() as folder, Sites() as sites:
        model, links, output = (Path(folder, name) for name in ("a.model", "in.xlsx", "out.xlsx"))
        starter_model().save(model)
        urls = write_link_list(links, sites, length)
        seconds, _, peak, *_ = measure_command(
            "classify", model, links, "--output", output, "--allow-private-urls", "--delay", 0
        )
        check_labelled(output, urls)
    header("URLs", "Seconds", "URLs/s", "Peak memory, MB")
    row(f"{length:,}", f"{seconds:.0f}", f"{length / seconds:.0f}", f"{peak / 1e6:.0f}")


if __name__ == "__main__":
    main()
