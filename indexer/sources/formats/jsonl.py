"""JSON Lines, and JSON arrays of objects."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.objects import Parsed, read_objects
from classificoogle.indexer.sources.records.record import ReadOptions, Record
from classificoogle.indexer.sources.streams import Source, damaged
from classificoogle.indexer.sources.text import (
    MAX_RECORD_CHARACTERS,
    head_text,
    opening,
    read_lines,
    read_lines_to_parse,
    storable,
)
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.json_values import has_more_values

_MOST_VALUES = 2_000_000
_MOST_VALUES_IN_DOCUMENT = 4_000_000

_OPENING = re.compile(r'(?:\[\s*)?\{\s*["}]')
_OBJECT_LINE = re.compile(r'^\{\s*"', re.M)
# An array, or an object written over several lines.
_DOCUMENT = re.compile(r"\s*(?:\[|\{[ \t]*[\r\n])")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_EXACT = {str, int, bool, type(None)}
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
        if _DOCUMENT.match(head_text(source, encoding or "utf-8")):
            entries = _document(read_lines(source, encoding, newline="\n"), source.name)
        else:
            entries = _lines(read_lines_to_parse(source, encoding), source.name)
        return read_objects(entries, source.name, options)


def _lines(lines: Iterator[str | bytes | None], name: str) -> Iterator[Parsed | Skip]:
    for number, line in enumerate(lines, start=1):
        origin = f"{name}:{number}"
        if line is None or (len(line) > _MOST_VALUES and _has_too_many_values(line)):
            yield Skip(origin, "too_large", "The line is too long to hold a page.")
        elif not _is_blank(line):
            try:
                yield _entry(origin, _parse(line), len(line))
            except (ValueError, RecursionError) as error:
                yield Skip(origin, "bad_record", f"The line is not valid JSON: {_fault(error)}.")


def _is_blank(line: str | bytes) -> bool:
    if isinstance(line, str):
        return not line or line.isspace()
    return not line.startswith(b"{") and _is_blank(line.decode())


def _has_too_many_values(line: str | bytes) -> bool:
    return has_more_values(encode(line) if isinstance(line, str) else line, _MOST_VALUES)


def _entry(origin: str, value: Any, size: int) -> Parsed | Skip:
    if isinstance(value, dict):
        return Parsed(origin, value, size)
    return Skip(origin, "bad_record", "The line is not a JSON object.")


def _parse(line: str | bytes) -> Any:
    try:
        value = orjson.loads(line)
        if not _may_be_rounded(value):
            return value
    except (orjson.JSONDecodeError, RecursionError):
        pass
    text = line if isinstance(line, str) else line.decode()
    return _storable(_LENIENT.decode(text.strip()), text)


def _may_be_rounded(value: Any) -> bool:
    """orjson reads an integer beyond 64 bits as a float."""
    if isinstance(value, (dict, list)):
        inner = value.values() if isinstance(value, dict) else value
        return not _EXACT.issuperset(map(type, inner)) and any(map(_may_be_rounded, inner))
    return isinstance(value, float) and abs(value) >= 2**63


def _document(lines: Iterator[str | None], name: str) -> Iterator[Parsed | Skip]:
    too_large = ClassificoogleError(
        "bad_source",
        f"{name} is one large JSON document. Write one object on each line, as `jq -c '.[]'` does.",
    )
    parts, size = io.StringIO(), 0
    for line in lines:
        size += MAX_RECORD_CHARACTERS if line is None else len(line)
        if size >= MAX_RECORD_CHARACTERS:
            raise too_large
        parts.write(line or "")
    text = parts.getvalue()
    parts.close()
    if has_more_values(encode(text), _MOST_VALUES_IN_DOCUMENT):
        raise too_large
    number, start, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _LENIENT.raw_decode(text, start)
            value = _storable(value, text[start:end])
        except (ValueError, RecursionError) as error:
            raise damaged(name, f"the JSON from line {number} on: {_fault(error)}") from error
        yield _entry(f"{name}:{number}", value, end - start)


def _storable(value: Any, text: str) -> Any:
    if not _SURROGATE.search(text):
        return value
    return json.loads(storable(json.dumps(value, ensure_ascii=False)))


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "it is too complex"
