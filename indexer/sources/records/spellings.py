"""Labels whose meaning depends on the other labels of their source.

Data frames write 1 as "1.0" in a column that has a gap, but beside "1.1" that is a name. Hugging
Face writes -1 for no label, but beside 0 and 1 alone it is a sentiment. doccano joins labels
with "#", which a name may hold too.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import categories_in, label_of, whole_number
from classificoogle.domain.levels import path_of, tiers_of
from classificoogle.domain.page import Page
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.indexer.sources.records.record import Note, Record
from classificoogle.indexer.sources.streams import Lookahead

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0)?")
_JOINED = re.compile(r"[^#]++(?:(?<!\s)#(?!\s)[^#]++)+")
_NO_LABEL = "-1"
_RECORDS_AHEAD, _CHARACTERS_AHEAD = 1000, 16_000_000


def with_labels_as_meant(
    records: Iterator[Record],
    read_again: Callable[[], Iterable[Record]] | None,
    columns: Columns,
    note: Note,
) -> Iterator[Record]:
    """The source is read again at the first label in doubt. A pipe is judged by its start."""
    names: set[str] = set()
    for record in records:
        own = _names_in(record)
        names.update(own)
        if any(map(_is_in_doubt, own)):
            break
        yield record
    else:
        return
    rest = Lookahead(chain([record], records), lambda each: len(repr(each)))
    # What stops this reading will stop the other too, and is reported there.
    with suppress(ClassificoogleError):
        for each in read_again() if read_again else rest.peek(_RECORDS_AHEAD, _CHARACTERS_AHEAD):
            names.update(_names_in(each))
    spelling = _Spelling(names, columns, note)
    yield from map(spelling.as_meant, rest)


def _names_in(record: Record) -> tuple[str, ...]:
    """None for a folder's name or our own export, which are exact."""
    if isinstance(record.entry, Page) and record.roles and not record.roles.is_exported:
        return categories_in(record.entry.labels.category)
    return ()


def _is_in_doubt(name: str) -> bool:
    if "#" in name and _JOINED.fullmatch(name):
        return True
    has_float = ".0" in name and any(whole_number(tier) != tier for tier in tiers_of(name))
    return has_float or name == _NO_LABEL


class _Spelling:
    def __init__(self, names: set[str], columns: Columns, note: Note) -> None:
        self._names, self._columns, self._note = names, columns, note

    @cached_property
    def _named_levels(self) -> set[int]:
        paths = map(tiers_of, self._names)
        return {at for path in paths for at, name in enumerate(path) if not _WHOLE.fullmatch(name)}

    @cached_property
    def _hides_labels(self) -> bool:
        """Whether -1 stands alone, or beside classes that are numbered from 0 to 2 or more."""
        others = set(map(whole_number, self._names)) - {_NO_LABEL}
        are_classes = "0" in others and len(others) > 2 and all(map(str.isdecimal, others))
        return self._columns.missing is None and (are_classes or not others)

    @cached_property
    def _joins_labels(self) -> bool:
        joined = filter(_JOINED.fullmatch, self._names)
        has_parts = any(self._names.issuperset(name.split("#")) for name in joined)
        return has_parts and not self._columns.category_separator

    def as_meant(self, record: Record) -> Record:
        page, names = record.entry, _names_in(record)
        if not (isinstance(page, Page) and record.roles and any(map(_is_in_doubt, names))):
            return record
        is_table = record.roles.is_table
        meant = [each for name in names for each in self._meant(name, is_table, page.origin)]
        labels = page.labels._replace(category=label_of(meant))
        return record._replace(entry=replace(page, labels=labels))

    def _meant(self, name: str, is_table: bool, origin: str) -> list[str]:
        if whole_number(name) == _NO_LABEL and self._hides_labels:
            self._note("Labels -1, taken for none (the option `missing` '' keeps them)", origin)
            return []
        if not is_table:  # In JSON a string is no number, and several labels are a list.
            return [name]
        if _JOINED.fullmatch(name) and self._joins_labels:
            self._note("Labels such as A#B, taken for several", origin)
            return name.split("#")
        tiers = enumerate(tiers_of(name))
        whole = path_of(t if at in self._named_levels else whole_number(t) for at, t in tiers)
        if whole != name:
            self._note("Categories such as 1.0, taken for whole numbers", origin)
        return [whole]
