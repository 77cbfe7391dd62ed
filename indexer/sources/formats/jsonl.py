"""JSON Lines."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.columns import NAMES, Columns, find_tiers, plain_name
from classificoogle.indexer.sources.label_cells import Tiers
from classificoogle.indexer.sources.records import Record, Use, UsedColumns, to_page
from classificoogle.indexer.sources.registry import Format, Match, ReadOptions
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import (
    CODE_FENCE,
    MAX_RECORD_CHARACTERS,
    head_text,
    opening,
    read_lines,
    storable,
)
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.limits import has_more_values

# Of an exported corpus. From 2 on, a category may be a list.
FORMAT = 2
_EXPORTED = ("correction", "corrected_at", "chosen_as", "restored", "grouped", "relabelled_at")
_MOST_VALUES = 2_000_000

_OPENING = re.compile(r'(?:\[\s*)?\{\s*["}]')
_OBJECT_LINE = re.compile(r'^\{\s*"', re.M)
# An array, or an object written over several lines.
_DOCUMENT = re.compile(r"\s*(?:\[|\{[ \t]*[\r\n])")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
# Takes what Python and pandas write and JSON forbids: NaN, lone surrogates, control characters.
_LENIENT = json.JSONDecoder(strict=False)


class JsonLines(Format):
    name = "JSON Lines"

    def match(self, source: Source) -> Match:
        text = opening(source.head)
        if _OPENING.match(text):
            return Match.CONTENT
        is_named = source.suffix in (".jsonl", ".ndjson", ".json")
        return Match.NAME if is_named and (not text or _OBJECT_LINE.search(text)) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        encoding = options.columns.encoding
        head = head_text(source, encoding or "utf-8")
        # Only "\n" ends a record, unless the file has none and uses the old Mac's "\r".
        newline = "\r" if "\n" not in head and "}\r{" in head else "\n"
        lines = read_lines(source, encoding, newline)
        values = _document(lines, source.name) if _DOCUMENT.match(head) else _lines(lines)
        for number, value in values:
            origin = f"{source.name}:{number}"
            if isinstance(value, ClassificoogleError):
                yield Record(Skip(origin, value.code, value.message))
            elif isinstance(value, dict):
                yield _record(value, origin, options.columns, options.use)
            else:
                yield Record(Skip(origin, "bad_record", "The line is not a JSON object."))


def _lines(lines: Iterator[str | None]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        if line is None or (
            len(line) > _MOST_VALUES and has_more_values(encode(line), _MOST_VALUES)
        ):
            yield number, ClassificoogleError("too_large", "The line is too long to hold a page.")
        elif not _is_filler(line):
            try:
                value = orjson.loads(line)
                # orjson rounds an integer beyond 64 bits, which could make two ids one.
                exact = not (isinstance(value, dict) and isinstance(value.get("id"), float))
            except orjson.JSONDecodeError:
                exact = False
            yield number, value if exact else _lenient(line.strip().removesuffix(","))


def _is_filler(line: str) -> bool:
    return (
        not line or line.isspace() or line.startswith(("#", "//")) or bool(CODE_FENCE.match(line))
    )


def _lenient(line: str) -> Any:
    try:
        return _storable(_LENIENT.decode(line))
    except (ValueError, RecursionError) as error:
        return _not_json(error)


def _document(lines: Iterator[str | None], name: str) -> Iterator[tuple[int, Any]]:
    parts, size = [], 0
    for line in lines:
        size += MAX_RECORD_CHARACTERS if line is None else len(line)
        if size >= MAX_RECORD_CHARACTERS:
            raise ClassificoogleError(
                "bad_source",
                f"{name} is one large JSON document. Write one object on each line, "
                "as `jq -c '.[]'` does.",
            )
        parts.append(line or "")
    text = "".join(parts)
    number, start, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _LENIENT.raw_decode(text, start)
            yield number, _storable(value)
        except (ValueError, RecursionError) as error:
            yield number, _not_json(error)
            following = re.compile(r"\n\s{0,8}\{").search(text, start)
            end = following.start() if following else len(text)


def _storable(value: Any) -> Any:
    return json.loads(storable(json.dumps(value, ensure_ascii=False)))


def _not_json(error: Exception) -> ClassificoogleError:
    detail = "it is too complex"
    if isinstance(error, json.JSONDecodeError):
        detail = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return ClassificoogleError("bad_record", f"The line is not valid JSON: {detail}.")


def _record(value: dict[str, Any], origin: str, columns: Columns, use: Use) -> Record:
    version = value.get("format")
    if type(version) is int and version > FORMAT:
        raise ClassificoogleError(
            "unsupported_format",
            f"{origin} uses corpus format {version}, which this release does not know. "
            "Upgrade Classificoogle.",
        )
    keys = _keys(tuple(value), columns)
    fields = {
        field: value[key]
        for field, key in keys.items()
        if key == field or field in columns.chosen or _may_be(field, value[key])
    }
    tiers = [] if use is Use.CLASSIFY else _tier_keys(tuple(value), columns)
    used = UsedColumns({field: keys[field] for field in fields}, tiers)
    if tiers:
        fields["category"] = Tiers([value.get(key) for key in tiers])
    names = [key for key in value if key != keys.get("html")]
    html = (keys["html"], value[keys["html"]]) if "html" in keys else None
    page = to_page(fields, origin, use, columns.category_separator)
    return Record(page, names, [value[key] for key in names], html, used)


def _may_be(field: str, value: Any) -> bool:
    """Under another name, a list or an object is mostly something else: "links", "_id"."""
    if isinstance(value, list):
        return field == "category" and not any(isinstance(each, list | dict) for each in value)
    return not isinstance(value, dict)


@lru_cache(maxsize=256)
def _tier_keys(present: tuple[str, ...], columns: Columns) -> list[str]:
    if columns.tiers:
        plain = {plain_name(key): key for key in reversed(present)}
        return [key if key in present else plain.get(plain_name(key), key) for key in columns.tiers]
    if "category" in columns.chosen or "category" in _keys(present, columns):
        return []
    # A record leaves out the levels below its label.
    return [present[at] for at in find_tiers(present, fewest=1)]


@lru_cache(maxsize=256)
def _keys(present: tuple[str, ...], columns: Columns) -> dict[str, str]:
    """The key that holds each field: the user's choice, its own name, or a usual other name."""
    plain = {plain_name(key): key for key in reversed(present)}
    keys: dict[str, str] = {field: field for field in _EXPORTED if field in present}
    for field, ranks in NAMES.items():
        choice = columns.chosen.get(field)
        if field == "url" and keys.keys() & {"html", "text"}:
            ranks = ranks[:-1]  # A page's "domain" is not its address, which is its identity.
        names = [name for rank in ranks for name in rank] if choice is None else [choice]
        found = [name if name in present else plain.get(plain_name(name)) for name in names if name]
        if key := next(filter(None, found), None):
            keys[field] = key
    return keys
