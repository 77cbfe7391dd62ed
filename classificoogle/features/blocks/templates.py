"""A site's template: the lines that it repeats from page to page, whatever a page is about."""

import marshal
import zlib
from collections import Counter
from collections.abc import Sequence

from classificoogle.features.blocks.structure import Structure
from classificoogle.reading import zones as zone
from classificoogle.reading.document import APART, lines_of

FEWEST_PAGES = 5
_SHARE = 0.1
_SAMPLE = 500
_REPEATABLE = zone.BODY | zone.DESCRIPTION | zone.KEYWORDS


def packed(page: Structure) -> bytes:
    """A page compressed, to keep in memory until all of its site has been seen."""
    # Format 2 has no back references, so equal pages give equal bytes.
    return zlib.compress(marshal.dumps(tuple(page), 2), 1)


def unpacked(page: bytes) -> Structure:
    return Structure(*marshal.loads(zlib.decompress(page)))


def template_of_site(pages: Sequence[bytes]) -> frozenset[str]:
    """The template of a site, found in a sample of its `packed` pages."""
    if len(pages) < FEWEST_PAGES:
        return frozenset()
    return find_template(list(map(unpacked, pages[:: 1 + len(pages) // _SAMPLE])))


def find_template(pages: Sequence[Structure]) -> frozenset[str]:
    """The lines that many of one site's pages have."""
    counts = Counter(line for page in pages for line in {each[1:] for each in lines_of(page.text)})
    least = max(FEWEST_PAGES, _SHARE * len(pages))
    return frozenset(line for line, count in counts.items() if count >= least)


def without_template(page: Structure, template: frozenset[str]) -> Structure:
    """The page without those lines, or the very same page if its body is all or none of them."""
    if not template:
        return page
    kept: list[tuple[str, int]] = []
    after_gap = False
    for line, where in zip(lines_of(page.text), page.zones, strict=True):
        is_repeated = bool(where & _REPEATABLE) and line[1:] in template
        if not is_repeated:
            kept.append((APART + line[1:] if after_gap else line, where))
        after_gap = is_repeated
    if len(kept) == len(page.zones) or not any(where & zone.BODY for _, where in kept):
        return page
    return Structure("".join([*(line for line, _ in kept), APART]), [where for _, where in kept])
