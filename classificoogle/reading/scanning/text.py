"""Gathering text in UTF-8: references resolved, white space folded, and lines kept apart."""

from html.entities import html5

from classificoogle.reading import document
from classificoogle.reading.scanning.kinds import IN_ATTRIBUTE, NO_REFERENCES
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers

SPACE, AMPERSAND, HASH, SEMICOLON, EQUALS = b" &#;="
APART, JOINED = ord(document.APART), ord(document.JOINED)

_ENTITIES = {name.encode(): text for name, text in html5.items()}
_LONGEST_ENTITY = max(map(len, _ENTITIES))
# Only a few old names may go without their semicolon.
_LONGEST_BARE_ENTITY = 6
# References to these controls mean what the same bytes do in windows-1252.
_WINDOWS = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)
)
# For each byte, what is written for it, or 0 if it needs a closer look: "&", NUL, and the first
# bytes of wider spaces and of the soft hyphen.
_LOOKED_AT = {ord("&"), 0xC2, 0xE1, 0xE2, 0xE3}  # In a bytes literal, C would take them as signed.
_COPIED = [
    0 if byte in _LOOKED_AT else SPACE if byte < 128 and chr(byte).isspace() else byte
    for byte in range(256)
]


class Text:
    """Its last byte is its state: a space or a line's mark there waits for more text."""

    def __init__(self) -> None:
        self._store = bytearray(4096)
        self._data = memoryview(self._store)
        self.clear()

    def clear(self) -> None:
        self._data[0] = APART
        self.size = 1

    def decoded(self, start: int, end: int) -> str:
        return self._store[start:end].decode("utf-8", "replace")

    def line(self) -> str:
        """All of it, for a text that has only one line."""
        end = self.size - (self._data[self.size - 1] == SPACE)
        return self.decoded(1, end)

    def starts_line(self) -> bool:
        last = self._data[self.size - 1]
        return last in (APART, JOINED)

    def end_line(self, is_apart: bool) -> None:
        """At a tag. If it is inline, a word may go on in the next line."""
        last = self._data[self.size - 1]
        if last == SPACE or (last == JOINED and is_apart):
            self._data[self.size - 1] = APART
        elif not self.starts_line():
            self._reserve(1)
            self._put(APART if is_apart else JOINED)

    def add_space(self) -> None:
        last = self._data[self.size - 1]
        if last == JOINED:
            self._data[self.size - 1] = APART
        elif last != SPACE and last != APART:
            self._reserve(1)
            self._put(SPACE)

    def add(self, html: bytes, at: int, end: int, references: int) -> None:
        """Add `html[at:end]`. `references` is NO_REFERENCES, IN_TEXT or IN_ATTRIBUTE."""
        self._reserve(2 * (end - at))  # No reference stands for twice its own length.
        while at < end:
            byte = html[at]
            if _COPIED[byte] == SPACE:
                self.add_space()
                at += 1
                while at < end and _COPIED[html[at]] == SPACE:
                    at += 1
            elif copied := intrinsics.copy_ascii(html, at, end, AMPERSAND, self._data, self.size):
                at, self.size = at + copied, self.size + copied
            elif _COPIED[byte]:
                at = self._add_plain(html, at, end, self._data)
            elif byte != AMPERSAND:
                at = self._add_wide(html, at, end)
            elif references == NO_REFERENCES or at + 2 >= end:
                self._put(byte)
                at += 1
            elif html[at + 1] == HASH:
                at = self._add_numbered(html, at, end)
            else:
                at = self._add_named(html, at, end, references == IN_ATTRIBUTE)

    def _add_plain(self, html: bytes, at: int, end: int, data: Numbers) -> int:
        """Copy bytes up to one that needs a closer look. The first is no space."""
        size, last = self.size, 0
        while at < end and (byte := _COPIED[html[at]]):
            # A second space is written too, and then written over.
            data[size] = byte
            size += (byte ^ ord(" ") | last ^ ord(" ")) != 0
            last = byte
            at += 1
        self.size = size
        return at

    def _add_wide(self, html: bytes, at: int, end: int) -> int:
        """Add the character of two or three bytes that may start here."""
        first = html[at]
        length = 2 if first == 0xC2 else 3
        code = first & 0x0F if length == 3 else 2
        for place in range(at + 1, at + length):
            if not first or place >= end or html[place] >> 6 != 2:
                if first:
                    self._put(first)  # Decoding will replace it. NUL is dropped.
                return at + 1
            code = code << 6 | html[place] & 0x3F
        self._add_character(code)
        return at + length

    def _add_numbered(self, html: bytes, start: int, end: int) -> int:
        base = 16 if html[start + 2] | 0x20 == ord("x") else 10
        first = at = start + 2 + (base == 16)
        code = 0
        while at < end and (digit := _digit_value(html[at])) < base:
            code = min(code * base + digit, 0x110000)
            at += 1
        if at == first:
            self._put(AMPERSAND)
            return start + 1
        if 128 <= code < 160:
            code = ord(_WINDOWS[code - 128])
        elif not 0 < code < 0x110000 or 0xD800 <= code < 0xE000:
            code = 0xFFFD
        self._add_character(code)
        return at + (at < end and html[at] == SEMICOLON)

    def _add_named(self, html: bytes, start: int, end: int, in_attribute: bool) -> int:
        first = stop = start + 1
        while stop < min(end, first + _LONGEST_ENTITY) and _digit_value(html[stop]) < 36:
            stop += 1
        after = html[stop] if stop < end else 0
        text = None
        if after == SEMICOLON:
            text = _ENTITIES.get(html[first : stop + 1])
        if text is not None:
            stop += 1
        elif in_attribute:  # As in "?a=1&copy=2".
            text = None if after == EQUALS else _ENTITIES.get(html[first:stop])
        else:
            stop = min(stop, first + _LONGEST_BARE_ENTITY)
            while stop > first + 1 and (text := _ENTITIES.get(html[first:stop])) is None:
                stop -= 1
        if text is None:
            self._put(AMPERSAND)
            return first
        for character in text:
            self._add_character(ord(character))
        return stop

    def _add_character(self, code: int) -> None:
        if 0 <= code < 0x80:
            if _COPIED[code] == SPACE:
                self.add_space()
            else:
                self._put(code)
        elif 0x2000 <= code <= 0x200A or code in (
            0x85,
            0xA0,
            0x1680,
            0x2028,
            0x2029,
            0x202F,
            0x205F,
            0x3000,
        ):
            self.add_space()
        elif code != 0xAD:  # A soft hyphen is not shown, and does not split its word.
            following = 1 if code < 0x800 else 2 if code < 0x10000 else 3
            self._put((0xFF80 >> following | code >> 6 * following) & 0xFF)
            while following:
                following -= 1
                self._put(0x80 | code >> 6 * following & 0x3F)

    def _put(self, byte: int) -> None:
        self._data[self.size] = byte
        self.size += 1

    def _reserve(self, more: int) -> None:
        if self.size + more > len(self._data):
            self._store = self._store + bytes(self.size + more)
            self._data = memoryview(self._store)


def _digit_value(byte: int) -> int:
    """In base 36. It is 36 for all that is neither a digit nor a letter."""
    if ord("0") <= byte <= ord("9"):
        return byte - ord("0")
    lower = byte | 0x20
    return lower - ord("a") + 10 if ord("a") <= lower <= ord("z") else 36
