"""Small files that give each category its directory paths, a description or an id."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import yaml

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import MAX_CATEGORY_LENGTH, category_name, cell_text, visible
from classificoogle.domain.levels import path_of
from classificoogle.domain.names import GENERAL_TOPICS
from classificoogle.indexer.sources.formats.delimited import TABLE_SUFFIXES, delimited_rows
from classificoogle.indexer.sources.formats.registry import format_of
from classificoogle.indexer.sources.formats.unsupported import Unsupported
from classificoogle.indexer.sources.formats.workbook import Workbook, first_sheet
from classificoogle.indexer.sources.records.columns import Columns, find_tiers, plain_name
from classificoogle.indexer.sources.streams import Source, open_source
from classificoogle.indexer.sources.text import read_lines, storable
from classificoogle.methods.general_topics import general_topics

_NAME_HEADINGS = {"name", "names", "category", "categories", "categoryname", "label", "class"}
_VALUE_HEADINGS = {"path", "paths", "directory", "topic", "description", "descriptions"}
# From the surest to the least sure.
_ID_HEADINGS = ("categoryid", "uniqueid", "id", "code")
_SEPARATOR = re.compile(r"(?<=.)(?:[\t=]|:(?= |$|Top/))")
_AWAITS_VALUES = re.compile(r"(?:(?!: |=).)+[:=]")
_BULLET = re.compile(r"^(?:[-*+–—]\s+|[•◦▪■‣⁃·●○\uf0a7\uf0b7]\s*)")
_NUMBER = re.compile(r"^(\(?\d{1,3}[.)]|\(?[a-zA-Z]\))(?:\s+|(?=[^\W\d]))")
_LETTER = re.compile(r"^([a-zA-Z])\.\s+")
_INDENTS = (" ", "\t", "- ")
_MAX_CHARACTERS = 10_000_000
_HOW_TO_WRITE = 'Write one category on each line, as in "Robotics: its path or description".'


class _Entry(NamedTuple):
    """What a row or an item of a file gives, not yet checked."""

    name: Any
    value: Any = None
    id: Any = None


class CategoryList(NamedTuple):
    # The description of each category, or "" where the file gives only the name.
    descriptions: dict[str, str]
    ids: dict[str, str]


def read_definitions(path: Path) -> dict[str, list[str]]:
    """The values of each name, from JSON, TOML, YAML, a table, or lines of "name: value"."""
    with open_source(path) as source:
        return _definitions(source, _entries(source))


def read_category_list(path: Path) -> CategoryList:
    """`GENERAL_TOPICS` stands for the built-in list, unless a file has that name."""
    if str(path) == GENERAL_TOPICS and not path.is_file():
        return CategoryList(general_topics(), {})
    with open_source(path) as source:
        entries = list(_entries(source))
        definitions, ids = _definitions(source, entries), _ids(source, entries)
    return CategoryList({name: " ".join(parts) for name, parts in definitions.items()}, ids)


def _definitions(source: Source, entries: Iterable[_Entry]) -> dict[str, list[str]]:
    definitions: dict[str, list[str]] = {}
    for key, value, _ in entries:
        name = _name(key)
        values = value if isinstance(value, list) else [value]
        if not 0 < len(name) <= MAX_CATEGORY_LENGTH:
            raise _bad(source, f"{name[:40]!r} cannot name a category")
        if not all(isinstance(item, str | None) for item in values):
            raise _bad(source, f"{name!r} needs text or a list of texts, not {value!r:.60}")
        texts = [storable(item).strip() for item in values if item and item.strip()]
        definitions.setdefault(name, []).extend(texts)
    if not definitions:
        raise _bad(source, "it names no category")
    return definitions


def _ids(source: Source, entries: Iterable[_Entry]) -> dict[str, str]:
    ids: dict[str, str] = {}
    for key, _, given in entries:
        name, text = _name(key), visible(storable(cell_text(given)))
        # As numbers, 1.1 and 1.10 would be one id.
        if not isinstance(given, str | int | None) or len(text) > MAX_CATEGORY_LENGTH:
            raise _bad(source, f"{name!r} has the id {given!r:.60}", "Write ids as short texts.")
        if text and ids.setdefault(name, text) != text:
            problem = f"{name!r} has two ids, {ids[name]!r} and {text!r}"
            raise _bad(source, problem, "Give each category one, or remove the ids.")
    return ids


def _name(key: Any) -> str:
    return category_name(storable(cell_text(key)))


def _entries(source: Source) -> Iterable[_Entry]:
    if isinstance(found := format_of(source), Unsupported):
        found.read(source)  # Raises, with the remedy.
    if isinstance(found, Workbook):
        return _table([cell_text(cell) for cell in row.cells] for row in first_sheet(source))
    if source.suffix in TABLE_SUFFIXES:
        return _table(row.cells for row in delimited_rows(source, Columns()))
    lines = _lines(source)
    text = "\n".join(lines)
    try:
        if source.suffix == ".toml":
            return _structured(tomllib.loads(text))
        if source.suffix in (".yaml", ".yml"):
            # The base loader keeps every value as text: a category "No" is not False.
            return _structured(yaml.load(text, yaml.BaseLoader) or {})
        if source.suffix == ".json" or text.lstrip().startswith(("{", "[")):
            return _structured(json.loads(text or "{}"))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise _bad(source, " ".join(str(error).split())) from error
    return _typed(lines)


def _lines(source: Source) -> list[str]:
    lines, size = [], 0
    for line in read_lines(source, None, newline=""):
        if line is None or "\0" in line or (size := size + len(line)) > _MAX_CHARACTERS:
            raise _bad(source, "it is not a short text file")
        lines.append(line.rstrip("\r\n").replace("\xa0", " "))
    return lines


def _structured(document: Any) -> Iterable[_Entry]:
    if isinstance(document, dict) and isinstance(document.get("categories"), dict | list):
        document = document["categories"] if len(document) == 1 else document
    if isinstance(document, dict):
        return [_Entry(*pair) for pair in document.items()]
    if not isinstance(document, list):
        raise ValueError("it holds neither an object nor a list")
    if not all(isinstance(item, dict) for item in document):
        return list(map(_Entry, document))
    return list(map(_item, document))


def _item(item: dict[str, Any]) -> _Entry:
    its_id = _id_in(list(item.values()), list(map(plain_name, item)))
    return _Entry(_under(item, _NAME_HEADINGS), _under(item, _VALUE_HEADINGS), its_id)


def _under(item: dict[str, Any], headings: set[str]) -> Any:
    return next((value for key, value in item.items() if plain_name(key) in headings), None)


def _id_place(headings: list[str]) -> int | None:
    return next((headings.index(each) for each in _ID_HEADINGS if each in headings), None)


def _id_in(row: list[Any], headings: list[str]) -> Any:
    at = _id_place(headings)
    return row[at] if at is not None and at < len(row) else None


def _table(table: Iterable[list[str]]) -> Iterable[_Entry]:
    rows = [row for row in table if "".join(row).strip() and not row[0].startswith("# ")]
    for index, row in enumerate(rows[:30]):
        headings = [plain_name(cell) for cell in row]
        if tiers := find_tiers(row):
            return _taxonomy(rows[index + 1 :], tiers, headings)
        names = [at for at, heading in enumerate(headings) if heading in _NAME_HEADINGS]
        values = [at for at, heading in enumerate(headings) if heading in _VALUE_HEADINGS]
        if not names and (paths := _paths_alone(headings, rows[index + 1 :])):
            return paths
        widest = max(sum(map(bool, other)) for other in rows)
        if names and (values or sum(map(bool, row)) == widest):
            taken = (names[0], _id_place(headings))
            values = values or [at for at in range(len(row)) if at not in taken]
            padded = [other + [""] * len(row) for other in rows[index + 1 :] if other != row]
            # Cells past the header's last are more values, or the rest of one with a comma in it.
            return [
                _Entry(
                    other[names[0]],
                    [other[at] for at in values] + other[len(row) :],
                    _id_in(other, headings),
                )
                for other in padded
            ]
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    return [_Entry(row[0], row[1:]) for row in filled]


def _paths_alone(headings: list[str], rows: list[list[str]]) -> list[_Entry]:
    """Under a header that has paths and no names. "Directory" alone may be a category."""
    for at, heading in enumerate(headings):
        below = [row for row in rows if at < len(row) and plain_name(row[at]) != heading]
        is_plain = heading in ("path", "paths", "categorypath", "directorypath")
        if is_plain or (heading in ("directory", "topic") and all("/" in row[at] for row in below)):
            return [_Entry(row[at], id=_id_in(row, headings)) for row in below if row[at].strip()]
    return []


def _taxonomy(rows: list[list[str]], tiers: list[int], headings: list[str]) -> Iterable[_Entry]:
    """A table with a column for each level, as the IAB's is."""
    values = [at for at, heading in enumerate(headings) if heading in _VALUE_HEADINGS]
    padded = (row + [""] * len(headings) for row in rows)
    return [
        _Entry(path, [row[at] for at in values], _id_in(row, headings))
        for row in padded
        if (path := path_of(category_name(row[at]) for at in tiers))
    ]


def _typed(lines: list[str]) -> Iterator[_Entry]:
    """Lines of "name: value". Indented or dashed lines after "name:" are its values."""
    items: list[list[str]] = []
    for line in lines:
        text = _BULLET.sub("", line.strip())
        if not text or text.startswith("#"):
            continue
        if items and line.startswith(_INDENTS) and _AWAITS_VALUES.fullmatch(items[-1][0]):
            items[-1].append(text)
        else:
            items.append([text])
    mark = _list_mark([first for first, *_ in items])
    for item in items:
        first, *below = (mark.sub("", text) if mark else text for text in item)
        name, *value = _SEPARATOR.split(first, maxsplit=1)
        yield from (_Entry(name, each) for each in ("".join(value), *below))


def _list_mark(lines: list[str]) -> re.Pattern[str] | None:
    """Numbers, or letters from A on, are marks if each name has one, and they differ without."""
    letters = "".join(found[1] for line in lines if (found := _LETTER.match(line)))
    mark = _LETTER if letters and ascii_lowercase.startswith(letters.lower()) else _NUMBER
    marks = {found and found[1] for found in map(mark.match, lines)}
    names = {line.split(":")[0] for line in lines}
    still_differ = len({mark.sub("", name) for name in names}) == len(names)
    return mark if len(marks) > 1 and all(marks) and still_differ else None


def _bad(source: Source, reason: str, remedy: str = _HOW_TO_WRITE) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_categories", f"Cannot read categories from {source.name}: {reason}. {remedy}"
    )
