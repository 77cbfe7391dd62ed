"""Cutting text of any script into hashed words.

A word is a run of letters and digits, without case or accents. Its stem is its first letters,
with all digits alike, which needs no rules for a language. Scripts that are written without
spaces give a word of a few characters at every position.
"""

import sys

from classificoogle.features.blocks.characters import GAP, SPACED, UNMET, VALUES, WIDTHS, meet
from classificoogle.reading import document
from classificoogle.runtime.memory import Numbers, zeros

STEM_LENGTH = 5

APART, JOINED = ord(document.APART), ord(document.JOINED)
_UTF_32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
_BASE = 0x9E3779B97F4A7C15
_ALL_BITS, _LOW_BITS = 2**64 - 1, 2**32 - 1


class Words:
    """The words of the text that was last cut. A word belongs to the line in which it starts."""

    def __init__(self) -> None:
        self._allocate(1024)

    def _allocate(self, size: int) -> None:
        # By word: its hash, its stem's, and its span in the text.
        self.hashes, self.stems = zeros("I", size), zeros("I", size)
        self.starts, self.ends = zeros("i", size), zeros("i", size)
        # By line, and once more for the end: the place of the mark before it, and its first word.
        self.marks, self.firsts = zeros("i", size), zeros("i", size)

    def cut(self, text: str) -> None:
        """`text` is made of lines as that of a `Document` is."""
        size = len(text)
        if size > len(self.hashes):
            self._allocate(2 * size)
        self.text = text
        self.codes = memoryview(text.encode(_UTF_32, "surrogatepass")).cast("I")
        self.count = self._lines = 0
        self._cut(self.codes, WIDTHS, VALUES)

    def _cut(self, codes: Numbers, widths: Numbers, values: Numbers) -> None:
        at, size, base = 0, len(codes), _BASE
        while at < size:
            code = codes[at]
            width = widths[code] or _width_of(code)
            if width == GAP:
                if code < ord(" ") and (code == APART) | (code == JOINED):
                    self._add_line(at, self.count)
                at += 1
                continue
            start = at
            # A word is hashed in two steps, as its stem is its first letters.
            stop = at + (STEM_LENGTH if width == SPACED else width // 2)
            hashed, stem, power, has_stem = 0, 0, base, False
            while True:
                while widths[code] == width and at < stop:
                    hashed = (hashed + values[code] * power) & _ALL_BITS
                    power = (power * base) & _ALL_BITS
                    at += 1
                    code = codes[at]
                if at == stop:
                    if has_stem:
                        break
                    stem, has_stem = hashed, True
                    stop = size if width == SPACED else at + width // 2
                elif (widths[code] == GAP and code != JOINED) or not self._goes_on(at, width):
                    break
                elif code == JOINED:
                    at, stop = at + 1, stop + 1
                    code = codes[at]
            word = self.count
            self.hashes[word] = hashed >> 32
            self.stems[word] = (stem if has_stem else hashed) & _LOW_BITS
            self.starts[word], self.ends[word] = start, at
            self.count = word + 1
            # Without spaces, the next word starts at the next character.
            at = at if width == SPACED else start + 1

    def size_of(self, line: int) -> int:
        return self.firsts[line + 1] - self.firsts[line]

    def _goes_on(self, at: int, width: int) -> bool:
        """Whether a word goes on with a character that is new here, or across an inline tag."""
        code = self.codes[at]
        if code != JOINED:
            return _width_of(code) == width
        goes_on = _width_of(self.codes[at + 1]) == width
        if goes_on and width == SPACED:
            self._add_line(at, self.count + 1)
        return goes_on

    def _add_line(self, mark: int, first: int) -> None:
        self.marks[self._lines], self.firsts[self._lines] = mark, first
        self._lines += 1


def _width_of(code: int) -> int:
    if WIDTHS[code] == UNMET:
        meet(code)
    return WIDTHS[code]
