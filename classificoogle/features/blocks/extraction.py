"""A page's features: 32-bit keys, each the hash of a word in a block, then that block's number."""

import secrets
import threading
from typing import Any

import numpy as np

from classificoogle.features.blocks.characters import IGNORED, Characters, characters_of
from classificoogle.features.blocks.content import find_headline, mark_content
from classificoogle.features.blocks.definitions import BLOCK_MASK, BLOCKS, LETTERS, PAIRS, WORDS
from classificoogle.features.blocks.spelling import Spelling
from classificoogle.features.blocks.structure import Structure
from classificoogle.features.blocks.tokens import Features, Tokens
from classificoogle.features.blocks.words import Words
from classificoogle.reading.zones import CONTENT, OPENING, TITLE
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

_OPENING_WORDS = 60
_MOST_LETTERS = 320
_LAST_BASE = 2**31
_MIXER, _OTHER_MIXER = 0x9E3779B1, 0x85EBCA6B
_SALT = 0x27D4EB21  # 1 modulo 32

# A stream is one form of one block. Each has its zones, its form and its block's number here.
_ROWS = [(each.zones, form, number) for number, each in enumerate(BLOCKS) for form in each.forms]
_STREAMS: Numbers = np.array(sorted(_ROWS, key=lambda row: row[1]), np.int32).data
_PLAN_SIZE = 4 + len(_ROWS)
# Odd and unknown, so that no page can be written to crowd the table. It changes no result.
_SCATTER = secrets.randbits(32) | 1


class _Thread(threading.local):
    def __init__(self) -> None:
        self.extractors: dict[Spelling, Extractor] = {}


_thread = _Thread()


def extract(spelling: Spelling, page: Structure) -> "Extractor":
    """This thread's extractor, which holds the page's features until it is given the next."""
    try:
        extractor: Extractor = _thread.extractors[spelling]
    except KeyError:
        extractor = _thread.extractors[spelling] = Extractor(characters_of(spelling))
    extractor.read(page.text, page.zones)
    return extractor


class Extractor:
    def __init__(self, characters: Characters) -> None:
        self._words = Words(characters)
        self._letters, self._places = zeros("I", _MOST_LETTERS + 1), zeros("i", _MOST_LETTERS + 1)
        self._line_zones, self._word_zones = zeros("i", 1), zeros("i", 1)
        self._plans = zeros("I", 256 * _PLAN_SIZE)
        self._sums = zeros("f", 1)
        # Only what is used of it costs memory, while growing would touch all of that anew.
        self._allocate(2**18)

    def _allocate(self, size: int) -> None:
        """Make room for so many occurrences of features."""
        self._keys = zeros("I", size)
        # For each word and once more: where its occurrences begin.
        self._firsts = zeros("i", size)
        self._slots, self._base = zeros("I", 8 * size), 1
        # The first `size` of these are the different features. The rest is for their reader.
        self.keys, self.counts = zeros("I", size), zeros("i", size)
        self.columns, self.values, self.spare = zeros("i", size), zeros("f", size), zeros("i", size)

    def read(self, text: str, zones: list[int]) -> None:
        words, lines = self._words, len(zones)
        words.cut(text)
        if lines > len(self._line_zones):
            self._line_zones = zeros("i", 2 * lines)
        if words.count > len(self._word_zones):
            self._word_zones = zeros("i", 2 * words.count)
        most = words.count * len(_STREAMS) + _MOST_LETTERS
        if most > len(self._keys) or self._base > _LAST_BASE:
            self._allocate(max(2 * most, len(self._keys)))
        for line in range(lines):
            self._line_zones[line] = zones[line]
        mark_content(self._line_zones, lines, words)
        for line in range(lines):
            where = self._line_zones[line]
            for word in range(words.firsts[line], words.firsts[line + 1]):
                self._word_zones[word] = where
        self._read_opening(lines)
        self._add_word_features(self._keys, words.hashes, words.stems)
        self._add_letter_runs(self._keys, self._letters)
        self._find_repeats(self._keys, self._slots, self.columns)
        self._gather(self._keys, self.columns, self.keys, self.counts)

    def cleared_sums(self, size: int) -> Numbers:
        """Room for its reader to add up so many scores."""
        if size > len(self._sums):
            self._sums = zeros("f", size)
        for at in range(size):
            self._sums[at] = 0
        return self._sums

    def features(self) -> Features:
        return Features(_copied(self.keys, self.size), _copied(self.counts, self.size))

    def tokens(self) -> Tokens:
        words, count = self._words, self._words.count
        features, starts = self.features(), _copied(words.starts, count)
        order = features.keys.argsort()
        occurrences = order[
            features.keys.searchsorted(_copied(self._keys, self._found), sorter=order)
        ]
        sources = np.arange(count).repeat(np.diff(_copied(self._firsts, count + 1)))
        # A run of letters belongs to the word that its third character is in, or follows.
        owners = starts.searchsorted(_copied(self._places, self._spelled)[2:], "right") - 1
        return Tokens(
            words.text,
            starts,
            _copied(words.ends, count),
            _copied(words.hashes, count),
            _copied(self._word_zones, count),
            features,
            occurrences,
            np.append(sources, owners.clip(0)),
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
        self._letters[self._spelled] = words.values[words.codes[end]] & intrinsics.LOW_32

    def _spell(self, line: int) -> int:
        """Take in a line's characters, with the mark before it, and return where they end."""
        words, spelled = self._words, self._spelled
        at, end = words.marks[line], words.marks[line + 1]
        while at < end:
            code = words.codes[at]
            if words.widths[code] != IGNORED:
                if spelled == _MOST_LETTERS:
                    break
                self._letters[spelled], self._places[spelled] = (
                    words.values[code] & intrinsics.LOW_32,
                    at,
                )
                spelled += 1
            at += 1
        self._spelled = spelled
        return at

    def _add_word_features(self, keys: Numbers, hashes: Numbers, stems: Numbers) -> None:
        count, firsts, word_zones, plans = (
            self._words.count,
            self._firsts,
            self._word_zones,
            self._plans,
        )
        found = zones = plan = of_words = of_stems = of_pairs = 0
        mixer, kept = _MIXER, ~BLOCK_MASK
        for word in range(count):
            if word_zones[word] != zones:
                zones = word_zones[word]
                plan = self._plan_for(zones)
                of_words, of_stems, of_pairs = plans[plan + 1], plans[plan + 2], plans[plan + 3]
            firsts[word] = found
            whole, stem = hashes[word] & kept, stems[word] & kept
            pair = (stems[word] * mixer + (stems[word + 1] if word + 1 < count else 0)) & kept
            for stream in range(of_pairs):
                hashed = whole if stream < of_words else stem if stream < of_stems else pair
                keys[found + stream] = (hashed + plans[plan + 4 + stream]) & intrinsics.LOW_32
            found += of_pairs
        firsts[count] = self._found = found

    def _plan_for(self, zones: int) -> int:
        """Where a plan begins: the zones, where the salts of each form end, and the salts."""
        plans, plan = self._plans, (((zones * _MIXER) & intrinsics.LOW_32) >> 24) * _PLAN_SIZE
        if plans[plan] != zones:
            of_words = of_stems = of_pairs = 0
            for stream in range(len(_STREAMS)):
                if _STREAMS[stream, 0] & zones:
                    plans[plan + 4 + of_pairs] = (_STREAMS[stream, 2] * _SALT) & intrinsics.LOW_32
                    of_words += _STREAMS[stream, 1] == WORDS
                    of_stems += _STREAMS[stream, 1] != PAIRS
                    of_pairs += 1
            plans[plan + 1], plans[plan + 2], plans[plan + 3] = of_words, of_stems, of_pairs
            plans[plan] = zones
        return plan

    def _add_letter_runs(self, keys: Numbers, letters: Numbers) -> None:
        """Every run of four spelled characters. All that parts words counts as a space."""
        found, mixer, other, salt = self._found, _MIXER, _OTHER_MIXER, LETTERS * _SALT
        for at in range(max(self._spelled - 2, 0)):
            first = letters[at] * mixer + letters[at + 1]
            hashed = first * other + letters[at + 2] * mixer + letters[at + 3]
            keys[found] = ((hashed & ~BLOCK_MASK) + salt) & intrinsics.LOW_32
            found += 1
        self._found = found

    def _find_repeats(self, given: Numbers, slots: Numbers, times: Numbers) -> None:
        """At the first occurrence of each feature, how often it occurs; 0 at the others."""
        found, bits = self._found, 4
        while 1 << bits < 4 * found:
            bits += 1
        scatter, shift, last = _SCATTER, 32 - bits, (1 << bits) - 1
        # A slot holds `base` plus an occurrence. Less than that is left from an earlier page.
        base, self._base = self._base, self._base + found
        # Nearly every feature is alone in its slot, so the second loop seldom branches.
        for step in range(found):
            occurrence = found - 1 - step
            slots[((given[occurrence] * scatter) & intrinsics.LOW_32) >> shift] = base + occurrence
            times[occurrence] = 0
        for occurrence in range(found):
            key = given[occurrence]
            slot = ((key * scatter) & intrinsics.LOW_32) >> shift
            while given[slots[slot] - base] != key:
                slot = (slot + 1) & last
                if slots[slot] < base:
                    slots[slot] = base + occurrence
            times[slots[slot] - base] += 1

    def _gather(self, given: Numbers, times: Numbers, keys: Numbers, counts: Numbers) -> None:
        size = 0
        for occurrence in range(self._found):
            keys[size], counts[size] = given[occurrence], times[occurrence]
            size += times[occurrence] != 0
        self.size = size


def _copied(numbers: Numbers, size: int) -> Any:
    return np.asarray(numbers)[:size].copy()
