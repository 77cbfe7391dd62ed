"""Words as a search compares them: without case, accents or vowel marks, and cut at apostrophes.

The engine's analysers cannot do this without a plugin, nor be changed in an open index.
Stored models rely on `fold` too, through features/blocks/spelling.py: a further rule for search
alone goes in a function around it.
"""

import re
import unicodedata
from functools import lru_cache

from classificoogle.runtime.patterns import compiled_late

# Thai, Lao, Burmese and Khmer put no spaces between words, so these are searched letter by letter.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e50-\u0e59\u0e81-\u0eff"
    "\u1000-\u1049\u104c-\u109f\u1780-\u17d3\u17d7\u17dc-\u17ff"
)
# Han, kana and Hangul, which the engine indexes in pairs.
_HANGUL = "\uac00-\ud7a3"
PAIRED = f"\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff{_HANGUL}\uf900-\ufaff\U00020000-\U0003134f"

# Accents, Hebrew's points, Arabic's vowel marks and stretching stroke, soft hyphens and joiners.
_DROPPED = (
    "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06ed\xad\u200b-\u200d\u2060"
)
# Marks of writing direction, such as `&rlm;`. The engine takes them for part of the word before.
_DIRECTIONS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff"
_LETTER = rf"[\w{_DROPPED}{_DIRECTIONS}\u0900-\u0963\u0966-\u0dff\u3099\u309a{UNSPACED}]"
# Unicode's rules for words (UAX 29), which the engine follows, join letters across these.
_JOINERS = "'’‘.:·\"\u05f3\u05f4"
_WORD = compiled_late(rf"{_LETTER}+(?:(?:[{_JOINERS}]|(?<=\d)[,\u066b\u066c](?=\d)){_LETTER}+)*")
# They also join a Korean particle to the name or the number before it.
_JOINT = compiled_late(
    rf"(?<=\D)[{_JOINERS}](?=\D)|[_{_DIRECTIONS}]"
    rf"|(?<=[^{_HANGUL}])(?=[{_HANGUL}])|(?<=[{_HANGUL}])(?=[^{_HANGUL}])"
)
# What keyboards and writers put for one another: apostrophes, and Arabic's alef, yeh, kaf and heh.
_ALIKE = str.maketrans("’‘ʼ\u0671\u0649\u06cc\u06a9\u0629", "'''\u0627\u064a\u064a\u0643\u0647")
# Й, ї and ў are letters of their own.
_MARK = re.compile(rf"(?!(?<=[иу])\u0306|(?<=і)\u0308)[{_DROPPED}]")
_UNSPACED_RUN = re.compile(rf"[{UNSPACED}](?<!\d)(?:(?!\d)[{UNSPACED}\u200b-\u200d])*")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_SEPARATORS = str.maketrans("\u066b\u066c", ".,")  # Arabic's, of decimals and of thousands.
_ARABIC_WORD = re.compile("[\u0621-\u064a\u066e-\u06d3]+")
_WAW, ARABIC_ARTICLE = "\u0648", "\u0627\u0644"
# "And", "that" or "when", a preposition and "the", which Hebrew joins to a word in this order.
_HEBREW_PREFIXES = re.compile("\u05d5?(?:\u05db?\u05e9)?[\u05d1\u05db\u05dc\u05de]?\u05d4?")
_SHORTEST_HEBREW_WORD = 3


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _MARK.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_ALIKE)


def fold_for_search(text: str) -> str:
    """Also with the digits of every script as ASCII's."""
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), fold(text)).translate(_SEPARATORS)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def parts_of(word: str) -> list[str]:
    """Folded: "L'Été" gives "l" and "ete"."""
    return _JOINT.sub(" ", fold_for_search(word)).split()


def folded_words(text: str) -> str:
    """The parts of those of a text's words that have others than themselves, each once."""
    odd = [each for each in dict.fromkeys(text.split()) if not (each.isascii() and each.isalnum())]
    words = dict.fromkeys(words_of(_UNSPACED_RUN.sub(" ", " ".join(odd))))
    return " ".join(filter(None, map(_if_changed, words)))


def _if_changed(word: str) -> str:
    return _changed(word) if len(word) < 40 else _changed.__wrapped__(word)


@lru_cache(maxsize=50_000)
def _changed(word: str) -> str:
    parts = parts_of(word)
    bare = [each for part in parts for each in _without_hebrew_prefixes(part)]
    return " ".join(bare if parts == [word.lower()] else parts + bare)


def _without_hebrew_prefixes(word: str) -> list[str]:
    """Every reading, since any of those letters may also be the word's own."""
    prefixes = _HEBREW_PREFIXES.match(word)
    most = min(prefixes.end() if prefixes else 0, len(word) - _SHORTEST_HEBREW_WORD)
    return [word[cut:] for cut in range(1, most + 1)]


def arabic_words(text: str) -> str:
    """The words in Arabic script, folded and each once, for the engine to stem.

    Its stemmer takes a first waw for "and", but not after the article. So such a word gets both.
    """
    if text.isascii() or not _ARABIC_WORD.search(text):
        return ""
    words = dict.fromkeys(_ARABIC_WORD.findall(fold(" ".join(dict.fromkeys(text.split())))))
    return " ".join([*words, *(ARABIC_ARTICLE + word for word in words if word[0] == _WAW)])


def spaced_letters(text: str) -> str:
    """The runs of `UNSPACED` scripts with a space after each letter, and a slash between runs."""
    runs = [] if text.isascii() else _UNSPACED_RUN.findall(text)
    return " ".join("/".join(map(fold, runs)))
