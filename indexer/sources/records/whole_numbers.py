"""Data frames write 1 as "1.0" in a column that has a gap. Beside "1.1", that is a name."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, categories_in, label_of, whole_number
from classificoogle.domain.levels import path_of, tiers_of
from classificoogle.domain.page import Page
from classificoogle.indexer.sources.records.record import Note, Record
from classificoogle.indexer.sources.streams import Lookahead

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0)?")
_RECORDS_AHEAD, _CHARACTERS_AHEAD = 1000, 16_000_000


def with_whole_numbers(
    records: Iterator[Record], read_again: Callable[[], Iterable[Record]] | None, note: Note
) -> Iterator[Record]:
    """A level's names lose their ".0" if all are whole numbers. A pipe is judged by its start."""
    named: set[int] = set()
    for record in records:
        named |= _named_levels(record)
        if _as_whole(record, named) is not record:
            break
        yield record
    else:
        return
    rest = Lookahead(chain([record], records), lambda each: len(repr(each)))
    # What stops this reading will stop the other too, and is reported there.
    with suppress(ClassificoogleError):
        for each in read_again() if read_again else rest.peek(_RECORDS_AHEAD, _CHARACTERS_AHEAD):
            named |= _named_levels(each)
    for each in rest:
        if (whole := _as_whole(each, named)) is not each:
            note("Categories such as 1.0, taken for whole numbers", each.entry.origin)
        yield whole


def _named_levels(record: Record) -> set[int]:
    return _named_in(record.entry.labels.category) if isinstance(record.entry, Page) else set()


@lru_cache(maxsize=1024)
def _named_in(label: Label | None) -> set[int]:
    paths = map(tiers_of, categories_in(label))
    return {at for path in paths for at, name in enumerate(path) if not _WHOLE.fullmatch(name)}


def _as_whole(record: Record, named: set[int]) -> Record:
    page = record.entry
    may_be_floats = record.roles and record.roles.is_table  # In JSON, a string is no number.
    if not (may_be_floats and isinstance(page, Page) and ".0" in str(page.labels.category)):
        return record
    paths = list(map(tiers_of, categories_in(page.labels.category)))
    whole = [[n if at in named else whole_number(n) for at, n in enumerate(p)] for p in paths]
    if whole == paths:
        return record
    labels = page.labels._replace(category=label_of(map(path_of, whole)))
    return record._replace(entry=replace(page, labels=labels))
