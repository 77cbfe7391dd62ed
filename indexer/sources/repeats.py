"""Giving a page the categories of all its records."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels, categories_in, label_of
from classificoogle.domain.page import Page, Skip
from classificoogle.reading.cleaning import identity_of


def with_labels_added_up(records: Iterable[Page | Skip]) -> Iterator[Page | Skip]:
    """A page's first record stands for the others. All wait on disk until the last is read."""
    seen, count = _Seen(), 0
    try:
        with tempfile.TemporaryFile() as spool:
            for record in records:
                pickle.dump(seen.add(record) if isinstance(record, Page) else record, spool)
                count += 1
            spool.seek(0)
            for record in (pickle.load(spool) for _ in range(count)):
                yield seen.completed(record) if isinstance(record, Page) else record
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot keep the records in a temporary file: {error.strerror}. "
            "Set TMPDIR to a folder with more room.",
        ) from error


class _Seen:
    def __init__(self) -> None:
        self._origins: dict[str | bytes, str] = {}
        # By a page's identity, and by its content: rows may each have an id of their own.
        self._labels: dict[str | bytes, Labels] = {}

    def add(self, page: Page) -> Page | Skip:
        identity = identity_of(page)
        self._labels[identity] = _joined(self._labels.get(identity, page.labels), page.labels)
        if (content := _content_key(page)) is not None:
            categories = Labels(page.labels.category)
            self._labels[content] = _joined(self._labels.get(content, categories), categories)
        if identity in self._origins:
            message = f"The same page as {self._origins[identity]}, which gets its category too."
            return Skip(page.origin, "repeated", message, page.id)
        self._origins[identity] = page.origin
        return page

    def completed(self, page: Page) -> Page:
        labels, content = self._labels[identity_of(page)], _content_key(page)
        return replace(page, labels=_joined(labels, self._labels[content]) if content else labels)


def _content_key(page: Page) -> str | bytes | None:
    return identity_of(Page(page.html, page.text)) if page.has_content else None


def _joined(first: Labels, later: Labels) -> Labels:
    return Labels(
        label_of((*categories_in(first.category), *categories_in(later.category))),
        first.site or later.site,
        first.split or later.split,
        first.correction or later.correction,
    )
