"""The kinds of file that results are written to."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from classificoogle.indexer.outputs.compression import COMPRESSORS
from classificoogle.indexer.outputs.spool import plain_table, spooled
from classificoogle.indexer.outputs.table import LabelledTable, Layout
from classificoogle.indexer.sources.formats.parquet import check_pyarrow

FORMATS = (
    *("parquet", "xlsx"),
    *(plain + compression for plain in ("jsonl", "csv") for compression in ("", *COMPRESSORS)),
)


def format_in(name: str) -> str | None:
    return next((each for each in FORMATS if name.lower().endswith(f".{each}")), None)


def labelled_table(paths: Sequence[Path], layout: Layout) -> AbstractContextManager[LabelledTable]:
    """Write each of the paths when the block ends without an error. Parquet comes alone."""
    if any(format_in(path.name) == "xlsx" for path in paths):
        from classificoogle.indexer.outputs.workbook.table import WorkbookTable

        make = partial(WorkbookTable, layout=layout, is_alone=len(paths) == 1)
        return spooled(paths, make, {".xlsx": WorkbookTable.write})
    if format_in(paths[0].name) != "parquet":
        return spooled(paths, partial(LabelledTable, layout=layout))
    check_pyarrow(paths[0].name)
    from classificoogle.indexer.outputs.parquet import ParquetTable

    return spooled(paths, partial(ParquetTable, layout=layout), {".parquet": ParquetTable.write})


def write_empty_table(path: Path, like: Path, header: Sequence[str]) -> None:
    """Write a table with no rows and the columns of `like`, whose header is given."""
    if format_in(path.name) == "parquet":
        from classificoogle.indexer.outputs.parquet import write_without_rows

        write_without_rows(path, like)
    else:
        with plain_table(path, header):
            pass
