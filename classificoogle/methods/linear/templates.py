"""A site's template: the lines that it repeats from page to page, whatever a page is about."""

from collections import Counter
from collections.abc import Sequence

from classificoogle.reading.structure import zones as zone
from classificoogle.reading.structure.lines import Structure

FEWEST_PAGES = 5
_SHARE = 0.1
_REPEATABLE = zone.BODY | zone.DESCRIPTION | zone.KEYWORDS


def find_template(pages: Sequence[Structure]) -> frozenset[str]:
    """The lines that many of one site's pages have."""
    counts = Counter(line for page in pages for line in set(page.lines))
    least = max(FEWEST_PAGES, _SHARE * len(pages))
    return frozenset(line for line, count in counts.items() if count >= least)


def without_template(page: Structure, template: frozenset[str]) -> Structure:
    """The page without those lines, or the very same page if its body is all or none of them."""
    if not template:
        return page
    kept = [
        (line, where)
        for line, where in zip(page.lines, page.zones, strict=True)
        if not (where & _REPEATABLE and line in template)
    ]
    if len(kept) == len(page.lines) or not any(where & zone.BODY for _, where in kept):
        return page
    return Structure([line for line, _ in kept], [where for _, where in kept])
