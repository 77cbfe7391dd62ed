"""Time and peak memory to pick links from an ODP dump: python -m benchmarks.dump

The dump is generated, at the size that the paper read: sections of 8 links, each with a title and a
description, under paths that are all different. One section in 100 is below one of the paper's ten
categories, and one description in 1,000 has a byte that is not UTF-8. Each row is a process of its
own that reads all links as `crawl` does, and fetches none. Memory is that process's peak resident
size.
"""

import resource
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.processes import in_new_process
from classificoogle.domain.page import Page
from classificoogle.indexer.sources import read_links
from classificoogle.indexer.sources.directories import PAPER_CATEGORIES, sample_per_category

TINY = ["--megabytes 1"]
LINKS_PER_SECTION = 8
OTHER_PATHS = ["Top/Arts/Music", "Top/Computers/Software", "Top/World/Français/Santé"]
DESCRIPTION = "Offers news, guides &amp; a forum, with an archive of articles and a list of events."
CASES = {
    "`--paper`": (PAPER_CATEGORIES, None),
    "`--per-category 2000`, all of the directory": (None, 2000),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=1240, help="the size of the dump")
    size = parser.parse_args().megabytes * 10**6
    with tempfile.NamedTemporaryFile(suffix=".rdf.u8") as file:
        path = Path(file.name)
        listed = write_dump(path, size)
        dump = f"{path.stat().st_size / 1e6:,.0f}", f"{listed:,}"
        header("Categories", "Dump, MB", "Links in it", "Links taken", "Seconds", "Peak memory, MB")
        for name in CASES:
            taken, seconds, peak = in_new_process(read, path, name)
            row(name, *dump, f"{taken:,}", f"{seconds:.1f}", f"{peak / 1e6:.0f}")


def write_dump(path: Path, size: int) -> int:
    """Returns the number of links."""
    papers = [paths[0] for paths in PAPER_CATEGORIES.values()]
    with path.open("wb") as dump:
        dump.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<RDF xmlns="http://dmoz.org/rdf/">\n')
        for number in count():
            if dump.tell() >= size:
                break
            above = OTHER_PATHS[number % 3] if number % 100 else papers[number // 100 % 10]
            content = section(f"{above}/Part_{number}", number)
            dump.write(content if number % 125 else content.replace(b"guides", b"guid\xe9s", 1))
        dump.write(b"</RDF>\n")
    return number * LINKS_PER_SECTION


def section(topic: str, number: int) -> bytes:
    urls = [f"http://www.site-{number}-{n}.test/" for n in range(LINKS_PER_SECTION)]
    links = "".join(f'    <link r:resource="{url}"></link>\n' for url in urls)
    pages = "".join(
        f'  <ExternalPage about="{url}">\n    <d:Title>Site {number}</d:Title>\n'
        f"    <d:Description>{DESCRIPTION}</d:Description>\n"
        f"    <topic>{topic}</topic>\n  </ExternalPage>\n"
        for url in urls
    )
    return f'  <Topic r:id="{topic}">\n{links}  </Topic>\n{pages}'.encode()


def read(path: Path, case: str) -> tuple[int, float, int]:
    """Links taken, seconds, and peak bytes."""
    categories, most = CASES[case]
    started = time.perf_counter()
    links = read_links(path, categories=categories)
    links = sample_per_category(links, most, seed=0) if most else links
    taken = sum(isinstance(link, Page) for link in links)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return taken, time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    main()
