"""From the rows of a Parquet file to records. Columns are found as the keys of JSON Lines are."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson
import pyarrow as pa

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import visible
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.arrow_rows import Batch, Row, values_of
from classificoogle.indexer.sources.parquet_files import ParquetFile
from classificoogle.indexer.sources.records.columns import NAMES, Columns, plain_name
from classificoogle.indexer.sources.records.objects import Object, read_objects
from classificoogle.indexer.sources.records.record import (
    ReadOptions,
    Record,
    Use,
    UsedColumns,
    to_page,
)
from classificoogle.reading.decoding.encoding import Utf8

_FIELDS = ("html", "text", "url", "id")
_AS_BYTES = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary()}
# How Python prints bytes, which `to_page` undoes.
_PRINTED = ("b'", 'b"')


def read_parquet(file: ParquetFile, options: ReadOptions) -> Iterator[Record]:
    used = _used_throughout(file, options.columns)
    html_at = _html_place(file, used)
    is_plain = options.use is Use.CLASSIFY and not options.columns.missing
    if used and is_plain and all(_column(file.no_rows(), key) is not None for key in _keys(used)):
        return _by_column(file, options, used, html_at)
    return _by_row(file, options, html_at)


def no_rows(file: ParquetFile, columns: Columns) -> Batch:
    return Batch(file.no_rows(), _html_place(file, _used_throughout(file, columns)))


def _used_throughout(file: ParquetFile, columns: Columns) -> UsedColumns | None:
    """The columns to classify by, if the schema alone tells that one holds the pages."""
    blank = {field.name: _blank(field.type) for field in file.schema}
    try:
        used = next(read_objects([(file.name, blank)], file.name, columns, Use.CLASSIFY)).columns
    except ClassificoogleError:
        return None
    contents = {f: key for f, key in (used.fields if used else {}).items() if f in ("html", "text")}
    is_named = (
        field in columns.chosen or any(plain_name(key) in rank for rank in NAMES[field])
        for field, key in contents.items()
    )
    return used if contents and all(is_named) else None


def _blank(kind: Any) -> Any:
    """A value of this shape with nothing in it."""
    if pa.types.is_struct(kind):
        return {field.name: _blank(field.type) for field in kind}
    if pa.types.is_map(kind):
        return {}
    return [] if pa.types.is_nested(kind) else None


def _html_place(file: ParquetFile, used: UsedColumns | None) -> int | None:
    name = used.fields.get("html") if used else None
    return file.schema.names.index(name) if name in file.schema.names else None


def _keys(used: UsedColumns) -> list[str]:
    return [used.fields[field] for field in _FIELDS if field in used.fields]


def _column(batch: Any, path: str) -> Any:
    """None unless the path spells out a column, or a field in its structs."""
    names = batch.schema.names
    if path in names:
        return batch.column(names.index(path))
    first, *steps = path.split(".")
    array = batch.column(names.index(first)) if first in names else None
    for step in steps:
        if not isinstance(array, pa.StructArray) or array.type.get_field_index(step) < 0:
            return None
        array = array.flatten()[array.type.get_field_index(step)]
    return array


def _by_column(
    file: ParquetFile, options: ReadOptions, used: UsedColumns, html_at: int | None
) -> Iterator[Record]:
    """The quick way to classify, which takes nothing out of Arrow but the page, its URL and id."""
    html_name = None if html_at is None else file.schema.names[html_at]
    for found in file.batches(options.partition):
        if isinstance(found, Skip):
            yield Record(found)
            continue
        first, batch = found[0], Batch(found[1], html_at)
        names = batch.without_html.schema.names
        columns = (_field_values(batch.whole, field, used.fields.get(field)) for field in _FIELDS)
        for at, (html, text, url, identity) in enumerate(zip(*columns, strict=True)):
            page = _page(html, text, url, identity, f"{file.name}:{first + at}")
            yield Record(page, names, Row(batch, at), html_name and (html_name, html), used)


def _field_values(batch: Any, field: str, path: str | None) -> list[Any]:
    if path is None:
        return [None] * len(batch)
    array = _column(batch, path)
    if field == "html" and array.type in _AS_BYTES:
        pages = array.view(_AS_BYTES[array.type]).to_pylist()
        return [page if page is None else Utf8(page) for page in pages]
    return values_of(array)


def _page(html: Any, text: Any, url: Any, identity: Any, origin: str) -> Page | Skip:
    """What `to_page` gives, sooner for the usual row."""
    if type(url) in (str, type(None)) and type(identity) in (str, int, type(None)):
        address = (url and visible(url)) or None
        name = None if identity is None else visible(str(identity)) or None
        if not (url and url.startswith(_PRINTED)):
            if type(html) is Utf8 and html[:1] == b"<" and type(text) in (str, type(None)):
                return Page(html, None, address, name, origin=origin)
            if html is None and type(text) is str and not text.startswith(_PRINTED):
                return Page(None, text, address, name, origin=origin)
    html = html.decode(errors="replace") if type(html) is Utf8 else html
    return to_page({"html": html, "text": text, "url": url, "id": identity}, origin, Use.CLASSIFY)


def _by_row(file: ParquetFile, options: ReadOptions, html_at: int | None) -> Iterator[Record]:
    waiting: deque[tuple[list[str], Row, Any] | None] = deque()
    class_names = _class_names(file.schema)

    def objects() -> Iterator[tuple[str, Object] | Skip]:
        for found in file.batches(options.partition):
            if isinstance(found, Skip):
                waiting.append(None)
                yield found
                continue
            first, batch = found[0], Batch(found[1], html_at)
            names, shown = batch.whole.schema.names, batch.without_html.schema.names
            pairs = zip(names, batch.whole.columns, strict=True)
            columns = [_row_values(array, class_names.get(name)) for name, array in pairs]
            for at, cells in enumerate(zip(*columns, strict=True)):
                html = None if html_at is None else (names[html_at], cells[html_at])
                waiting.append((shown, Row(batch, at), html))
                yield f"{file.name}:{first + at}", dict(zip(names, cells, strict=True))

    for record in read_objects(objects(), file.name, options.columns, options.use, options.note):
        own = waiting.popleft()
        yield Record(record.entry, *own, record.columns) if own else record


def _row_values(array: Any, class_names: list[str] | None) -> list[Any]:
    values = values_of(array)
    if class_names:
        return [_named(value, class_names) for value in values]
    if pa.types.is_float32(array.type):  # Widened, 1.1 would be 1.100000023841858.
        return [text and float(text) for text in array.cast(pa.string()).to_pylist()]
    if pa.types.is_struct(array.type):  # Its fields are there, even where it is null.
        return [_blank(array.type) if value is None else value for value in values]
    return values


def _class_names(schema: Any) -> dict[str, list[str]]:
    """Hugging Face stores a label as a number, and the names in the schema."""
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = orjson.loads(schema.metadata[b"huggingface"])["info"]["features"]
        for name, feature in features.items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                found[name] = list(inner["names"])
    return found


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(each, names) for each in value]
    if type(value) is not int or value >= len(names):
        return value
    return names[value] if value >= 0 else None
