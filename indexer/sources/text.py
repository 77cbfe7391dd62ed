"""The text of a source, in whatever encoding it was saved."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.streams import HEAD_BYTES, Lookahead, Source
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.decoding.guessing import guess_encoding

# Above the largest page that can be read, even with all of it escaped.
MAX_RECORD_CHARACTERS = 64_000_000

T = TypeVar("T")

# It makes one character of each byte.
_AS_BYTES = "latin-1"
_LINE_END = re.compile(r"\r\n?|\n")
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def check_encoding(label: str) -> str:
    try:
        b"\0\0\0\0".decode(label, "replace")
    except (LookupError, ValueError) as error:
        raise ClassificoogleError(
            "bad_request", f"{label!r} is not an encoding. Try utf-8, cp1250 or mac-roman."
        ) from error
    return label


def unicode_encoding(head: bytes) -> str | None:
    """The encoding that a byte order mark or the zero bytes of UTF-16 give away."""
    for bom, name in _BOMS:
        if head.startswith(bom):
            return name
    even, odd = head[0:2000:2], head[1:2000:2]
    for high, low, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) <= len(low) / 20:
            return name
    return None


def storable(text: str) -> str:
    """With U+FFFD for each lone half of a surrogate pair: an escape can spell one, UTF-8 cannot."""
    return encode(text).decode()


def opening(head: bytes) -> str:
    """The text from its first visible character, read well enough to tell its format."""
    return head.decode(unicode_encoding(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")


def first_lines(head: bytes, count: int) -> list[str]:
    """Of `opening`, and one at least."""
    return _LINE_END.split(opening(head), count)[:count]


def head_text(source: Source, encoding: str | None = None) -> str:
    return source.head.decode(_codec(source, encoding), "replace").lstrip("\ufeff")


def read_lines(source: Source, encoding: str | None, newline: str) -> Iterator[str | None]:
    """The lines with their ends. One too long to hold is passed over, and stands as None."""
    return _read_lines(source, encoding, newline, bytes.decode)


def read_lines_to_parse(source: Source, encoding: str | None) -> Iterator[str | bytes | None]:
    """Likewise, but a line may stay in UTF-8, which a parser would only make of it again."""
    return _read_lines(source, encoding, "\n", _valid_utf8)


def _valid_utf8(line: bytes) -> bytes:
    line.decode()
    return line


def _read_lines(
    source: Source, encoding: str | None, newline: str, from_utf8: Callable[[bytes], T]
) -> Iterator[str | T | None]:
    name = _codec(source, encoding)
    # A few stray bytes in UTF-8 look like one of Windows' alphabets too. Unlike Chinese, a line in
    # those is hardly ever valid UTF-8 by chance, so each line can speak for itself.
    if encoding or not name.startswith(("utf-8", "cp125")):
        return _lines(source, name, newline)
    return _with_late_guess(_lines(source, _AS_BYTES, newline), from_utf8)


def _with_late_guess(
    lines: Iterator[str | None], from_utf8: Callable[[bytes], T], guess: str | None = None
) -> Iterator[str | T | None]:
    """Lines that are not UTF-8 are read in the code page that the first of them suggest."""
    for line in lines:
        if line is None or line.isascii():
            yield line
            continue
        raw = line.encode(_AS_BYTES)
        while raw.startswith(codecs.BOM_UTF8):
            raw = raw.removeprefix(codecs.BOM_UTF8)
        try:
            yield from_utf8(raw)
        except UnicodeDecodeError:
            if guess is None:
                break
            yield raw.decode(guess, "replace")
    else:
        return
    rest = Lookahead(chain([line], lines), lambda line: len(line or ""))
    guess = guess_encoding(b"".join(map(_unless_utf8, rest.peek(HEAD_BYTES, HEAD_BYTES))))
    yield from _with_late_guess(iter(rest), from_utf8, guess)


def _unless_utf8(line: str | None) -> bytes:
    raw = (line or "").encode(_AS_BYTES)
    try:
        raw.decode()
    except UnicodeDecodeError:
        return raw
    return b""


def _lines(source: Source, encoding: str, newline: str) -> Iterator[str | None]:
    text = io.TextIOWrapper(source.stream, encoding, "replace", newline)
    while line := text.readline(MAX_RECORD_CHARACTERS):
        if len(line) < MAX_RECORD_CHARACTERS:
            # Files that were joined end to end have a byte order mark at each seam.
            yield line.lstrip("\ufeff")
            continue
        while line and line[-1] not in (newline or "\r\n"):
            line = text.readline(1 << 20)
        yield None


def read_chunks(source: Source) -> Iterator[str]:
    """The text in pieces of no set length, with U+FFFD for bad bytes."""
    decoder = codecs.getincrementaldecoder(unicode_encoding(source.head) or "utf-8")("replace")
    while chunk := source.stream.read1():
        yield decoder.decode(chunk)


def _codec(source: Source, encoding: str | None) -> str:
    return check_encoding(unicode_encoding(source.head) or encoding or guess_encoding(source.head))
