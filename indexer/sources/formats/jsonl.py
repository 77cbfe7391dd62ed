"""JSON Lines."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.objects import Object, read_objects
from classificoogle.indexer.sources.records.record import REMARKS, ReadOptions, Record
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

_MOST_VALUES = 2_000_000
_MOST_VALUES_IN_DOCUMENT = 4_000_000

_OPENING = re.compile(r'(?:\[\s*)?\{\s*["}]')
_OBJECT_LINE = re.compile(r'^\{\s*"', re.M)
# An array, or an object written over several lines.
_DOCUMENT = re.compile(r"\s*(?:\[|\{[ \t]*[\r\n])")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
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
        if _DOCUMENT.match(head):
            values = _document(lines, source.name)
        else:
            values = _lines(lines, lambda at: options.note(REMARKS, f"{source.name}:{at}"))
        objects = (_object(value, f"{source.name}:{number}") for number, value in values)
        return read_objects(objects, source.name, options.columns, options.use, options.note)


def _object(value: Any, origin: str) -> tuple[str, Object] | Skip:
    if isinstance(value, ClassificoogleError):
        return Skip(origin, value.code, value.message)
    if isinstance(value, dict):
        return origin, value
    return Skip(origin, "bad_record", "The line is not a JSON object.")


def _lines(
    lines: Iterator[str | None], on_remark: Callable[[int], None]
) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        if line is None or (
            len(line) > _MOST_VALUES and has_more_values(encode(line), _MOST_VALUES)
        ):
            yield number, ClassificoogleError("too_large", "The line is too long to hold a page.")
        elif line.startswith(("#", "//")) or CODE_FENCE.match(line):
            on_remark(number)
        elif line and not line.isspace():
            try:
                value = orjson.loads(line)
                exact = not _may_be_rounded(value)
            except (orjson.JSONDecodeError, RecursionError):
                exact = False
            yield number, value if exact else _lenient(line.strip().removesuffix(","))


def _may_be_rounded(value: Any) -> bool:
    """orjson reads an integer beyond 64 bits as a float."""
    if isinstance(value, dict | list):
        return any(map(_may_be_rounded, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and abs(value) >= 2**63


def _lenient(line: str) -> Any:
    try:
        return _storable(_LENIENT.decode(line), line)
    except (ValueError, RecursionError) as error:
        return _not_json(error)


def _document(lines: Iterator[str | None], name: str) -> Iterator[tuple[int, Any]]:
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
            yield number, _storable(value, text[start:end])
        except (ValueError, RecursionError) as error:
            yield number, _not_json(error)
            following = re.compile(r"\n\s{0,8}\{").search(text, start)
            end = following.start() if following else len(text)


def _storable(value: Any, text: str) -> Any:
    if not _SURROGATE.search(text):
        return value
    return json.loads(storable(json.dumps(value, ensure_ascii=False)))


def _not_json(error: Exception) -> ClassificoogleError:
    detail = "it is too complex"
    if isinstance(error, json.JSONDecodeError):
        detail = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return ClassificoogleError("bad_record", f"The line is not valid JSON: {detail}.")
