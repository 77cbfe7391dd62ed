"""Which training pages repeat another, and which of those disagree on the label."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from classificoogle.domain.page import DUPLICATES, Page, Skip
from classificoogle.reading.duplicates.fingerprint import find_repeats


class Duplicate(NamedTuple):
    page: Page
    reason: str
    original: Page


def find_duplicates(pages: Iterable[Page]) -> Iterator[Duplicate]:
    """The original is the page last corrected, else that with the lowest key.

    So the order in which pages came does not matter. A corrected page is never a near duplicate.
    """
    training = [
        page
        for page in sorted(pages, key=lambda page: page.key)
        if page.label and not page.is_test and page.set_aside in (None, *DUPLICATES)
    ]
    training.sort(key=lambda page: (bool(page.labels.correction), page.corrected_at), reverse=True)
    repeats = find_repeats([p.fingerprint or "" for p in training], [p.label for p in training])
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
    return [
        Skip(
            page.origin or page.id or "",
            "label_conflict",
            f"It is labelled {page.label!r}, but has the same text as {original.id}, whose "
            f"{'correction' if original.labels.correction else 'label'} {original.label!r} counts.",
            page.id,
        )
        for page, _, original in duplicates
        if page.label != original.label and not page.restored
    ]
