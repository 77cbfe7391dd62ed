"""Where the reader differs from the parser lexbor: python -m benchmarks.parsing [--soup N]

Every page of every corpus in ../shared, and N pages of seeded tag soup, is read by both. Pages are
counted by the first kind of difference that fits. Words are compared without their order, as lexbor
moves stray text out of a table and the reader leaves it where it stands.
"""

import tarfile
from collections import Counter
from collections.abc import Iterator

from benchmarks.support.console import argument_parser, header, row
from classificoogle import ClassificoogleError
from classificoogle.reading.decoding.encoding import decode
from tests.support.corpora import records, shared_path
from tests.support.differences import KINDS, difference, tag_soup

TINY = ["--soup 50"]


def real_pages() -> Iterator[tuple[str, str]]:
    for path in sorted(shared_path("corpora").glob("*.jsonl.xz")):
        name = path.name.removesuffix(".jsonl.xz")
        group = name if name in ("webkb4", "wcxb", "news") else "other corpora"
        yield from ((group, record["html"]) for record in records(name))
    with tarfile.open(shared_path("corpora/webkb-raw.tar.xz")) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                try:
                    yield "webkb-raw", decode(file.read())
                except ClassificoogleError:
                    continue


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--soup", type=int, default=20_000, metavar="N")
    soup = (("tag soup", tag_soup(seed)) for seed in range(parser.parse_args().soup))
    counts: dict[str, Counter[str]] = {}
    for pages in (real_pages(), soup):
        for group, html in pages:
            counts.setdefault(group, Counter())[difference(html)] += 1
    header("", *counts)
    for kind in KINDS:
        row(kind, *(f"{each[kind]:,}" for each in counts.values()))


if __name__ == "__main__":
    main()
