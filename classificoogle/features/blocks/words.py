# cython: boundscheck=False
"""Cutting text of any script into hashed words.

A word is a run of letters and digits, as a `Spelling` has them. Its stem is its first letters,
with all digits alike, which needs no rules for a language. Scripts that are written without
spaces give a word of a few characters at every position.

No index needs a check: the mark that ends the text ends every word, a text has no more words or
lines than characters, and the tables have every code point.
"""

from classificoogle.features.blocks.characters import GAP, IGNORED, SPACED, UNMET, Characters
from classificoogle.reading import document
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

STEM_LENGTH = 5

APART, JOINED = ord(document.APART), ord(document.JOINED)
_BASE = 0x9E3779B97F4A7C15


class Words:
    """The words of the text that was last cut. A word belongs to the line in which it starts."""

    def __init__(self, characters: Characters) -> None:
        self._meet, self.widths, self.values = characters.meet, characters.widths, characters.values
        self._allocate(2**17)

    def _allocate(self, size: int) -> None:
        self.codes = zeros("I", size)
        # By word: its hash, its stem's, and its span in the text.
        self.hashes, self.stems = zeros("I", size), zeros("I", size)
        self.starts, self.ends = zeros("i", size), zeros("i", size)
        # By line, and once more for the end: the place of the mark before it, and its first word.
        self.marks, self.firsts = zeros("i", size), zeros("i", size)

    def cut(self, text: str) -> None:
        """`text` is made of lines as that of a `Document` is."""
        size = len(text)
        if not text.endswith(document.APART):
            raise ValueError("a text without its last mark")
        if size > len(self.hashes):
            self._allocate(2 * size)
        self.text = text
        intrinsics.copy_codes(text, self.codes)
        self.count = self._lines = 0
        self._cut(self.codes, self.widths, self.values)

    def _cut(self, codes: Numbers, widths: Numbers, values: Numbers) -> None:
        at, size, base = 0, len(self.text), _BASE
        while at < size:
            code = codes[at]
            width = widths[code] or self._width_of(code)
            if width >= IGNORED:
                if code < ord(" ") and (code == APART) | (code == JOINED):
                    self._add_line(at, self.count)
                at += 1
                continue
            start, length, hashed, stem, power = at, 0, 0, 0, base
            stem_length = STEM_LENGTH if width == SPACED else width // 2
            longest = size if width == SPACED else width
            while True:
                while widths[code] == width and length < longest:
                    hashed = (hashed + values[code] * power) & intrinsics.LOW_64
                    power = (power * base) & intrinsics.LOW_64
                    stem = hashed if length < stem_length else stem
                    at, length = at + 1, length + 1
                    code = codes[at]
                has_ended = length == longest or (widths[code] == GAP and code != JOINED)
                if has_ended or not self._goes_on(at, width):
                    break
                at += widths[code] != width
                code = codes[at]
            word = self.count
            self.hashes[word], self.stems[word] = hashed >> 32, stem & intrinsics.LOW_32
            self.starts[word], self.ends[word] = start, at
            self.count = word + 1
            # Without spaces, the next word starts at the next character.
            at = at + (code == ord(" ")) if width == SPACED else start + 1

    def _goes_on(self, at: int, width: int) -> bool:
        """Whether a word goes on with a new or an ignored character, or across an inline tag."""
        is_tag = self.codes[at] == JOINED
        following = self._width_of(self.codes[at + is_tag])
        goes_on = following in (width, IGNORED)
        if goes_on and is_tag and width == SPACED:
            self._add_line(at, self.count + 1)
        return goes_on

    def _add_line(self, mark: int, first: int) -> None:
        self.marks[self._lines], self.firsts[self._lines] = mark, first
        self._lines += 1

    def _width_of(self, code: int) -> int:
        if self.widths[code] == UNMET:
            self._meet(code)
        return self.widths[code]
