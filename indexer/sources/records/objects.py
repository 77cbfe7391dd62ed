"""From objects with named keys, as JSON and Parquet have them, to records.

An object's keys are its header, so roles are found once for each set of keys.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.column_sample import Column
from classificoogle.indexer.sources.records.columns import (
    CATEGORY_NAMES,
    Columns,
    places_named,
    plain_name,
)
from classificoogle.indexer.sources.records.exports import SCORED_FORMAT, is_exported, with_history
from classificoogle.indexer.sources.records.labels import has_fraction
from classificoogle.indexer.sources.records.pages import (
    REJECTED,
    fields_of,
    is_rejected,
    to_exact_page,
    to_page,
)
from classificoogle.indexer.sources.records.record import FRACTIONS, ReadOptions, Record, Roles, Use
from classificoogle.indexer.sources.records.roles import find_roles
from classificoogle.indexer.sources.streams import Lookahead

_PLACE = re.compile(r"#([1-9]\d{0,8})")
_ABSENT: Any = object()
_MOST_REMEMBERED = 10_000
_MOST_PATHS = 1000

Object = dict[str, Any]


class Parsed(NamedTuple):
    origin: str
    value: Object
    # About how many characters it has, which bounds a sample.
    size: int


def read_objects(
    entries: Iterable[Parsed | Skip], name: str, options: ReadOptions
) -> Iterator[Record]:
    """Keys that leave the first object in doubt refuse the source. A later one is skipped."""
    ahead = Lookahead(entries, _size)
    unseen = _unseen_choices(options.columns, _values(ahead.peek()))
    paths = _paths_in(_values(ahead.peek())) if unseen else []
    # A chosen key may first turn up late, so only a likely slip is refused before the end.
    slips = {choice: role for choice, role in unseen.items() if _similar(choice, paths)}
    _refuse(unseen if ahead.has_ended else slips, paths, name)
    shapes, is_first = _Shapes(ahead, options), True
    for entry in ahead:
        if isinstance(entry, Skip):
            yield Record(entry)
            continue
        if unseen:
            unseen = {c: r for c, r in unseen.items() if _find(entry.value, c) is _ABSENT}
        try:
            yield _record(entry, shapes.of(entry).roles, options)
        except ClassificoogleError as error:
            if is_first or error.code != "bad_columns":
                raise
            skip = Skip(entry.origin, error.code, error.message)
            yield Record(skip, [*entry.value], [*entry.value.values()])
        is_first = False
    _refuse(unseen, paths, name)


def roles_in(entries: Iterable[Parsed | Skip], name: str, options: ReadOptions) -> Roles | None:
    """Of objects that all have the same keys, by the first of them. None if there is none."""
    records = list(read_objects(Lookahead(entries, _size).peek(), name, options))
    return next((record.roles for record in records if record.roles), None)


def _size(entry: Parsed | Skip) -> int:
    return 0 if isinstance(entry, Skip) else entry.size


def _values(entries: Iterable[Parsed | Skip]) -> list[Object]:
    return [entry.value for entry in entries if isinstance(entry, Parsed)]


class _Shape(NamedTuple):
    """How to read the objects that have one set of keys."""

    roles: Roles
    # The keys that have had no value so far. With one, the roles may be others.
    empty_keys: list[str]


class _Shapes:
    """A key is judged once, by the values that follow its first, whatever keys are beside it."""

    def __init__(self, ahead: Lookahead[Parsed | Skip], options: ReadOptions) -> None:
        self._ahead, self._options = ahead, options
        self._columns: dict[str, Column] = {}
        self._known: dict[tuple[object, ...], _Shape] = {}
        keys = set[str]().union(*_values(ahead.peek()))
        self._have_category = any(plain_name(key) in CATEGORY_NAMES for key in keys)

    def of(self, entry: Parsed) -> _Shape:
        value = entry.value
        exported = "format" in value and is_exported(value)
        shape = self._known.get(keys := (exported, *value))
        if shape is None or any(map(value.get, shape.empty_keys)):
            if max(len(self._known), len(self._columns)) > _MOST_REMEMBERED:
                self._known.clear()
                self._columns.clear()
            shape = self._known[keys] = self._find(entry, exported)
        return shape

    def _find(self, entry: Parsed, exported: bool) -> _Shape:
        value, choices = entry.value, self._options.columns
        self._judge_new_keys(value)
        if exported and choices.url is None and "url" not in value:
            choices = replace(choices, url="")  # Such a page had none.
        if exported and not (
            choices.score or choices.category or choices.tiers or choices.indicators
        ):
            score = "score" if value["format"] == SCORED_FORMAT and "score" in value else ""
            choices = replace(choices, score=score, multi_label=False)
        # A chosen path, or a key that this object lacks, is one more column.
        beyond = [choice for choice in choices.named if _key_for(choice, (*value,)) is None]
        columns = [*(self._columns[key] for key in value), *(Column(each, []) for each in beyond)]
        roles = find_roles(
            columns,
            choices,
            self._options.use,
            entry.origin,
            is_table=False,
            others_have_category=self._have_category,
        )
        roles = roles._replace(is_exported=exported)
        if "correction" in value and not exported:
            roles = roles._replace(unused=[*roles.unused, roles.names.index("correction")])
        return _Shape(roles, [key for key in value if self._columns[key].is_empty])

    def _judge_new_keys(self, value: Object) -> None:
        known = self._columns
        new = {key for key in value if key not in known or (known[key].is_empty and value[key])}
        values = defaultdict(list)
        for each in [value, *_values(self._ahead.peek())] if new else ():
            for key in each.keys() & new:
                values[key].append(each[key])
        known |= {key: _column(key, values[key]) for key in new}


def _column(key: str, values: list[Any]) -> Column:
    inner: dict[str, list[Any]] = defaultdict(list)
    for value in values:
        for path, leaf in _leaves(value) if isinstance(value, dict) else ():
            if isinstance(leaf, str | bytes) and (path in inner or len(inner) < _MOST_PATHS):
                inner[path].append(leaf)
    return Column(key, values, [Column(f"{key}.{path}", inner[path]) for path in inner])


def _record(entry: Parsed, roles: Roles, options: ReadOptions) -> Record:
    value, names = entry.value, roles.names
    fields = fields_of(roles, lambda at, _: value_at(value, names[at]))
    if is_rejected(fields):
        options.note(REJECTED, entry.origin)
    if has_fraction(fields.get("category")):
        options.note(FRACTIONS, entry.origin)
    page = _page(fields, entry, roles.is_exported, options)
    if "html" in fields and (key := names[roles.page_place]) in value:
        others = value.copy()
        html = key, others.pop(key)
        return Record(page, [*others], [*others.values()], html, roles)
    return Record(page, [*value], [*value.values()], None, roles)


def _page(fields: Object, entry: Parsed, exported: bool, options: ReadOptions) -> Page | Skip:
    use, separator = options.use, options.columns.category_separator
    if not exported:
        return to_page(fields, entry.origin, use, separator, options.columns.missing)
    page = to_exact_page(fields, entry.origin, use, separator)
    return page if use is Use.CLASSIFY else with_history(page, entry.value)


def value_at(value: Object, path: str) -> Any:
    """Under a key or a dotted path, and None if there is nothing."""
    if path in value:
        return value[path]
    found = _find(value, path)
    return None if found is _ABSENT else found


def _find(value: Any, path: str) -> Any:
    """A key may have dots of its own, and a number is a place in a list, from 0."""
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        if not (step.isdecimal() and len(step) < 10 and int(step) < len(value)):
            return _ABSENT
        return _find(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, dict):
        return _ABSENT
    if (key := _key_for(path, tuple(value))) is not None:
        return value[key]
    for dot in re.finditer(r"\.", path):
        key = _key_for(path[: dot.start()], tuple(value))
        inner = _ABSENT if key is None else _find(value[key], path[dot.end() :])
        if inner is not _ABSENT:
            return inner
    return _ABSENT


@lru_cache(maxsize=1024)
def _key_for(choice: str, keys: tuple[str, ...]) -> str | None:
    if named := places_named(choice, keys):
        return keys[named[0]]
    place = _PLACE.fullmatch(choice)
    return keys[int(place[1]) - 1] if place and int(place[1]) <= len(keys) else None


def _leaves(value: Object, depth: int = 3) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and inner and depth:
            yield from ((f"{key}.{path}", leaf) for path, leaf in _leaves(inner, depth - 1))
        else:
            yield key, inner


def _unseen_choices(columns: Columns, sample: list[Object]) -> dict[str, str]:
    return {
        choice: role
        for choice, role in columns.named.items()
        if sample and all(_find(value, choice) is _ABSENT for value in sample)
    }


def _paths_in(sample: list[Object]) -> list[str]:
    paths = dict.fromkeys(path[:200] for value in sample for path, _ in _leaves(value))
    return list(islice(paths, _MOST_PATHS))


def _similar(choice: str, paths: Sequence[str]) -> list[str]:
    """But for a digit, "tier3" is no slip for "tier2"."""
    others = [path for path in paths if re.sub(r"\d", "", path) != re.sub(r"\d", "", choice)]
    nested = [path for path in others if path.endswith(f".{choice}")]
    return nested[:1] or get_close_matches(choice, others, n=1, cutoff=0.8)


def _refuse(unseen: dict[str, str], paths: Sequence[str], name: str) -> None:
    for choice, role in unseen.items():
        listed = ", ".join(repr(path[:40]) for path in paths[:20])
        meant = "".join(f" Did you mean {path!r}?" for path in _similar(choice, paths))
        raise ClassificoogleError(
            "bad_columns",
            f"{name} has no key {choice!r} for the option `{role}_column`.{meant} "
            f"Its keys are {listed}.",
        )
