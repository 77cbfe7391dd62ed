"""The labelled table as Parquet, in which a column from Parquet keeps its type."""

import pickle
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from classificoogle.indexer.outputs.column_types import Kind, array_of, type_of, widened
from classificoogle.indexer.outputs.table import LabelledTable, Layout
from classificoogle.indexer.sources.formats.parquet import HAS_INT96, ArrowRow, Batch, values_of
from classificoogle.indexer.sources.records import Record
from classificoogle.runtime.files import atomic_write

# A row group ends at whichever comes first.
_GROUP_ROWS, _GROUP_BYTES = 10_000, 16_000_000

_NARROW_INDICES = re.compile(r"indices=u?int(?:8|16)\b")

# Those that are not text. They are fixed, so that all shards agree.
_RESULT_TYPES = {
    "score": pa.float64(),
    "confidence": pa.float64(),
    "uncertain": pa.bool_(),
    "rendered": pa.bool_(),
    "categories": pa.list_(pa.string()),
    "category_ids": pa.list_(pa.string()),
    "final_category": pa.list_(pa.string()),
    "scores": pa.list_(pa.struct({"category": pa.string(), "score": pa.float64()})),
    "evidence": pa.list_(
        pa.struct({"term": pa.string(), "where": pa.string(), "weight": pa.float64()})
    ),
}


def result_type(name: str) -> Any:
    return _RESULT_TYPES.get(name.rstrip("_0123456789"), pa.string())


class _Group(NamedTuple):
    # The user's columns by their places: Arrow arrays, or lists of values.
    columns: dict[int, Any]
    results: list[Any]


class ParquetTable(LabelledTable):
    """Row groups wait in a file until the last is known, since that may widen a column's type."""

    def __init__(self, spool: IO[bytes], layout: Layout) -> None:
        super().__init__(spool, layout)
        self._spool = spool
        self._result_types = list(map(result_type, layout.result_names))
        self._groups = 0
        # For each place: the fields that it came as, with None for values without a type.
        self._fields: dict[int, list[Any]] = {}
        self._has_int96: set[bool] = set()
        # The group under way has slices of batches of one schema, or else pickled cells.
        self._schema: Any = None
        self._slices: list[Any] = []
        self._cells: list[bytes] = []
        self._results: list[list[Any]] = []
        self._bytes = 0
        # The rows that follow each other in the latest batch.
        self._batch: Batch | None = None
        self._start = self._end = 0

    def add(self, record: Record, answer: dict[str, Any]) -> None:
        row = record.cells
        if type(row) is not ArrowRow:
            self._add_cells(record.whole() if self._layout.is_whole else record)
        elif row.batch is self._batch and row.at == self._end:
            self._end += 1
        else:
            self._begin_run(row.batch, row.at, row.at + 1)
        self._results.append(self._layout.result_cells(record, answer))
        self.row_count += 1

    def expect(self, batch: Batch) -> None:
        self._begin_run(batch, 0, 0)

    def _add_cells(self, record: Record) -> None:
        self._make_room(None)
        cells = dict(zip(self._places_of(record.names), record.cells, strict=False))
        self._cells.append(pickle.dumps(cells))
        self._bytes += len(self._cells[-1])

    def _begin_run(self, batch: Batch, start: int, end: int) -> None:
        self._make_room(self._shown(batch).schema)
        self._batch, self._start, self._end = batch, start, end

    def _shown(self, batch: Batch) -> Any:
        return batch.whole if self._layout.is_whole else batch.without_html

    def _make_room(self, schema: Any) -> None:
        self._end_run()
        is_full = len(self._results) >= _GROUP_ROWS or self._bytes >= _GROUP_BYTES
        is_same = self._schema.equals(schema) if self._schema and schema else self._schema == schema
        if is_full or not is_same:
            self._end_group()
            self._schema = schema

    def _end_run(self) -> None:
        if self._batch is not None:
            rows = self._shown(self._batch)
            if self._end - self._start < len(rows):  # A copy lets the batch go.
                rows = pa.concat_batches([rows.slice(self._start, self._end - self._start)])
            self._slices.append(rows)
            self._bytes += rows.get_total_buffer_size()
            self._batch = None

    def _end_group(self) -> None:
        if self._slices:
            places = self._places_of(self._schema.names)
            table = pa.Table.from_batches(self._slices)
            columns = dict(zip(places, table.columns, strict=True))
            fields: Sequence[Any] = self._schema
            self._has_int96.add(HAS_INT96 in (self._schema.metadata or ()))
        elif self._cells:
            rows = list(map(pickle.loads, self._cells))
            places = sorted(set().union(*rows))
            columns = {place: [row.get(place) for row in rows] for place in places}
            fields = [None] * len(places)
        else:
            return
        for place, field in zip(places, fields, strict=True):
            self._fields.setdefault(place, []).append(field)
        results = [
            pa.array([row[at] for row in self._results], kind)
            for at, kind in enumerate(self._result_types)
        ]
        pickle.dump(_Group(columns, results), self._spool, protocol=5)
        self._groups += 1
        self._slices, self._cells, self._results, self._bytes = [], [], [], 0

    def write(self, stream: BinaryIO) -> None:
        self._end_run()
        self._end_group()
        kept = [self._kept_field(place) for place in range(len(self._places))]
        kinds = self._kinds([place for place, field in enumerate(kept) if field is None])
        own = [field or pa.field("", type_of(kinds[place])) for place, field in enumerate(kept)]
        fields = [*own, *(pa.field("", kind) for kind in self._result_types)]
        # Without the input's metadata, in which Spark and pandas would find the old columns.
        schema = pa.schema(f.with_name(n) for f, n in zip(fields, self.header(), strict=True))
        is_int96 = self._has_int96 == {True}
        with pq.ParquetWriter(stream, schema, use_deprecated_int96_timestamps=is_int96) as writer:
            for columns, results in self._spooled():
                length, arrays = len(results[0]), []
                for place, field in enumerate(own):
                    column = columns.get(place)
                    if column is None or pa.types.is_null(getattr(column, "type", field.type)):
                        column = pa.nulls(length, field.type)
                    elif place in kinds:
                        column = array_of(_values(column), kinds[place])
                    arrays.append(column)
                if length:
                    writer.write_table(pa.Table.from_arrays([*arrays, *results], schema=schema))

    def _kept_field(self, place: int) -> Any:
        """A column's field in the input, or None unless it had one type throughout."""
        fields = self._fields.get(place, [None])
        if any(field is None for field in fields):
            return None
        typed = [field for field in fields if not pa.types.is_null(field.type)] or fields
        if any(field.type != typed[0].type for field in typed):
            return None
        has_gaps = len(typed) < self._groups or any(field.nullable for field in typed)
        field = typed[0].with_nullable(has_gaps)
        if self._indices_suffice(place, field.type):
            return field
        if not pa.types.is_dictionary(field.type):
            return None
        return field.with_type(pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered))

    def _indices_suffice(self, place: int, kind: Any) -> bool:
        """Each batch has dictionaries of its own, which whoever reads the file must join."""
        joined: list[Any] = []
        for columns, _ in self._spooled() if _NARROW_INDICES.search(str(kind)) else ():
            if place in columns and columns[place].type == kind:
                chunks = pa.chunked_array([*joined, *columns[place].chunks], kind)
                try:
                    joined = chunks.unify_dictionaries().chunks[:1]
                except pa.ArrowException:
                    return False
        return True

    def _kinds(self, places: list[int]) -> dict[int, Kind]:
        kinds: dict[int, Kind] = dict.fromkeys(places)
        for columns, _ in self._spooled() if places else ():
            for place in columns.keys() & kinds:
                for value in _values(columns[place]):
                    kinds[place] = widened(kinds[place], value)
        return kinds

    def _spooled(self) -> Iterator[_Group]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._groups))


def write_without_rows(path: Path, like: Path) -> None:
    with like.open("rb") as other, atomic_write(path) as stream:
        pq.ParquetWriter(stream, pq.read_schema(other)).close()


def _values(column: Any) -> list[Any]:
    return column if isinstance(column, list) else values_of(column)
