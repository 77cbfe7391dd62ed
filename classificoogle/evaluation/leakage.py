"""Finding the pages that give each other's answers away: near copies, and those of one site."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting
from classificoogle.domain.urls import has_scheme, site_of
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.templates import packed
from classificoogle.reading import zones as zone
from classificoogle.reading.document import Document, lines_of
from classificoogle.reading.duplicates.minhash import (
    Signatures,
    Sketch,
    clusters,
    jaccard,
    sketch_of,
)
from classificoogle.reading.duplicates.near_copies import are_near_copies, text_sketch
from classificoogle.reading.reader import read_page

# In characters: the lines of menus and footers are short.
_SHORTEST_LINE, _LONGEST_LINE = 4, 80
_FEWEST_PARTS = 10
_LEAST_SIMILARITY = 0.3


def with_copies_and_sites(
    dataset: Dataset, progress: Progress, *, keep_structure: bool, sketch_test_pages: bool
) -> Dataset:
    """Read the pages, and give each its `signature`, its `copy_of`, and any site that it names."""
    sites = {page.key: page.labels.site for page in dataset.pages}
    lack_sites = not all(sites.values())
    # A test page's template may show the site of a training page.
    needed = dataset.only(
        page for page in dataset.pages if sketch_test_pages or lack_sites or not page.is_test
    )
    texts: dict[str, Sketch] = {}
    templates: dict[str, Sketch] = {}
    structures: dict[str, bytes] = {}
    for page in counting(needed.read(), progress, "Reading pages", len(needed.pages)):
        with suppress(ClassificoogleError):
            document = read_page(page.html, page.text, page.url)
            sites[page.key] = sites[page.key] or _declared_site(document)
            if lack_sites and (template := _template_sketch(document)):
                templates[page.key] = template
            if sketch_test_pages or not page.is_test:
                texts[page.key] = text_sketch(document)
            if keep_structure and not page.is_test:
                structures[page.key] = packed(structure_of(document))
    sites.update(list(_sites_by_template(dataset.pages, templates, sites)))
    originals = dict(_originals([p for p in dataset.pages if p.trains and p.key in texts], texts))
    return dataset.only(
        replace(
            page,
            labels=page.labels._replace(site=sites[page.key]),
            signature=texts[page.key].signature.tobytes() if page.key in texts else b"",
            copy_of=originals.get(page.key, ""),
            structure=structures.get(page.key, b""),
        )
        for page in dataset.pages
    )


def _sites_by_template(
    pages: list[Page], templates: Mapping[str, Sketch], known: Mapping[str, str | None]
) -> Iterator[tuple[str, str]]:
    """A page of no known site has that of the pages with its template."""
    pages = sorted((p for p in pages if p.key in templates), key=lambda page: not known[page.key])
    firsts = clusters([templates[page.key] for page in pages], _share_a_template)
    shared = {first for at, first in enumerate(firsts) if first != at}
    for page, at in zip(pages, firsts, strict=True):
        if at in shared and not known[page.key]:
            first = pages[at]
            yield page.key, known[first.key] or f"the site of {first.origin or first.id}"


def _originals(pages: list[Page], texts: Mapping[str, Sketch]) -> Iterator[tuple[str, str]]:
    """Each page's key and that of its first near copy. Only a copy with its label counts."""
    by_label: defaultdict[Label, list[str]] = defaultdict(list)
    for page in pages:
        by_label[page.label].append(page.key)
    for keys in by_label.values():
        firsts = clusters([texts[key] for key in keys], are_near_copies)
        yield from ((key, keys[first]) for key, first in zip(keys, firsts, strict=True))


def _declared_site(page: Document) -> str | None:
    """The site of a page's canonical URL, or else of the base of its links."""
    urls = (url for url in (page.canonical, page.base) if url and has_scheme(url))
    return next(filter(None, map(site_of, urls)), None)


def _template_sketch(page: Document) -> Sketch | None:
    """A sketch of a page's class names, link targets and short lines, if it has enough."""
    lines = (line[1:] for line in lines_of(page.text))
    parts = {line for line in lines if _SHORTEST_LINE <= len(line) <= _LONGEST_LINE}
    for line, where in zip(page.markup, page.markup_zones, strict=True):
        if where in (zone.CLASS, zone.TARGET):
            parts.update(line.split())
    if len(parts) < _FEWEST_PARTS:
        return None
    return sketch_of(np.array([zlib.crc32(part.encode()) for part in parts], np.uint32))


def _share_a_template(first: Signatures, second: Signatures) -> NDArray[np.bool_]:
    return jaccard(first, second) >= _LEAST_SIMILARITY
