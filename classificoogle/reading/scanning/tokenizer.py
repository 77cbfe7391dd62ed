"""Cutting HTML into text and tags, after https://html.spec.whatwg.org/#tokenization

Names are known by their hashes. Attributes are only located, and only those that anything reads.
No stretch of the page is searched twice, so the time is linear.
"""

from classificoogle.reading.scanning.kinds import (
    ATTRIBUTES,
    CDATA,
    COMMENT,
    END,
    END_TAG,
    START_TAG,
    TEXT,
)
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import zeros

# What a byte ends: everything, a tag's name, an attribute's name, a value without quotes.
_WHITE, _ENDS_TAG_NAME, _ENDS_NAME, _ENDS_VALUE = 1, 2, 4, 8
_ENDS = [
    {**dict.fromkeys(b" \t\n\f\r", 15), ord(">"): 14, ord("/"): 6, ord("="): 4}.get(byte, 0)
    for byte in range(256)
]
_LOWER = list(bytes(range(256)).lower())
_ATTRIBUTE_SLOTS = 128


def name_hash(name: bytes) -> int:
    hashed = 0
    for byte in name:
        hashed = _with_byte(hashed, byte)
    return hashed


def _with_byte(hashed: int, byte: int) -> int:
    # Names of up to nine ASCII characters cannot collide.
    return (hashed * 131 + _LOWER[byte]) & intrinsics.LOW_64


class Tokenizer:
    """After `advance`, the token is `html[start:at]`."""

    def __init__(self) -> None:
        self._value_starts = zeros("q", len(ATTRIBUTES))
        self._value_ends = zeros("q", len(ATTRIBUTES))
        self._attribute_hashes = zeros("Q", _ATTRIBUTE_SLOTS)
        self._attribute_numbers = zeros("q", _ATTRIBUTE_SLOTS)
        for number, name in enumerate(ATTRIBUTES):
            hashed = name_hash(name.encode())
            slot = self._slot_of(hashed)
            self._attribute_hashes[slot], self._attribute_numbers[slot] = hashed, number
        self.reset(b"")

    def reset(self, html: bytes) -> None:
        self.html = html
        self.start = self.at = 0
        # Where a tag, comment or raw text begins that runs on to the end of the page.
        self.unclosed_at = len(html)
        # Of the last tag: its name's hash and end, its attributes as bits, and whether it has "/>".
        self.name = self.name_end = self.attributes = 0
        self.closes_itself = False
        self._next_dashes = -1
        self._comments_close = True

    def advance(self, in_foreign: bool, has_text: bool) -> int:
        """Move to the next token, and return its kind."""
        html, size = self.html, len(self.html)
        self.start = at = self.at
        if at >= size:
            return END
        if html[at] != ord("<") or at + 1 == size:
            self.at = intrinsics.find_byte(html, ord("<"), at + 1)
            return TEXT
        second = html[at + 1]
        if _is_letter(second):
            return self._tag(at + 1, START_TAG)
        if second == ord("/") and at + 2 < size:
            if _is_letter(html[at + 2]):
                return self._tag(at + 2, END_TAG)
        elif second == ord("!"):
            if at + 3 < size and html[at + 2] == html[at + 3] == ord("-"):
                return self._comment(at + 4, has_text)
            if in_foreign and html[at + 2 : at + 9] == b"[CDATA[":
                end = html.find(b"]]>", at)
                self.at = (size if end < 0 else end) + 3
                return CDATA
        elif second != ord("?"):
            self.at = intrinsics.find_byte(html, ord("<"), at + 1)
            return TEXT
        return self._stray_markup(at + 2)

    def has(self, attribute: int) -> bool:
        return self.attributes >> attribute & 1 == 1

    def value_start(self, attribute: int) -> int:
        return self._value_starts[attribute]

    def value_end(self, attribute: int) -> int:
        return self._value_ends[attribute]

    def raw_value(self, attribute: int) -> bytes:
        if not self.has(attribute):
            return b""
        return self.html[self._value_starts[attribute] : self._value_ends[attribute]]

    def raw_text_end(self, name: bytes) -> int:
        """Where the end tag of an element such as `style` begins, or else the page's length."""
        html, size = self.html, len(self.html)
        at = intrinsics.find_byte(html, ord("<"), self.at)
        while at < size and not self._is_end_tag(at, name):
            at = intrinsics.find_byte(html, ord("<"), at + 1)
        return at

    def script_end(self) -> int:
        """Like `raw_text_end`. Between "<!--" and "-->", a script may write a whole script."""
        html, size = self.html, len(self.html)
        escaped_until = 0
        is_within_another = False
        at = intrinsics.find_byte(html, ord("<"), self.at)
        while at < size:
            is_escaped = at < escaped_until
            if self._is_end_tag(at, b"script"):
                if not (is_escaped and is_within_another):
                    break
                is_within_another = False
            elif is_escaped:
                is_within_another = is_within_another or self._is_name_at(at + 1, b"script")
            elif self._stands_at(at + 1, b"!--"):
                escaped_until, is_within_another = self._dashes_from(at + 2), False
            at = intrinsics.find_byte(html, ord("<"), at + 1)
        return at

    def _tag(self, at: int, kind: int) -> int:
        html, size = self.html, len(self.html)
        hashed = 0
        while at < size and not _ENDS[html[at]] & _ENDS_TAG_NAME:
            hashed = _with_byte(hashed, html[at])
            at += 1
        self.name, self.name_end, self.attributes = hashed, at, 0
        self.closes_itself = False
        while at < size and (byte := html[at]) != ord(">"):
            self.closes_itself = byte == ord("/")
            at = at + 1 if _ENDS[byte] & _ENDS_TAG_NAME else self._attribute(at)
        if at >= size:
            self._skip_to(size)
            return END
        self.at = at + 1
        return kind

    def _attribute(self, at: int) -> int:
        """Note the attribute that begins here, and return where it ends."""
        html, size = self.html, len(self.html)
        hashed = _with_byte(0, html[at])
        at += 1
        while at < size and not _ENDS[html[at]] & _ENDS_NAME:
            hashed = _with_byte(hashed, html[at])
            at += 1
        start = end = at = self._past_white(at)
        if at < size and html[at] == ord("="):
            start = at = self._past_white(at + 1)
            if at < size and (html[at] == ord('"') or html[at] == ord("'")):
                start, end = at + 1, intrinsics.find_byte(html, html[at], at + 1)
                at = end + 1
            else:
                while at < size and not _ENDS[html[at]] & _ENDS_VALUE:
                    at += 1
                end = at
        slot = self._slot_of(hashed)
        number = self._attribute_numbers[slot]
        # Of two with one name, the first counts.
        if self._attribute_hashes[slot] and not self.has(number):
            self.attributes |= 1 << number
            self._value_starts[number], self._value_ends[number] = start, end
        return at

    def _slot_of(self, hashed: int) -> int:
        """The slot of that attribute's name, or else an empty one."""
        slot = hashed & (_ATTRIBUTE_SLOTS - 1)
        while (found := self._attribute_hashes[slot]) and found != hashed:
            slot = (slot + 1) & (_ATTRIBUTE_SLOTS - 1)
        return slot

    def _comment(self, start: int, has_text: bool) -> int:
        html, size = self.html, len(self.html)
        end = first = intrinsics.find_byte(html, ord(">"), start)
        while end < size and self._comments_close:
            if html[end - 1] == ord("-") and html[end - 2] == ord("-"):
                return self._skip_to(end)
            if end >= start + 3 and self._stands_at(end - 3, b"--!"):
                return self._skip_to(end)
            end = intrinsics.find_byte(html, ord(">"), end + 1)
        # It would hide the whole page. Early browsers ended such a comment at any ">".
        if has_text and self._comments_close:
            return self._skip_to(size)
        self._comments_close = False
        return self._skip_to(first)

    def _stray_markup(self, start: int) -> int:
        """It counts as a comment. A run such as "<!a><!b>", as some archives have, is one."""
        html, size = self.html, len(self.html)
        end = intrinsics.find_byte(html, ord(">"), start)
        while end + 3 < size and html[end + 1] == ord("<") and html[end + 2] == ord("!"):
            if not _is_letter(html[end + 3]):
                break
            self.start, end = end + 1, intrinsics.find_byte(html, ord(">"), end + 3)
        return self._skip_to(end)

    def _skip_to(self, last: int) -> int:
        if last >= len(self.html):
            self.unclosed_at = self.start
        self.at = last + 1
        return COMMENT

    def _dashes_from(self, at: int) -> int:
        """The place of the next "-->", or else the page's length."""
        if self._next_dashes < at:
            found = self.html.find(b"-->", at)
            self._next_dashes = len(self.html) if found < 0 else found
        return self._next_dashes

    def _past_white(self, at: int) -> int:
        html = self.html
        while at < len(html) and _ENDS[html[at]] & _WHITE:
            at += 1
        return at

    def _is_end_tag(self, at: int, name: bytes) -> bool:
        return self._stands_at(at + 1, b"/") and self._is_name_at(at + 2, name)

    def _is_name_at(self, at: int, name: bytes) -> bool:
        end = at + len(name)
        if end >= len(self.html) or not self._stands_at(at, name):
            return False
        return _ENDS[self.html[end]] & _ENDS_TAG_NAME != 0

    def _stands_at(self, at: int, lower: bytes) -> bool:
        html = self.html
        if at + len(lower) > len(html):
            return False
        for place in range(len(lower)):  # noqa: SIM110
            if _LOWER[html[at + place]] != lower[place]:
                return False
        return True


def _is_letter(byte: int) -> bool:
    return ord("a") <= byte | 0x20 <= ord("z")
