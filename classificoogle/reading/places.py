"""Sorting marked text by the heaviest tag around it."""

from collections.abc import Mapping
from functools import lru_cache
from string import ascii_letters

from classificoogle.domain.weights import check_weights
from classificoogle.reading.marking import CLOSING, MARK, OPENING

MAX_WORD_LENGTH = 64
# For `bytes.translate`: letters in lower case, and a space for every other byte.
LETTERS = bytes(byte if chr(byte) in ascii_letters else 32 for byte in range(256)).lower()

_SPACE = ord(" ")
_CLOSING = ord(CLOSING)
_MARK = MARK.encode()
_LETTERS_AND_MARKS = _MARK + LETTERS[1:]


class Places:
    """The places where a word can stand: "text", then the weighted tags from lightest up."""

    def __init__(self, weights: Mapping[str, int]) -> None:
        weights = check_weights(weights)
        tags = sorted(weights, key=weights.__getitem__, reverse=True)[::-1]
        self.names = ("text", *tags)
        self.weights = (1, *(weights[tag] for tag in tags))
        self._title = self.names.index("title")
        self._opened_by = {ord(OPENING[tag]): self.names.index(tag) for tag in tags}

    def letters(self, title: str, body: str) -> list[bytes]:
        """For each place, its words in lower case, with any number of spaces between them."""
        opened_by = self._opened_by
        runs: list[list[bytes]] = [[] for _ in self.names]
        runs[self._title].append(_utf8(title).translate(LETTERS))
        first, *pieces = _utf8(" " + body).translate(_LETTERS_AND_MARKS).split(_MARK)
        runs[0].append(first)
        outer: list[int] = []
        place = last_place = 0
        last = first
        for piece in pieces:
            if piece[0] == _CLOSING:
                place = outer.pop()
            else:
                outer.append(place)
                if opened_by[piece[0]] > place:
                    place = opened_by[piece[0]]
            if run := piece[1:]:
                if run[0] != _SPACE and last[-1] != _SPACE:
                    last_place = _continue_word(runs, last_place, place, run)
                else:
                    runs[place].append(run)
                    last_place = place
                last = run
        return [b" ".join(parts) for parts in runs]

    def texts(self, body: str) -> dict[str, str]:
        """The text of each weighted tag that has some, in any script."""
        runs: dict[str, list[str]] = {}
        places = [0]
        for piece in body.split(MARK)[1:]:
            before = places[-1]
            if piece[0] == CLOSING:
                places.pop()
            else:
                places.append(max(before, self._opened_by[ord(piece[0])]))
            if place := places[-1]:
                runs.setdefault(self.names[place], []).extend((" " * (place != before), piece[1:]))
        return {name: "".join(parts) for name, parts in runs.items()}


def places_for(weights: Mapping[str, int]) -> Places:
    return _cached_places(tuple(weights.items()))


@lru_cache(maxsize=16)
def _cached_places(weights: tuple[tuple[str, int], ...]) -> Places:
    return Places(dict(weights))


def _utf8(text: str) -> bytes:
    # A soft hyphen is not shown, and does not split its word.
    return text.replace("\xad", "").encode()


def _continue_word(runs: list[list[bytes]], last_place: int, place: int, run: bytes) -> int:
    """Add a run that goes on with the last run's last word. Returns the new last run's place."""
    before, _, start = runs[last_place][-1].rpartition(b" ")
    end, space, after = run.partition(b" ")
    runs[last_place][-1] = before
    heaviest = max(last_place, place)
    # Past this length a word is dropped anyway, and growing it would take quadratic time.
    runs[heaviest].append((start + end)[: MAX_WORD_LENGTH + 1])
    if not space:
        return heaviest
    runs[place].append(after)
    return place
