"""Fingerprints, by which a training page that repeats another is set aside."""

import base64
import hashlib
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import DUPLICATES, Page, Skip
from classificoogle.reading.document import Document

# A near duplicate shares this much of its runs of three words with the original (Jaccard).
NEAR = 0.9
# In a shorter text, one changed word is a real difference.
_FEWEST_WORDS = 100
_BINS = 128
_BAND = 8  # bins, which make one 64-bit number
_EXACT_CHARACTERS = 32
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


class Repeat(NamedTuple):
    original: int
    exact: bool


def comparable_text(page: Document) -> str:
    """The text by which two pages are the same."""
    return f"{page.title} {page.body or page.description}"


def text_hash(mark: str) -> int:
    """64 bits of a fingerprint, which only pages with the same words share."""
    return int(mark[:16], 16)


def fingerprint(text: str, exact_only: bool = False) -> str:
    """A hash of the words, followed, for a long text, by their one-permutation MinHash."""
    words = text.lower().encode(errors="replace").split()
    exact = hashlib.blake2b(b" ".join(words), digest_size=_EXACT_CHARACTERS // 2).hexdigest()
    if exact_only or len(words) < _FEWEST_WORDS:
        return exact
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    runs = hashes[:-2] * _MIXERS[0] + hashes[1:-1] * _MIXERS[1] + hashes[2:] * _MIXERS[2]
    runs.sort()
    # The least run at or after the start of each bin, so an empty bin borrows from the next.
    starts = np.arange(_BINS, dtype=np.uint64) * np.uint64(2**64 // _BINS)
    least = runs[np.searchsorted(runs, starts) % len(runs)]
    return exact + base64.b64encode((least >> np.uint64(24)).astype(np.uint8).tobytes()).decode()


def find_repeats(fingerprints: Sequence[str], labels: Sequence[Hashable]) -> dict[int, Repeat]:
    """For each page that repeats an earlier one, that earlier one.

    Near duplicates must share a label: pages that are alike and labelled apart teach the most.
    """
    repeats: dict[int, Repeat] = {}
    first: dict[str, int] = {}
    by_label: dict[Hashable, list[int]] = {}
    for page, (mark, label) in enumerate(zip(fingerprints, labels, strict=True)):
        original = first.setdefault(mark[:_EXACT_CHARACTERS], page)
        if original != page:
            repeats[page] = Repeat(original, exact=True)
        elif len(mark) > _EXACT_CHARACTERS:
            by_label.setdefault(label, []).append(page)
    for pages in by_label.values():
        raw = b"".join(base64.b64decode(fingerprints[page][_EXACT_CHARACTERS:]) for page in pages)
        originals = _near_originals(np.frombuffer(raw, np.uint8).reshape(-1, _BINS))
        for row, original in enumerate(originals.tolist()):
            if original != row:
                repeats[pages[row]] = Repeat(pages[original], exact=False)
    return repeats


def _near_originals(signatures: NDArray[np.uint8]) -> NDArray[np.intp]:
    """For each row of shape (n_pages, bins), the first row that is near it, which may be itself.

    A row is compared with the first that shares each of its bands, so the time is n log n.
    """
    originals = np.arange(len(signatures))
    for band in signatures.view(f"u{_BAND}").T:
        _, firsts, groups = np.unique(band, return_index=True, return_inverse=True)
        candidates = firsts[groups]
        near = (signatures == signatures[candidates]).mean(axis=1) >= NEAR
        originals = np.where(near, np.minimum(originals, candidates), originals)
    return originals


class Duplicate(NamedTuple):
    page: Page
    reason: str
    original: Page


def find_duplicates(pages: Iterable[Page]) -> Iterator[Duplicate]:
    """The training pages that repeat another: the one last corrected, else the lowest key.

    So the order in which pages came does not matter. A corrected page is never a near duplicate,
    and a page with a person's label never gives way to one with a teacher's.
    """
    training = [
        page
        for page in sorted(pages, key=lambda page: (page.is_model_labelled, page.key))
        if page.is_labelled and not page.is_test and page.set_aside in (None, *DUPLICATES)
    ]
    training.sort(key=lambda page: (bool(page.labels.correction), page.corrected_at), reverse=True)
    repeats = find_repeats([p.fingerprint or "" for p in training], list(map(_label, training)))
    for position, (original, exact) in repeats.items():
        page = training[position]
        if exact or not page.labels.correction:
            yield Duplicate(page, "duplicate" if exact else "near_duplicate", training[original])


def with_duplicates_marked(pages: list[Page]) -> list[Page]:
    reasons = {each.page.key: each.reason for each in find_duplicates(pages)}
    return [
        replace(page, set_aside=reasons.get(page.key))
        if page.key in reasons or page.set_aside in DUPLICATES
        else page
        for page in pages
    ]


def conflicts_among(duplicates: Iterable[Duplicate]) -> list[Skip]:
    """A report for each duplicate whose label differs from its original's."""
    return [
        Skip(
            page.origin or page.id or "",
            "label_conflict",
            f"It is labelled {_label(page)!r}, but has the same text as {original.id}, whose "
            f"{'correction' if original.labels.correction else 'label'} {_label(original)!r} "
            "counts.",
            page.id,
        )
        for page, _, original in duplicates
        if _label(page) != _label(original) and not page.restored
    ]


def _label(page: Page) -> Hashable:
    return page.label or page.score
