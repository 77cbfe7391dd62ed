"""A page's features: 32-bit keys, each the hash of a word in a block, then that block's number."""

import secrets
import threading
from typing import Any

import numpy as np

from classificoogle.features.blocks.characters import VALUES
from classificoogle.features.blocks.content import find_headline, mark_content
from classificoogle.features.blocks.definitions import BLOCK_MASK, BLOCKS, LETTERS, PAIRS, STEMS
from classificoogle.features.blocks.structure import Structure
from classificoogle.features.blocks.tokens import Features, Tokens
from classificoogle.features.blocks.words import Words
from classificoogle.reading.zones import CONTENT, OPENING, TITLE
from classificoogle.runtime.memory import Numbers, zeros

_OPENING_WORDS = 60
_MOST_LETTERS = 320
_ALL_BITS = 2**32 - 1
_MIXER, _OTHER_MIXER = 0x9E3779B1, 0x85EBCA6B
_SALT = 0x27D4EB21  # 1 modulo 32

# A stream is one form of one block. Each has its zones, its form and its block's number here.
_ROWS = [(each.zones, form, number) for number, each in enumerate(BLOCKS) for form in each.forms]
_STREAMS: Numbers = np.array(_ROWS, np.int32).data
# Odd and unknown, so that no page can be written to crowd the table. It changes no result.
_SCATTER = secrets.randbits(32) | 1

_threads = threading.local()


def extract(page: Structure) -> "Extractor":
    """This thread's extractor, which holds the page's features until it is given the next."""
    extractor: Extractor | None = getattr(_threads, "extractor", None)
    if extractor is None:
        extractor = _threads.extractor = Extractor()
    extractor.read(page.text, page.zones)
    return extractor


class Extractor:
    def __init__(self) -> None:
        self._words = Words()
        self._forms, self._salts = zeros("i", len(_STREAMS)), zeros("I", len(_STREAMS))
        self._letters, self._owners = zeros("I", _MOST_LETTERS + 1), zeros("i", _MOST_LETTERS + 1)
        self._line_zones, self._word_zones = zeros("i", 1), zeros("i", 1)
        self._allocate(4096)

    def _allocate(self, size: int) -> None:
        """Make room for so many occurrences."""
        self._keys, self._sources = zeros("I", size), zeros("i", size)
        self._occurrences = zeros("i", size)
        self._slots = zeros("i", 6 * size)
        # The first `size` of these are the different features. The last two are for their reader.
        self.keys, self.counts = zeros("I", size), zeros("i", size)
        self.columns, self.values = zeros("i", size), zeros("f", size)

    def read(self, text: str, zones: list[int]) -> None:
        words, lines = self._words, len(zones)
        words.cut(text)
        if lines > len(self._line_zones):
            self._line_zones = zeros("i", 2 * lines)
        if words.count > len(self._word_zones):
            self._word_zones = zeros("i", 2 * words.count)
        if (most := words.count * len(_STREAMS) + _MOST_LETTERS) > len(self._keys):
            self._allocate(2 * most)
        for line in range(lines):
            self._line_zones[line] = zones[line]
        mark_content(self._line_zones, lines, words)
        for line in range(lines):
            for word in range(words.firsts[line], words.firsts[line + 1]):
                self._word_zones[word] = self._line_zones[line]
        self._read_opening(lines)
        self._found = 0
        self._add_word_features()
        self._add_letter_runs()
        self._count()

    def features(self) -> Features:
        return Features(_copied(self.keys, self.size), _copied(self.counts, self.size))

    def tokens(self) -> Tokens:
        words, count = self._words, self._words.count
        return Tokens(
            words.text,
            _copied(words.starts, count),
            _copied(words.ends, count),
            _copied(words.hashes, count),
            _copied(self._word_zones, count),
            self.features(),
            _copied(self._occurrences, self._found),
            _copied(self._sources, self._found),
        )

    def _read_opening(self, lines: int) -> None:
        """Mark the content's first words from the headline on. Spell them out, after the title."""
        words = self._words
        self._spelled = end = 0
        if lines and self._line_zones[0] == TITLE:
            end = self._spell(0)
        room = _OPENING_WORDS
        for line in range(find_headline(self._line_zones, lines, words), lines):
            if self._line_zones[line] & CONTENT:
                first, size = words.firsts[line], min(words.size_of(line), room)
                for word in range(first, first + size):
                    self._word_zones[word] |= OPENING
                if self._spelled < _MOST_LETTERS:
                    end = self._spell(line)
                room -= size
                if not room:
                    break
        self._letters[self._spelled] = VALUES[ord(words.text[end])] & _ALL_BITS

    def _spell(self, line: int) -> int:
        """Take in a line's characters, with the mark before it, and return where they end."""
        words, text = self._words, self._words.text
        start = words.marks[line]
        end = min(words.marks[line + 1], start + _MOST_LETTERS - self._spelled)
        following = words.firsts[line]
        for at in range(start, end):
            while following < words.count and words.starts[following] <= at:
                following += 1
            self._letters[self._spelled] = VALUES[ord(text[at])] & _ALL_BITS
            self._owners[self._spelled] = max(following - 1, 0)
            self._spelled += 1
        return end

    def _add_word_features(self) -> None:
        words, forms, salts = self._words, self._forms, self._salts
        keys, sources, found = self._keys, self._sources, self._found
        zones = streams = 0
        for word in range(words.count):
            if self._word_zones[word] != zones:
                zones = self._word_zones[word]
                streams = self._choose_streams(zones)
            whole, stem = words.hashes[word], words.stems[word]
            pair = stem * _MIXER + (words.stems[word + 1] if word + 1 < words.count else 0)
            for stream in range(streams):
                form = forms[stream]
                hashed = stem if form == STEMS else pair if form == PAIRS else whole
                keys[found] = ((hashed & ~BLOCK_MASK) + salts[stream]) & _ALL_BITS
                sources[found] = word
                found += 1
        self._found = found

    def _choose_streams(self, zones: int) -> int:
        """Note the streams that a word in these zones goes into, and return how many."""
        chosen = 0
        for stream in range(len(_STREAMS)):
            if _STREAMS[stream, 0] & zones:
                self._forms[chosen] = _STREAMS[stream, 1]
                self._salts[chosen] = (_STREAMS[stream, 2] * _SALT) & _ALL_BITS
                chosen += 1
        return chosen

    def _add_letter_runs(self) -> None:
        """Every run of four spelled characters. All that parts words counts as a space."""
        letters = self._letters
        for at in range(self._spelled - 2):
            first = letters[at] * _MIXER + letters[at + 1]
            hashed = first * _OTHER_MIXER + letters[at + 2] * _MIXER + letters[at + 3]
            self._keys[self._found] = ((hashed & ~BLOCK_MASK) + LETTERS * _SALT) & _ALL_BITS
            # It belongs to the word that its third character is in, or follows.
            self._sources[self._found] = self._owners[at + 2]
            self._found += 1

    def _count(self) -> None:
        """Count the occurrences of each key in a hash table, whose slots hold 1 + its number."""
        slots, keys, counts = self._slots, self.keys, self.counts
        found, given, occurrences, scatter = self._found, self._keys, self._occurrences, _SCATTER
        bits = 4
        while 1 << bits < 3 * found:
            bits += 1
        for slot in range(1 << bits):
            slots[slot] = 0
        for number in range(found):
            counts[number] = 0
        size = 0
        for occurrence in range(found):
            key = given[occurrence]
            slot = ((key * scatter) & _ALL_BITS) >> (32 - bits)
            # An empty slot stands for this key as a new one. So there is no branch on that, which
            # the processor could not foresee.
            keys[size] = key
            while True:
                number = slots[slot] - 1
                number += (number < 0) * (size + 1)
                if keys[number] == key:
                    break
                slot = (slot + 1) & ((1 << bits) - 1)
            slots[slot], occurrences[occurrence] = number + 1, number
            counts[number] += 1
            size += number == size
        self.size = size


def _copied(numbers: Numbers, size: int) -> Any:
    return np.asarray(numbers)[:size].copy()
