"""What a page that came without a URL tells of its site."""

import zlib

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.urls import has_scheme, site_of
from classificoogle.reading import zones as zone
from classificoogle.reading.document import Document, lines_of
from classificoogle.reading.duplicates.minhash import Signatures, Sketch, jaccard, sketch_of

# In characters: the lines of menus and footers are short.
_SHORTEST_LINE, _LONGEST_LINE = 4, 80
_FEWEST_PARTS = 10
_LEAST_SIMILARITY = 0.3


def declared_site(page: Document) -> str | None:
    """By its canonical URL, or else the base of its links."""
    urls = (url for url in (page.canonical, page.base) if url and has_scheme(url))
    return next(filter(None, map(site_of, urls)), None)


def template_sketch(page: Document) -> Sketch | None:
    """Of its class names, link targets and short lines, if it has enough to be known by."""
    lines = (line[1:] for line in lines_of(page.text))
    parts = {line for line in lines if _SHORTEST_LINE <= len(line) <= _LONGEST_LINE}
    for line, where in zip(page.markup, page.markup_zones, strict=True):
        if where in (zone.CLASS, zone.TARGET):
            parts.update(line.split())
    if len(parts) < _FEWEST_PARTS:
        return None
    return sketch_of(np.array([zlib.crc32(part.encode()) for part in parts], np.uint32))


def share_a_template(first: Signatures, second: Signatures) -> NDArray[np.bool_]:
    return jaccard(first, second) >= _LEAST_SIMILARITY
