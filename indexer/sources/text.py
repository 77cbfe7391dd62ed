"""The text of a source, in whatever encoding it was saved."""

import codecs
import io
import re
from collections.abc import Iterator

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.streams import Source
from classificoogle.reading.decoding.encoding import encode

# Above the largest page that can be read, even with all of it escaped.
MAX_RECORD_CHARACTERS = 64_000_000

# Left around a file that was copied from a chat or a README.
CODE_FENCE = re.compile(r"```\w*\s*")

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# The code pages that spreadsheets save other scripts in.
_OTHER_SCRIPTS = [
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "cp949", "cp950", "gb18030"),
    *("cp1252", "euc_jp", "koi8_r"),
]
_STRAY_BYTES = "classificoogle.windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A file that is ASCII at its start may turn out to be from Windows further down."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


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


def guess_encoding(head: bytes) -> str:
    if name := unicode_encoding(head):
        return name
    text = head.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if bad <= 1 or good > bad:  # The head may end inside a character.
        return "utf-8"
    # Accents stand alone among ASCII letters. Too little sets the Latin code pages apart.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", head)))
    if in_runs < bad / 3:
        return "mac-roman" if _is_from_mac(head) else "cp1252"
    from charset_normalizer import from_bytes

    foreign = b" ".join(re.findall(rb"(?:[\x81-\xff][\x40-\xff]?+ ?)+", head)[:2000])
    best = from_bytes(foreign, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else "cp1252"


def _is_from_mac(head: bytes) -> bool:
    """Excel for Mac puts the small accented letters where Windows has rare signs."""
    mac = re.findall(rb"[a-z][\x87-\x90\x98\x9a-\x9f]", head)
    return len(mac) > len(re.findall(rb"[\xdf-\xff]", head)) + 1


def storable(text: str) -> str:
    """With U+FFFD for each lone half of a surrogate pair: an escape can spell one, UTF-8 cannot."""
    return encode(text).decode()


def opening(head: bytes) -> str:
    """The text from its first visible character, read well enough to tell its format."""
    return head.decode(unicode_encoding(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")


def head_text(source: Source, encoding: str | None = None) -> str:
    name, errors = _codec(source, encoding)
    return source.head.decode(name, errors).lstrip("\ufeff")


def read_lines(source: Source, encoding: str | None, newline: str) -> Iterator[str | None]:
    """The lines with their ends. One too long to hold is passed over, and stands as None."""
    name, errors = _codec(source, encoding)
    text = io.TextIOWrapper(source.stream, name, errors, newline)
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


def _codec(source: Source, encoding: str | None) -> tuple[str, str]:
    name = unicode_encoding(source.head) or encoding or guess_encoding(source.head)
    return name, _STRAY_BYTES if check_encoding(name).startswith("utf-8") else "replace"
