"""A Parquet file as small batches, whatever its row groups hold."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.arrow_rows import HAS_INT96
from classificoogle.indexer.sources.streams import Source, damaged
from classificoogle.indexer.sources.text import MAX_RECORD_CHARACTERS

_BUFFER_BYTES = 1 << 16
_BATCH_ROWS, _BATCH_BYTES = 256, 2_000_000
_MOST_VALUES_IN_ROW = 2_000_000
# Real pages shrink to a tenth. What shrinks far more may be one huge value.
_SUSPECT_RATIO, _MOST_SUSPECT_BYTES = 100, 100_000_000
_BATCH_WORST_BYTES, _FEW_ROWS = 50_000_000, 8
_FAILURES = (pa.ArrowException, OSError, ValueError)


class ParquetFile:
    def __init__(self, file: Any, name: str) -> None:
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
        return pa.RecordBatch.from_pylist([], self.schema).replace_schema_metadata(self._metadata)

    def batches(self, partition: Mapping[str, str | None]) -> Iterator[tuple[int, Any] | Skip]:
        """Each with the number of its first row. A bad row group costs its own rows alone."""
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
            except (*_FAILURES, ClassificoogleError) as error:
                reason = str(error).strip()[:200]
            if reason:
                message = f"Rows {number:,} to {end - 1:,} cannot be read: {reason.rstrip('.')}."
                yield Skip(f"{self.name}:{number}", "damaged_source", message)


@contextmanager
def open_parquet(source: Source) -> Iterator[ParquetFile]:
    with source.seekable() as stream:
        try:
            file = ParquetFile(stream, source.name)
        except _FAILURES as error:
            if source.head.startswith(b"PARE"):
                message = f"{source.name} is encrypted. Write it again without encryption."
                raise ClassificoogleError("bad_source", message) from error
            raise damaged(source.name, str(error).partition(". ")[0].strip()[:200]) from error
        yield file


def _batch_rows(group: Any) -> int:
    """How many rows to read at once, as the file's footer lets one judge."""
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
