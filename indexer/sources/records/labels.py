"""A record's label, from a name, a list of names, a cell with a separator, or a cell a level."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import (
    MAX_CATEGORY_LENGTH,
    Label,
    category_name,
    cell_text,
    is_indicator_row,
    label_of,
)
from classificoogle.domain.levels import path_of

_LONGEST_LITERAL = 20_000
# A row of an indicator matrix, as pandas and numpy print it.
_MARK_ROW = re.compile(r"\[[01](?:\.0?)?(?:[,\s]+[01](?:\.0?)?)+\]")
# Whether an indicator says that its category applies.
MARKS = {"1": True, "1.0": True, "0": False, "0.0": False}
_SUBJECT = re.compile(r"<(\w+://[^\s<>]+)>")


class Tiers(NamedTuple):
    """The cells of a record's tier columns, from the top down."""

    cells: Sequence[Any]


class Indicators(NamedTuple):
    """The cells of a record's indicator columns, each after its category."""

    cells: Sequence[tuple[str, Any]]


def read_label(value: Any, field: str, separator: str | None = None) -> Label | None:
    """Raises `bad_record`, which names the `field`."""
    if value is None:
        return None
    is_short = isinstance(value, str) and len(value) <= MAX_CATEGORY_LENGTH
    return (_remembered if is_short else _label)(value, field, separator)


def _label(value: Any, field: str, separator: str | None) -> Label | None:
    if isinstance(value, Tiers):
        names = _paths([_names(cell, field, separator) for cell in value.cells])
    elif isinstance(value, Indicators):
        names = [category_name(name) for name, cell in value.cells if _applies(name, cell)]
    else:
        names = _names(value, field, separator)
    for name in names:
        if len(name) > MAX_CATEGORY_LENGTH:
            raise bad_record(
                f"The {field} {name[:40]!r}... is over {MAX_CATEGORY_LENGTH} characters."
            )
    return label_of(names)


_remembered = lru_cache(maxsize=1024)(_label)


def _applies(category: str, cell: Any) -> bool:
    mark = cell_text(cell).strip().lower()
    if mark in MARKS or mark in ("", "true", "false"):
        return MARKS.get(mark, mark == "true")
    raise bad_record(
        f"{category[:40]!r} must be 1 or 0, not {mark[:40]!r}. Name the categories' columns with "
        "the option `indicator_column`, or set the option `category_column` to '' for none."
    )


def _names(value: Any, field: str, separator: str | None) -> list[str]:
    if separator and isinstance(value, str):
        value = _split(value.strip(), separator)
    elif isinstance(value, str) and _MARK_ROW.fullmatch(value.strip()):
        value = [int(mark) for mark in re.findall(r"(?<![.\d])[01]", value)]
    values = value if isinstance(value, list) else [value]
    if any(isinstance(each, list | dict) for each in values):
        raise bad_record(f"{field} must be a name or a list of names, not {value!r:.60}.")
    if is_indicator_row(values):
        raise bad_record(
            f"{field} must name the categories that apply, not mark each: {value!r:.60}. "
            "If these numbers are names, write them as strings."
        )
    return list(filter(None, (category_name(cell_text(each)) for each in values)))


def as_listed(value: Any) -> Any:
    """The names in a value that spells a list as pandas, Label Studio or Annif does."""
    if isinstance(value, str):
        if uris := subject_uris(value):
            return uris
        listed = _literal(value.strip())
        has_names = isinstance(listed, list) and all(isinstance(name, str) for name in listed)
        value = listed if has_names or is_choices(listed) else value
    return value["choices"] if is_choices(value) else value


def is_choices(value: Any) -> bool:
    """As Label Studio writes an answer of several."""
    return isinstance(value, dict) and value.keys() == {"choices"}


def subject_uris(cell: str) -> list[str]:
    """Those of `<URI> <URI>`, and none of any other text."""
    if not cell.startswith("<") or len(cell) > _LONGEST_LITERAL:
        return []
    return [] if _SUBJECT.sub("", cell).strip() else _SUBJECT.findall(cell)


def has_fraction(value: Any) -> bool:
    """Whether a value that `read_label` takes has a number such as 1.1, which may be 1.10."""
    if isinstance(value, float):
        return value % 1 > 0
    if isinstance(value, Tiers):
        return any(map(has_fraction, value.cells))
    return isinstance(value, list) and any(type(each) is float and each % 1 > 0 for each in value)


def _split(cell: str, separator: str) -> list[Any]:
    """A list as pandas or JSON writes it needs no separator."""
    listed = _literal(cell)
    return listed if isinstance(listed, list) else cell.split(separator)


def _literal(cell: str) -> Any:
    """The list or object that JSON or Python wrote, and else None."""
    if cell.startswith(("[", "{")) and len(cell) < _LONGEST_LITERAL:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return None


def _paths(tiers: list[list[str]]) -> list[str]:
    """Only the last tier that is filled may hold several names, or their parents are unclear."""
    *above, last = [names for names in tiers if names] or [[]]
    if not all(tiers[: len(above) + bool(last)]):
        raise bad_record(
            "A tier is empty above one that is filled. Give every level of the category."
        )
    if any(names[1:] for names in above):
        raise bad_record(
            "Only the last tier may hold several categories. Give each branch its own row."
        )
    return [path_of([*(names[0] for names in above), name]) for name in last]


def bad_record(message: str) -> ClassificoogleError:
    return ClassificoogleError("bad_record", message)
