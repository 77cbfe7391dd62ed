"""Parquet. It needs an extra, so pyarrow is imported only where it is used."""

import fnmatch
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.labels import visible
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.indexer.sources.records.objects import Parsed, read_objects, roles_in, value_at
from classificoogle.indexer.sources.records.pages import (
    PRINTED_OPENINGS,
    fields_of,
    to_page,
)
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Roles, Use
from classificoogle.indexer.sources.streams import (
    SAMPLE_CHARACTERS,
    SAMPLE_RECORDS,
    Lookahead,
    Source,
    damaged,
    open_source,
    printable,
)
from classificoogle.indexer.sources.text import MAX_RECORD_CHARACTERS
from classificoogle.reading.decoding.encoding import Utf8
from classificoogle.runtime.paths import is_remote
from classificoogle.runtime.remote import StorageDeniedError

SUFFIXES = (".parquet", ".parq", ".pq")
# In a batch's metadata, where its file has timestamps as Spark writes them.
HAS_INT96 = b"classificoogle.int96"

# The second opens an encrypted file.
_MAGIC = (b"PAR1", b"PARE")
# These tables keep deleted rows in their files. Each is known by what its top folder has.
_TABLES = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
_BUFFER_BYTES = 1 << 16
_BATCH_ROWS, _BATCH_BYTES = 256, 2_000_000
_MOST_VALUES_IN_ROW = 2_000_000
# Real pages shrink to a tenth. What shrinks far more may be one huge value.
_SUSPECT_RATIO, _MOST_SUSPECT_BYTES = 100, 100_000_000
_BATCH_WORST_BYTES, _FEW_ROWS = 50_000_000, 8
_USUAL_ROLES = ("html", "text", "url", "id")
_TEXT_TYPES, _ID_TYPES = (str, type(None)), (str, int, type(None))

# An Arrow batch, after the number of its first row.
_Numbered = tuple[int, Any]


class Parquet(Format):
    name = "Parquet"

    def match(self, source: Source) -> Match:
        # A text may open with "PARENT".
        is_signed = source.head.startswith(_MAGIC) and not source.head[4:5].isalnum()
        if is_signed and source.suffix not in PAGE_SUFFIXES:
            return Match.KIND
        return Match.NAME if source.suffix in SUFFIXES else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        if source.head.startswith(b"version https://git-lfs"):
            raise ClassificoogleError(
                "bad_source", f"{source.name} only points to its data. Run `git lfs pull`."
            )
        refuse_table_files([source.path] if source.path else [])
        with _opened(source) as file:
            batches = file.batches(options.partition)
            if options.use is Use.CLASSIFY:
                yield from _records_to_classify(file, batches, options)
            else:
                yield from read_objects(_objects(file, batches), file.name, options)


class Batch:
    """Rows in Arrow. Results leave out the column `html_at`, unless all columns are kept."""

    def __init__(self, whole: Any, html_at: int | None) -> None:
        self.whole = whole
        self.html_at = html_at

    @cached_property
    def without_html(self) -> Any:
        return self.whole if self.html_at is None else self.whole.remove_column(self.html_at)

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        columns = list(map(values_of, self.without_html.columns))
        return list(zip(*columns, strict=True)) if columns else [()] * len(self.whole)


class ArrowRow(Sequence[Any]):
    """A record's cells, which keep their types and cost nothing until they are read."""

    __slots__ = ("at", "batch")

    def __init__(self, batch: Batch, at: int) -> None:
        self.batch = batch
        self.at = at

    def __len__(self) -> int:
        return int(self.batch.without_html.num_columns)

    def __getitem__(self, index: Any) -> Any:
        return self.batch.rows[self.at][index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.batch.rows[self.at])

    def __reduce__(self) -> tuple[Any, ...]:
        import pyarrow as pa

        # A copy, since a slice would take the whole batch along.
        alone = pa.concat_batches([self.batch.whole.slice(self.at, 1)])
        return ArrowRow, (Batch(alone, self.batch.html_at), 0)


def values_of(array: Any) -> list[Any]:
    """As Python's types, with maps as objects. A value that has none comes as text."""
    try:
        values: list[Any] = array.to_pylist(
            maps_as_pydicts="strict" if "map<" in str(array.type) else None
        )
    except (ValueError, OverflowError, KeyError, TypeError):
        return list(map(_odd_value, array))
    return values


def _odd_value(scalar: Any) -> Any:
    """Bad UTF-8, a map with a key twice, the year 10000, or nanoseconds."""
    import pyarrow as pa

    try:
        return scalar.as_py(maps_as_pydicts="strict")
    except UnicodeDecodeError as error:
        if not pa.types.is_nested(scalar.type):
            return bytes(error.object).decode(errors="replace")
    except (ValueError, OverflowError, KeyError, TypeError):
        pass
    if pa.types.is_struct(scalar.type):
        return {field.name: _odd_value(scalar[at]) for at, field in enumerate(scalar.type)}
    if pa.types.is_nested(scalar.type):
        return list(map(_odd_value, scalar.values))
    try:
        return scalar.cast(pa.string()).as_py()
    except (ValueError, pa.ArrowException):
        return scalar.value


def columns_of(path: Path, columns: Columns) -> Batch | None:
    """A batch without rows, if the file is Parquet."""
    if path.suffix.lower() not in SUFFIXES:
        return None
    with open_source(path) as source, _opened(source) as file:
        return Batch(file.no_rows(), _html_place(file, columns))


def check_pyarrow(name: str) -> None:
    if find_spec("pyarrow") is None:
        raise ClassificoogleError(
            "extra_missing",
            f'{name} is a Parquet file, which needs the parquet extra: pip install ".[parquet]"',
        )


def refuse_table_files(files: Iterable[Path]) -> None:
    """For Parquet files, which may lie at any depth in a table."""
    for folder in sorted({above for file in files for above in file.resolve().parents}):
        if kind := (_remote_table_kind if is_remote(folder) else _table_kind)(folder):
            raise _table_refusal(printable(folder), kind)


def _table_kind(folder: Path) -> str | None:
    for kind, marker in _TABLES.items():
        with suppress(OSError, StorageDeniedError):
            if any(folder.glob(marker)):
                return kind
    return None


# Each shard of a folder would ask the same, at five requests for each level above it.
_remote_table_kind = lru_cache(_table_kind)


def refuse_packed_table(archive: str, members: Sequence[str]) -> None:
    for kind, marker in _TABLES.items():
        if fnmatch.filter((f"/{name}" for name in members), f"*/{marker}*"):
            raise _table_refusal(archive, kind)


def _table_refusal(place: str, kind: str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_source",
        f"{place} holds a table in {kind} format, whose files have deleted and replaced rows too. "
        f'Write its current rows elsewhere, as with spark.read.format("{kind.lower()}")'
        ".load(TABLE).write.parquet(FOLDER), or classify that frame with classificoogle.spark.",
    )


class _File:
    """A Parquet file as small batches, whatever its row groups hold."""

    def __init__(self, file: Any, name: str) -> None:
        import pyarrow.parquet as pq

        self.name = name
        # Buffering ahead would hold a whole row group. Spark's timestamps overflow nanoseconds.
        self._file = pq.ParquetFile(
            file,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES,
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )
        self.schema = self._file.schema_arrow
        leaves = [self._file.schema.column(at) for at in range(self._file.metadata.num_columns)]
        times = {
            leaf.physical_type
            for leaf in leaves
            if leaf.physical_type == "INT96" or leaf.logical_type.type == "TIMESTAMP"
        }
        self._metadata = {HAS_INT96: b""} if times == {"INT96"} else None

    def no_rows(self) -> Any:
        import pyarrow as pa

        columns = [pa.nulls(0, field.type) for field in self.schema]
        return pa.record_batch(columns, schema=self.schema).replace_schema_metadata(self._metadata)

    def batches(self, partition: Mapping[str, str | None]) -> Iterator[_Numbered | Skip]:
        """A bad row group costs its own rows alone."""
        import pyarrow as pa

        outside = {key: value for key, value in partition.items() if key not in self.schema.names}
        end = 1
        for group in range(self._file.num_row_groups):
            about = self._file.metadata.row_group(group)
            number, end = end, end + about.num_rows
            try:
                size = _batch_rows(about)
                for batch in self._file.iter_batches(size, [group], use_threads=False):
                    for key, value in outside.items():
                        cells = pa.repeat(pa.scalar(value, pa.string()), len(batch))
                        batch = batch.append_column(key, cells)
                    yield number, batch.replace_schema_metadata(self._metadata)
                    number += len(batch)
                reason = "some are missing" if number < end else None
            except (StoreError, StorageDeniedError):
                raise
            except (pa.ArrowException, OSError, ValueError, ClassificoogleError) as error:
                reason = str(error).strip()[:200]
            if reason:
                message = f"Rows {number:,} to {end - 1:,} cannot be read: {reason.rstrip('.')}."
                yield Skip(f"{self.name}:{number}", "damaged_source", message)


@contextmanager
def _opened(source: Source) -> Iterator[_File]:
    check_pyarrow(source.name)
    import pyarrow as pa

    with source.seekable() as stream:
        try:
            file = _File(stream, source.name)
        except (pa.ArrowException, OSError, ValueError) as error:
            if source.head.startswith(b"PARE"):
                message = f"{source.name} is encrypted. Write it again without encryption."
                raise ClassificoogleError("bad_source", message) from error
            raise damaged(source.name, str(error).partition(". ")[0].strip()[:200]) from error
        yield file


def _batch_rows(group: Any) -> int:
    """How many rows to read at once, as the file's footer lets one judge.

    A footer that lies is not detected. A data page is unpacked whole, however few rows are read.
    """
    rows, total, fitting = max(group.num_rows, 1), 1, _BATCH_ROWS
    for chunk in map(group.column, range(group.num_columns)):
        size = chunk.total_uncompressed_size
        is_suspect = size > _SUSPECT_RATIO * chunk.total_compressed_size
        # A list may name the same entry of a dictionary again and again.
        is_shared = chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY"
        repeats = max(chunk.num_values // rows, 1) if is_shared else 1
        if (
            size > rows * MAX_RECORD_CHARACTERS
            or chunk.num_values > rows * _MOST_VALUES_IN_ROW
            or (is_suspect and size * repeats > _MOST_SUSPECT_BYTES)
        ):
            raise ClassificoogleError(
                "too_large", f"the column {chunk.path_in_schema[:40]!r} unpacks to too much"
            )
        total += size + 8 * chunk.num_values
        if is_suspect:
            fitting = min(fitting, _BATCH_WORST_BYTES // (size * repeats))
        elif size > 0 and _is_all_dictionary(chunk):
            fitting = min(fitting, max(_BATCH_WORST_BYTES // (size * repeats), _FEW_ROWS))
    return int(max(min(fitting, _BATCH_BYTES * rows // total), 1))


def _is_all_dictionary(chunk: Any) -> bool:
    """Its rows are hardly more than places in its dictionary, so each may be as large as that."""
    if not chunk.has_dictionary_page or chunk.dictionary_page_offset is None:
        return False
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
    return bool(dictionary > 0.9 * chunk.total_compressed_size)


def _objects(file: _File, batches: Iterable[_Numbered | Skip]) -> Iterator[Parsed | Skip]:
    class_names = _class_names(file.schema)
    for found in batches:
        if isinstance(found, Skip):
            yield found
            continue
        first, batch = found
        names, size = batch.schema.names, batch.get_total_buffer_size() // max(len(batch), 1)
        columns = map(_row_values, batch.columns, map(class_names.get, names))
        for number, cells in enumerate(zip(*columns, strict=True), start=first):
            yield Parsed(f"{file.name}:{number}", dict(zip(names, cells, strict=True)), size)


def _row_values(array: Any, class_names: list[str] | None) -> list[Any]:
    import pyarrow as pa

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


def _blank(kind: Any) -> Any:
    """A value of this shape with nothing in it."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        return {field.name: _blank(field.type) for field in kind}
    if pa.types.is_map(kind):
        return {}
    return [] if pa.types.is_nested(kind) else None


def _records_to_classify(
    file: _File, batches: Iterable[_Numbered | Skip], options: ReadOptions
) -> Iterator[Record]:
    """The user's columns are only written out again, so they stay in Arrow."""
    ahead = Lookahead(batches, _share_of_sample)
    roles = None
    if (html_at := _html_place(file, options.columns)) is not None:
        chosen = replace(options.columns, html=file.schema.names[html_at])
        options = options._replace(columns=chosen)
    for found in ahead:
        if isinstance(found, Skip):
            yield Record(found)
            continue
        if roles is None:
            sample = [found, *ahead.peek(size=SAMPLE_CHARACTERS - _share_of_sample(found))]
            roles = roles_in(_objects(file, sample), file.name, options)
        if roles:
            batch = Batch(found[1], html_at)
            yield from _batch_records(batch, found[0], file.name, roles, options.columns.missing)


def _batch_records(
    batch: Batch, first: int, name: str, roles: Roles, missing: str | None
) -> Iterator[Record]:
    names = batch.without_html.schema.names
    as_utf8 = not missing and "title" not in roles.places
    values = {
        at: _values_at(batch.whole, roles.names[at], as_utf8 and role == "html")
        for role, at in roles.taken()
    }
    absent = [None] * len(batch.whole)
    columns = (values[roles.places[r]] if r in roles.places else absent for r in _USUAL_ROLES)
    is_usual = as_utf8 and not (roles.is_page_guessed or roles.further_texts)
    for row, cells in enumerate(zip(*columns, strict=True)):
        origin = f"{name}:{first + row}"
        page: Page | Skip | None = _usual_page(cells, origin) if is_usual else None
        if page is None:
            page = to_page(_fields_in(values, row, roles), origin, Use.CLASSIFY, missing=missing)
        html = None if batch.html_at is None else (roles.names[roles.page_place], cells[0])
        yield Record(page, names, ArrowRow(batch, row), html, roles)


def _fields_in(values: Mapping[int, list[Any]], row: int, roles: Roles) -> dict[str, Any]:
    return fields_of(roles, lambda at, _: values[at][row])


def _usual_page(cells: tuple[Any, ...], origin: str) -> Page | None:
    """What `to_page` gives, only sooner, for a row of markup or text and plain strings."""
    html, text, url, identity = cells
    if type(html) is Utf8 and type(text) in _TEXT_TYPES:
        text = None
    elif html is not None or type(text) is not str or text.startswith(PRINTED_OPENINGS):
        return None
    if type(url) not in _TEXT_TYPES or type(identity) not in _ID_TYPES:
        return None
    if url and url.startswith(PRINTED_OPENINGS):
        return None
    name = None if identity is None else visible(str(identity)) or None
    return Page(html, text, (url and visible(url)) or None, name, origin=origin)


def _share_of_sample(found: _Numbered | Skip) -> int:
    if isinstance(found, Skip):
        return 0
    return max(
        int(found[1].get_total_buffer_size()), len(found[1]) * SAMPLE_CHARACTERS // SAMPLE_RECORDS
    )


def _html_place(file: _File, columns: Columns) -> int | None:
    """The column that results leave out. The schema alone must tell, as a shard may be empty."""
    blank = Parsed(file.name, {field.name: _blank(field.type) for field in file.schema}, 0)
    with suppress(ClassificoogleError):  # Reading the rows will say what is wrong.
        roles = roles_in([blank], file.name, ReadOptions(columns, Use.CLASSIFY))
        if roles and (at := roles.places.get("html")) is not None and at < len(blank.value):
            return int(file.schema.names.index(roles.names[at]))
    return None


def _values_at(batch: Any, path: str, as_utf8: bool) -> list[Any]:
    """A column, or what a dotted path leads to. `as_utf8` spares markup being decoded."""
    import pyarrow as pa

    names = batch.schema.names
    first, *steps = [path] if path in names else path.split(".")
    array = batch.column(names.index(first)) if first in names else None
    for step in steps:
        has_field = isinstance(array, pa.StructArray) and array.type.get_field_index(step) >= 0
        array = array.flatten()[array.type.get_field_index(step)] if array and has_field else None
    if array is None:  # The path goes through a list or a map, or is spelled otherwise.
        rows = zip(*map(values_of, batch.columns), strict=True)
        return [value_at(dict(zip(names, cells, strict=True)), path) for cells in rows]
    if not (as_utf8 and array.type in (pa.string(), pa.large_string())):
        return values_of(array)
    binary = pa.binary() if array.type == pa.string() else pa.large_binary()
    return [
        None if cell is None else Utf8(cell) if cell[:1] == b"<" else cell.decode(errors="replace")
        for cell in array.view(binary).to_pylist()
    ]
