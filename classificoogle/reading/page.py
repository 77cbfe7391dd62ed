"""A page's text, and its words by the tags that they stand in."""

import re
from collections.abc import Mapping
from functools import cached_property

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.limits import check_size
from classificoogle.reading.marking import MARK, Marked, description_of, mark
from classificoogle.reading.places import Places, places_for
from classificoogle.reading.tree import parse

_ZONES = {"h1": "h1", "h2": "h2", "h3": "h3", "a": "links"}
_MARKS = re.compile(f"{MARK}.")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1b\x7f-\x9f]")
_WORD_CHARACTER = re.compile(rf"(?<!{MARK})[^\W_]")


class PageText:
    """What a page says. Each view is made when it is first asked for."""

    def __init__(self, marked: Marked, places: Places) -> None:
        self._marked = marked
        self._places = places

    @property
    def title(self) -> str:
        return fold(self._marked.title)

    @property
    def description(self) -> str:
        return fold(description_of(self._marked.metas))

    @cached_property
    def body(self) -> str:
        """The visible text in order, without the title."""
        return fold(_MARKS.sub("", self._marked.body))

    @cached_property
    def zones(self) -> dict[str, str]:
        """The text in `h1`, `h2`, `h3`, `links` and `emphasis`. Nested text is in its heaviest."""
        zones: dict[str, list[str]] = {zone: [] for zone in (*_ZONES.values(), "emphasis")}
        for tag, text in self._places.texts(self._marked.body).items():
            zones[_ZONES.get(tag, "emphasis")].append(text)
        return {zone: fold(" ".join(texts)) for zone, texts in zones.items()}

    @cached_property
    def weighted_words(self) -> list[tuple[str, int]]:
        """The words of each place, with its weight."""
        places = zip(self.letters_by_place(), self._places.weights, strict=True)
        return [(b" ".join(letters.split()).decode(), weight) for letters, weight in places]

    def letters_by_place(self) -> list[bytes]:
        """For each of `Places.names`, the words that stand there, with spaces between them."""
        title, body, metas = self._marked
        # The description stands in for a body that only scripts would fill.
        return self._places.letters(title, body if has_words(body) else description_of(metas))


def read_page(
    html: bytes | str | None, text: str | None = None, weights: Mapping[str, int] = DEFAULT_WEIGHTS
) -> PageText:
    """Read `html`, or else plain `text`. Raises `no_text`, `not_html` or `too_large`."""
    return PageText(read_marked(html, text), places_for(weights))


def read_marked(html: bytes | str | None, text: str | None) -> Marked:
    marked = Marked("", plain_text(text or ""), []) if html is None else mark(parse(html))
    title, body, metas = marked
    if not (has_words(title) or has_words(body) or has_words(description_of(metas))):
        raise no_text()
    return marked


def plain_text(text: str) -> str:
    """Text given in place of HTML, within the size limit and without NUL or lone surrogates."""
    check_size(len(text))
    encoded = encode(text)
    check_size(len(encoded))
    return encoded.replace(b"\0", b"").decode()


def has_words(text: str) -> bool:
    return _WORD_CHARACTER.search(text) is not None


def fold(text: str) -> str:
    """Text with one space for each run of white space and control characters."""
    return " ".join(_CONTROLS.sub(" ", text.replace("\xad", "")).split())


def no_text() -> ClassificoogleError:
    return ClassificoogleError(
        "no_text",
        "The page has no text. If scripts fill it in, send the HTML as a browser has rendered it.",
    )
