"""Rows that stay in Arrow, so that they keep their types and cost nothing until they are read."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

# In a batch's metadata, where its file has timestamps as Spark writes them.
HAS_INT96 = b"classificoogle.int96"


class Batch:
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


class Row(Sequence[Any]):
    """A record's cells."""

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
        return Row, (Batch(alone, self.batch.html_at), 0)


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
