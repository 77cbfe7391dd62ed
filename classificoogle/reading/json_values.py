"""Counting the values in JSON before it is parsed.

Parsed, JSON of nothing but small values would take thirty times its size in memory.
"""

from classificoogle.runtime import intrinsics

_QUOTE, _BACKSLASH, _COMMA, _COLON, _BRACKET = b'"\\,:['


def has_more_values(json: bytes, most: int) -> bool:
    """A key counts as a value. The JSON need not be valid."""
    if len(json) <= most:
        return False
    at = values = 0
    while at < len(json) and values <= most:
        byte = json[at]
        values += byte in (_COMMA, _COLON, _BRACKET)
        at = 1 + (_closing_quote(json, at) if byte == _QUOTE else at)
    return values > most


def _closing_quote(json: bytes, at: int) -> int:
    """Of the string that opens there, or else the length of `json`."""
    while (at := intrinsics.find_byte(json, _QUOTE, at + 1)) < len(json):
        backslashes = 0
        while json[at - 1 - backslashes] == _BACKSLASH:
            backslashes += 1
        if backslashes % 2 == 0:
            break
    return at
