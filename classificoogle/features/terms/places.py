"""The paper's words, runs of the letters a to z, and the heaviest tag around each."""

from collections.abc import Mapping

from classificoogle.domain.weights import check_weights, lightest_first
from classificoogle.reading import document
from classificoogle.reading.document import Document
from classificoogle.reading.unicode import has_words
from classificoogle.reading.zones import BODY, OF_WEIGHTED_TAG, TITLE
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import zeros

MAX_WORD_LENGTH = 64

APART, JOINED = ord(document.APART), ord(document.JOINED)
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


def counted_lines(page: Document) -> tuple[str, list[int]]:
    """The title and the text, with their zones. The description stands in for an empty body."""
    if has_words(page.text):
        return document.APART + page.title + page.text, [TITLE, *page.zones]
    return document.APART.join(["", page.title, page.description, ""]), [TITLE, BODY]


class Places:
    """The places where a word can stand: "text", then the weighted tags from lightest up."""

    def __init__(self, weights: Mapping[str, int]) -> None:
        weights = check_weights(weights)
        tags = lightest_first(weights)
        self.names = ("text", *tags)
        self.weights = (1, *[weights[tag] for tag in tags])
        self._zones = zeros("i", len(self.names))
        for place, tag in enumerate(tags, 1):
            self._zones[place] = OF_WEIGHTED_TAG[tag]

    def place_of(self, zones: int) -> int:
        place = len(self._zones) - 1
        while place and not zones & self._zones[place]:
            place -= 1
        return place

    def words(self, text: str, zones: list[int]) -> list[list[str]]:
        """The words of each place, in lower case."""
        found: list[list[str]] = [[] for _ in self.names]
        cursor = Cursor(self, text, zones)
        while cursor.advance():
            words = found[cursor.place]
            words.append(cursor.word())
        return found


class Cursor:
    """Goes from word to word. One that crosses tags takes the place of its heaviest part."""

    def __init__(self, places: Places, text: str, zones: list[int]) -> None:
        self._places, self._text, self._zones = places, text, zones
        self._start = self._at = self._line = self._line_place = 0
        self.place = self.hash = 0

    def advance(self) -> bool:
        text, at, last = self._text, self._at, len(self._text) - 1
        while at < last and not _is_letter(code := ord(text[at])):
            if code == APART or code == JOINED:  # noqa: SIM109
                self._enter_line()
            at += 1
        if at >= last:
            return False
        self._start, self.place = at, self._line_place
        hashed = _FNV_OFFSET
        while True:
            code = ord(text[at])
            if _is_letter(code):
                hashed = ((hashed ^ (code | 0x20)) * _FNV_PRIME) & intrinsics.LOW_64
            elif code == JOINED and _is_letter(ord(text[at + 1])):
                self._enter_line()
                self.place = max(self.place, self._line_place)
            else:
                break
            at += 1
        self._at, self.hash = at, hashed | 1
        return True

    def word(self) -> str:
        """Past the longest length a word is dropped anyway, so it is cut there."""
        letters = self._text[self._start : self._at].replace(document.JOINED, "")
        return letters[: MAX_WORD_LENGTH + 1].lower()

    def _enter_line(self) -> None:
        self._line_place = self._places.place_of(self._zones[self._line])
        self._line += 1


def _is_letter(code: int) -> bool:
    return ord("a") <= code | 0x20 <= ord("z")
