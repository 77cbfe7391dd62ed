"""Giving a page the categories of all its records."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, categories_in, label_of
from classificoogle.domain.page import Page, Skip
from classificoogle.reading.cleaning import identity_of


def with_labels_added_up(records: Iterable[Page | Skip]) -> Iterator[Page | Skip]:
    """A page's first record stands for the others. All wait on disk until the last is read."""
    origins: dict[str | bytes, str] = {}
    labels: dict[str | bytes, Label | None] = {}
    count = 0
    try:
        with tempfile.TemporaryFile() as spool:
            for record in records:
                if isinstance(record, Page):
                    key = identity_of(record)
                    added = categories_in(record.labels.category)
                    labels[key] = label_of((*categories_in(labels.get(key)), *added))
                    if key in origins:
                        message = f"The same page as {origins[key]}, which gets its category too."
                        record = Skip(record.origin, "repeated", message, record.id)
                    origins.setdefault(key, record.origin)
                pickle.dump(record, spool)
                count += 1
            spool.seek(0)
            for record in (pickle.load(spool) for _ in range(count)):
                if isinstance(record, Page):
                    label = labels[identity_of(record)]
                    record = replace(record, labels=record.labels._replace(category=label))
                yield record
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot keep the records in a temporary file: {error.strerror}. "
            "Set TMPDIR to a folder with more room.",
        ) from error
