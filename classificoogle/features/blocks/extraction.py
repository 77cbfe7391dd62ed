"""A page's features: 32-bit keys, each the hash of a word in a block, then that block's number."""

import threading
from typing import Any

import numpy as np

from classificoogle.features.blocks.characters import IGNORED, Characters, characters_of
from classificoogle.features.blocks.content import find_headline, mark_content
from classificoogle.features.blocks.definitions import BLOCKS, LETTERS, STEMS, WORDS
from classificoogle.features.blocks.spelling import Spelling
from classificoogle.features.blocks.structure import Structure
from classificoogle.features.blocks.tally import Tally
from classificoogle.features.blocks.tokens import Features, Tokens
from classificoogle.features.blocks.words import Words
from classificoogle.reading.zones import CONTENT, OPENING, TITLE
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

_OPENING_WORDS = 60
_MOST_LETTERS = 320
_MIXER, _OTHER_MIXER = 0x9E3779B1, 0x85EBCA6B

# A stream is one form of one block. Each has its zones, its form and its block's number here.
_STREAMS: Numbers = np.array(
    [(each.zones, form, number) for number, each in enumerate(BLOCKS) for form in each.forms],
    np.int32,
).data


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
    """Features come block by block, and `text` is the first."""

    def __init__(self, characters: Characters) -> None:
        self._words, self.tally = Words(characters), Tally()
        self._letters, self._places = zeros("I", _MOST_LETTERS + 1), zeros("i", _MOST_LETTERS + 1)
        self._sums = zeros("f", 1)
        self._allocate(2**18)

    def _allocate(self, size: int) -> None:
        """Make room for so many lines, words or features."""
        self._line_zones, self._mixed = zeros("i", size), zeros("I", size)
        # A span is as many words in a row as have the same zones.
        self._span_zones, self._span_ends = zeros("i", size), zeros("I", size)
        # For the reader of the features.
        self.columns, self.values = zeros("i", size), zeros("f", size)

    def read(self, text: str, zones: list[int]) -> None:
        words, tally, lines = self._words, self.tally, len(zones)
        words.cut(text)
        most = words.count * len(_STREAMS) + _MOST_LETTERS + lines
        if most > len(self.columns):
            self._allocate(2 * most)
        tally.clear(most)
        for line in range(lines):
            self._line_zones[line] = zones[line]
        mark_content(self._line_zones, lines, words)
        self._find_spans(lines)
        self._mix_pairs(words.stems, self._mixed)
        for stream in range(len(_STREAMS)):
            wanted, form, block = _STREAMS[stream, 0], _STREAMS[stream, 1], _STREAMS[stream, 2]
            if wanted & self._zones:
                hashes = (
                    words.hashes if form == WORDS else words.stems if form == STEMS else self._mixed
                )
                self._add_words(hashes, wanted, block)
                if stream + 1 == len(_STREAMS) or _STREAMS[stream + 1, 2] != block:
                    tally.end_block()
        tally.add(self._mixed, 0, self._mix_letters(self._letters, self._mixed), LETTERS)
        tally.end_block()

    def cleared_sums(self, size: int) -> Numbers:
        """Room for its reader to add up so many scores."""
        if size > len(self._sums):
            self._sums = zeros("f", size)
        for at in range(size):
            self._sums[at] = 0
        return self._sums

    def features(self) -> Features:
        tally = self.tally
        return Features(_copied(tally.keys, tally.size), _copied(tally.counts, tally.size))

    def tokens(self) -> Tokens:
        words, count = self._words, self._words.count
        starts, span_ends = _copied(words.starts, count), _copied(self._span_ends, self._spans)
        zones = _copied(self._span_zones, self._spans).repeat(np.diff(span_ends, prepend=0))
        _, sources = np.nonzero(zones & np.asarray(_STREAMS)[:, :1])
        # A run of letters belongs to the word that its third character is in, or follows.
        owners = starts.searchsorted(_copied(self._places, self._spelled)[2:], "right") - 1
        return Tokens(
            words.text,
            starts,
            _copied(words.ends, count),
            _copied(words.hashes, count),
            zones,
            self.features(),
            _copied(self.tally.occurrences, self.tally.found).astype(np.intp),
            np.append(sources, owners.clip(0)),
        )

    def _find_spans(self, lines: int) -> None:
        """The opening is the content's first words from the headline on.

        It is spelled out too, after the title.
        """
        words = self._words
        self._spans = self._zones = self._spelled = end = 0
        if lines and self._line_zones[0] == TITLE:
            end = self._spell(0)
        headline, room = find_headline(self._line_zones, lines, words), _OPENING_WORDS
        for line in range(lines):
            zones, first, last = self._line_zones[line], words.firsts[line], words.firsts[line + 1]
            if room and line >= headline and zones & CONTENT:
                size = min(last - first, room)
                first, room = first + size, room - size
                self._extend_span(zones | OPENING, first)
                if self._spelled < _MOST_LETTERS:
                    end = self._spell(line)
            if first < last:
                self._extend_span(zones, last)
        self._letters[self._spelled] = words.values[words.codes[end]] & intrinsics.LOW_32

    def _extend_span(self, zones: int, end: int) -> None:
        span = self._spans
        if span and self._span_zones[span - 1] == zones:
            span -= 1
        self._span_zones[span], self._span_ends[span], self._spans = zones, end, span + 1
        self._zones |= zones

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

    def _add_words(self, hashes: Numbers, wanted: int, block: int) -> None:
        """Those in any of the `wanted` zones."""
        first = end = 0
        for span in range(self._spans):
            if self._span_zones[span] & wanted:
                end = self._span_ends[span]
            else:
                if first < end:
                    self.tally.add(hashes, first, end, block)
                first = end = self._span_ends[span]
        self.tally.add(hashes, first, end, block)

    def _mix_pairs(self, stems: Numbers, mixed: Numbers) -> None:
        """Each stem with the next."""
        mixer, following = _MIXER, 0
        for word in reversed(range(self._words.count)):
            mixed[word] = (stems[word] * mixer + following) & intrinsics.LOW_32
            following = stems[word]

    def _mix_letters(self, letters: Numbers, mixed: Numbers) -> int:
        """Every run of four spelled characters, and how many. All that parts words is a space."""
        runs, mixer, other = max(self._spelled - 2, 0), _MIXER, _OTHER_MIXER
        for at in range(runs):
            first = letters[at] * mixer + letters[at + 1]
            last = letters[at + 2] * mixer + letters[at + 3]
            mixed[at] = (first * other + last) & intrinsics.LOW_32
        return runs


def _copied(numbers: Numbers, size: int) -> Any:
    return np.asarray(numbers)[:size].copy()
