"""What one page may cost. Time and memory grow in step with its size, so that is the one limit."""

import re

from classificoogle.domain.errors import ClassificoogleError

MAX_PAGE_BYTES = 10 * 2**20

_JSON_STRING = re.compile(rb'"[^"]*"')


def check_size(size: int) -> None:
    if size > MAX_PAGE_BYTES:
        raise too_large(f"is larger than {MAX_PAGE_BYTES // 2**20} MiB")


def has_more_values(json: bytes | bytearray, most: int) -> bool:
    """Parsed, JSON of nothing but small values would take thirty times its size in memory."""
    if _most_values(json) <= most:
        return False
    unescaped = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    return _most_values(_JSON_STRING.sub(b"", unescaped, 2 * most)) > most


def _most_values(json: bytes | bytearray) -> int:
    return json.count(b",") + json.count(b"[") + json.count(b":")


def too_large(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "too_large", f"The page {reason}. Send a part of it, or only its text."
    )
