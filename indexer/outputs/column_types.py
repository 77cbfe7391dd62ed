"""The Arrow type that holds all of a column's values without changing one."""

import base64
import datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from classificoogle.indexer.outputs.writers import to_json

# What has been seen: None for nothing yet, a name from `_TYPES`, a list of the items' kind, or an
# object's kinds by key.
Kind = Any

# Values that share no type are written as JSON text.
_MIXED = "mixed"
_TYPES = {
    None: pa.string(),
    _MIXED: pa.string(),
    "text": pa.string(),
    "bytes": pa.binary(),
    "bool": pa.bool_(),
    "float": pa.float64(),
    "exact in a float": pa.int64(),
    "int64": pa.int64(),
    "38 digits": pa.decimal128(38, 0),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "duration": pa.duration("us"),
    "local time": pa.timestamp("us"),
    "instant": pa.timestamp("us", "UTC"),
}
_PLAIN = {
    str: "text",
    bytes: "bytes",
    bool: "bool",
    float: "float",
    datetime.date: "date",
    datetime.time: "time",
    datetime.timedelta: "duration",
}
# From the narrowest, with the bound of each.
_INTEGERS = {"exact in a float": 2**53, "int64": 2**63, "38 digits": 10**38}
# Beyond these an object is a mapping of the user's own keys, and no record.
_MOST_KEYS, _MOST_DEPTH = 500, 20


def widened(kind: Kind, value: Any, depth: int = 0) -> Kind:
    """The kind that holds `value` too."""
    if value is None or kind == _MIXED:
        return kind
    if isinstance(value, list | dict) and depth >= _MOST_DEPTH:
        return _MIXED
    if isinstance(value, list) and isinstance(kind, list | None):
        [inner] = kind or [None]
        for item in value:
            inner = widened(inner, item, depth + 1)
        return [inner]
    if isinstance(value, dict) and isinstance(kind, dict | None):
        kinds = kind or {}
        for key, item in value.items():
            kinds[key] = widened(kinds.get(key), item, depth + 1)
        is_record = len(kinds) <= _MOST_KEYS and all(isinstance(key, str) for key in value)
        return kinds if is_record else _MIXED
    return _MIXED if isinstance(kind, list | dict) else _joined(kind, _kind_of(value))


def _kind_of(value: Any) -> str:
    if kind := _PLAIN.get(type(value)):
        return kind
    if isinstance(value, int) or (isinstance(value, Decimal) and value.as_tuple().exponent == 0):
        return next((name for name, end in _INTEGERS.items() if -end < value < end), _MIXED)
    if isinstance(value, datetime.datetime):
        return "instant" if value.tzinfo else "local time"
    return "text" if isinstance(value, str) else _MIXED


def _joined(kind: str | None, other: str) -> str:
    if kind in (None, other):
        return other
    if kind in _INTEGERS and other in _INTEGERS:
        return max(kind, other, key=_INTEGERS.__getitem__)
    return "float" if {kind, other} == {"float", "exact in a float"} else _MIXED


def type_of(kind: Kind) -> Any:
    if isinstance(kind, list):
        return pa.list_(type_of(kind[0]))
    if isinstance(kind, dict):  # Parquet has no object without keys.
        return (
            pa.struct({key: type_of(each) for key, each in kind.items()}) if kind else pa.string()
        )
    return _TYPES[kind]


def array_of(values: list[Any], kind: Kind) -> Any:
    return pa.array([_fitted(value, kind) for value in values], type_of(kind))


def _fitted(value: Any, kind: Kind) -> Any:
    if value is None:
        return None
    if kind in (_MIXED, {}):
        return _as_text(value)
    if isinstance(kind, list):
        return [_fitted(item, kind[0]) for item in value]
    if isinstance(kind, dict):
        return {key: _fitted(item, kind[key]) for key, item in value.items()}
    if isinstance(value, Decimal):
        value = int(value)
    return float(value) if kind == "float" else value


def _as_text(value: Any) -> str:
    """A string stays as it is, and has no quotes."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value if isinstance(value, str) else to_json(value).decode().strip('"')
