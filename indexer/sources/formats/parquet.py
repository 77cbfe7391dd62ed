"""Parquet, which needs an extra."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.arrow_rows import Batch
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.indexer.sources.records.record import ReadOptions, Record
from classificoogle.indexer.sources.streams import Source, open_source
from classificoogle.indexer.sources.table_formats import refuse_table_files

SUFFIXES = (".parquet", ".parq", ".pq")
# The second opens an encrypted file.
_MAGIC = (b"PAR1", b"PARE")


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
        check_pyarrow(source.name)
        from classificoogle.indexer.sources.parquet_files import open_parquet
        from classificoogle.indexer.sources.parquet_records import read_parquet

        with open_parquet(source) as file:
            yield from read_parquet(file, options)


def columns_of(path: Path, columns: Columns) -> Batch | None:
    """A batch without rows, if the file is Parquet."""
    if path.suffix.lower() not in SUFFIXES:
        return None
    check_pyarrow(path.name)
    from classificoogle.indexer.sources.parquet_files import open_parquet
    from classificoogle.indexer.sources.parquet_records import no_rows

    with open_source(path) as source, open_parquet(source) as file:
        return no_rows(file, columns)


def check_pyarrow(name: str) -> None:
    if find_spec("pyarrow") is None:
        raise ClassificoogleError(
            "extra_missing",
            f'{name} is a Parquet file, which needs the parquet extra: pip install ".[parquet]"',
        )
