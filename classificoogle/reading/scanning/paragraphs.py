"""From plain text in UTF-8 to a `Document`."""

from classificoogle.reading.document import Document
from classificoogle.reading.scanning.kinds import NO_REFERENCES
from classificoogle.reading.scanning.text import Text
from classificoogle.reading.unicode import composed
from classificoogle.reading.zones import BODY
from classificoogle.runtime import intrinsics


def scan_paragraphs(plain: bytes) -> Document:
    """Each paragraph is a line. Only an empty line ends one."""
    text, size = Text(), len(plain)
    start = paragraphs = 0
    while start < size:
        end = intrinsics.find_byte(plain, ord("\n"), start)
        while end < size and not _is_empty_line(plain, end + 1):
            end = intrinsics.find_byte(plain, ord("\n"), end + 1)
        text.add(plain, start, end, NO_REFERENCES)
        paragraphs += not text.starts_line()
        text.end_line(True)
        start = end + 1
    return Document(composed(text.decoded(0, text.size)), [BODY] * paragraphs)


def _is_empty_line(plain: bytes, at: int) -> bool:
    at += at < len(plain) and plain[at] == ord("\r")
    return at < len(plain) and plain[at] == ord("\n")
