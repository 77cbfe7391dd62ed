"""Cutting text of any script into hashed words.

A word is a run of letters and digits, without case or accents. Its stem is its first letters,
with all digits alike, which needs no rules for a language. Scripts that are written without
spaces give a word of a few characters at every position.
"""

from classificoogle.features.blocks.characters import GAP, SPACED, UNMET, VALUES, WIDTHS, meet
from classificoogle.reading import document
from classificoogle.runtime.memory import zeros

STEM_LENGTH = 5

APART, JOINED = ord(document.APART), ord(document.JOINED)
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
        self.count = self._lines = at = 0
        while at < size:
            code = ord(text[at])
            width = _width_of(code)
            if width == GAP:
                if code == APART or code == JOINED:  # noqa: SIM109
                    self._add_line(at, self.count)
                at += 1
            elif width == SPACED:
                at = self._add_word(at, width, size, STEM_LENGTH)
            else:
                self._add_word(at, width, width, width // 2)
                at += 1

    def size_of(self, line: int) -> int:
        return self.firsts[line + 1] - self.firsts[line]

    def _add_word(self, start: int, width: int, longest: int, stem_length: int) -> int:
        """Hash the characters of this width from `start` on, and return where they end."""
        text, at = self.text, start
        code = ord(text[at])
        hashed = stem = length = 0
        power = _BASE
        while True:
            hashed = (hashed + VALUES[code] * power) & _ALL_BITS
            power = (power * _BASE) & _ALL_BITS
            length += 1
            at += 1
            stem = hashed if length <= stem_length else stem
            code = ord(text[at])
            if length == longest:
                break
            if _width_of(code) != width:
                if code != JOINED or _width_of(ord(text[at + 1])) != width:
                    break
                if width == SPACED:
                    self._add_line(at, self.count + 1)
                at += 1
                code = ord(text[at])
        word = self.count
        self.hashes[word], self.stems[word] = hashed >> 32, stem & _LOW_BITS
        self.starts[word], self.ends[word] = start, at
        self.count = word + 1
        return at

    def _add_line(self, mark: int, first: int) -> None:
        self.marks[self._lines], self.firsts[self._lines] = mark, first
        self._lines += 1


def _width_of(code: int) -> int:
    if WIDTHS[code] == UNMET:
        meet(code)
    return WIDTHS[code]
