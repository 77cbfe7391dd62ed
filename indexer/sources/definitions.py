"""Small files that say something about each category: its directory paths, or a description."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import MAX_CATEGORY_LENGTH, category_name, cell_text
from classificoogle.domain.levels import path_of
from classificoogle.domain.names import GENERAL_TOPICS
from classificoogle.indexer.sources.formats.delimited import TABLE_SUFFIXES, delimited_rows
from classificoogle.indexer.sources.formats.registry import format_of
from classificoogle.indexer.sources.formats.unsupported import Unsupported
from classificoogle.indexer.sources.formats.workbook import Workbook, first_sheet
from classificoogle.indexer.sources.records.columns import Columns, find_tiers, plain_name
from classificoogle.indexer.sources.streams import Source, open_source
from classificoogle.indexer.sources.text import read_lines, storable

_NAME_HEADINGS = {"name", "names", "category", "categories", "categoryname", "label", "class"}
_VALUE_HEADINGS = {"path", "paths", "directory", "topic", "description", "descriptions"}
_SEPARATOR = re.compile(r"(?<=.)(?:[\t=]|:(?= |$|Top/))")
_MAX_CHARACTERS = 10_000_000

Pairs = Iterable[tuple[Any, Any]]


def read_definitions(path: Path) -> dict[str, list[str]]:
    """The values of each name, from JSON, TOML, YAML, a table, or lines of "name: value"."""
    definitions: dict[str, list[str]] = {}
    with open_source(path) as source:
        for key, value in _pairs(source):
            name = category_name(storable(cell_text(key)))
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


def _pairs(source: Source) -> Pairs:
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


def _structured(document: Any) -> Pairs:
    if isinstance(document, dict) and isinstance(document.get("categories"), dict | list):
        document = document["categories"] if len(document) == 1 else document
    if isinstance(document, dict):
        return document.items()
    if not isinstance(document, list):
        raise ValueError("it holds neither an object nor a list")
    if not all(isinstance(item, dict) for item in document):
        return [(item, None) for item in document]
    return [(_under(item, _NAME_HEADINGS), _under(item, _VALUE_HEADINGS)) for item in document]


def _under(item: dict[str, Any], headings: set[str]) -> Any:
    return next((value for key, value in item.items() if plain_name(key) in headings), None)


def _table(table: Iterable[list[str]]) -> Pairs:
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
            values = values or [at for at in range(len(row)) if at != names[0]]
            padded = [other + [""] * len(row) for other in rows[index + 1 :] if other != row]
            # Cells past the header's last are more values, or the rest of one with a comma in it.
            return [
                (other[names[0]], [other[at] for at in values] + other[len(row) :])
                for other in padded
            ]
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    return [(row[0], row[1:]) for row in filled]


def _paths_alone(headings: list[str], rows: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Under a header that has paths and no names. "Directory" alone may be a category."""
    for at, heading in enumerate(headings):
        paths = [row[at] for row in rows if at < len(row) and plain_name(row[at]) != heading]
        is_plain = heading in ("path", "paths", "categorypath", "directorypath")
        if is_plain or (heading in ("directory", "topic") and all("/" in each for each in paths)):
            return [(path, []) for path in paths if path.strip()]
    return []


def _taxonomy(rows: list[list[str]], tiers: list[int], headings: list[str]) -> Pairs:
    """A table with a column for each level, as the IAB's is. Its ids and the like are not read."""
    values = [at for at, heading in enumerate(headings) if heading in _VALUE_HEADINGS]
    padded = (row + [""] * len(headings) for row in rows)
    return [
        (path, [row[at] for at in values])
        for row in padded
        if (path := path_of(category_name(row[at]) for at in tiers))
    ]


def _typed(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Lines of "name: value". Indented or dashed lines after "name:" are its values."""
    open_name = None
    for line in lines:
        text = line.strip().removeprefix("- ")
        if not text or text.startswith("#"):
            continue
        if open_name and line.startswith((" ", "\t", "- ")):
            yield open_name, text
            continue
        name, *value = _SEPARATOR.split(text, maxsplit=1)
        open_name = name if value == [""] else None
        yield name, "".join(value)


def _bad(source: Source, reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_categories",
        f"Cannot read categories from {source.name}: {reason}. "
        'Write one category on each line, as in "Robotics: its path or description".',
    )


def read_descriptions(path: Path) -> dict[str, str]:
    """The description of each category, or "" where the file gives only the name.

    `GENERAL_TOPICS` stands for the built-in list, unless a file has that name.
    """
    if str(path) == GENERAL_TOPICS and not path.is_file():
        return general_topics()
    return {name: " ".join(parts) for name, parts in read_definitions(path).items()}


def general_topics() -> dict[str, str]:
    """A model-written list that suits most of the web."""
    listed = files("classificoogle").joinpath("starter/general-topics.json")
    topics: dict[str, str] = json.loads(listed.read_text(encoding="utf-8"))
    return topics
