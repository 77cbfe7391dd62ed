"""Words as a search compares them: without case, accents or vowel marks, and cut at apostrophes.

The engine's analysers cannot do this without a plugin, nor be changed in an open index.
Stored models rely on `fold` too, through features/blocks/spelling.py: a further rule for search
alone goes in a function around it.
"""

import re
import unicodedata
from functools import lru_cache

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
_LETTER = rf"[\w{_DROPPED}\u0900-\u0963\u0966-\u0dff\u3099\u309a{UNSPACED}]"
# Unicode's rules for words (UAX 29), which the engine follows, join letters across these.
_JOINERS = "'’‘.:·\"\u05f3\u05f4"
_WORD = re.compile(rf"{_LETTER}+(?:(?:[{_JOINERS}]|(?<=\d),(?=\d)){_LETTER}+)*")
# They also join a Korean particle to the name or the number before it.
_JOINT = re.compile(
    rf"(?<=\D)[{_JOINERS}](?=\D)|_"
    rf"|(?<=[^{_HANGUL}])(?=[{_HANGUL}])|(?<=[{_HANGUL}])(?=[^{_HANGUL}])"
)
# What keyboards and writers put for one another: apostrophes, and Arabic's alef, yeh, kaf and heh.
_ALIKE = str.maketrans("’‘ʼ\u0671\u0649\u06cc\u06a9\u0629", "'''\u0627\u064a\u064a\u0643\u0647")
# Й, ї and ў are letters of their own.
_MARK = re.compile(rf"(?!(?<=[иу])\u0306|(?<=і)\u0308)[{_DROPPED}]")
_UNSPACED_RUN = re.compile(rf"[{UNSPACED}][{UNSPACED}\u200b-\u200d]*")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _MARK.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_ALIKE)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def parts_of(word: str) -> list[str]:
    """Folded: "L'Été" gives "l" and "ete"."""
    return _JOINT.sub(" ", fold(word)).split()


def folded_words(text: str) -> str:
    """The parts of those of a text's words that have others than themselves, each once."""
    odd = [each for each in dict.fromkeys(text.split()) if not (each.isascii() and each.isalnum())]
    words = dict.fromkeys(words_of(_UNSPACED_RUN.sub(" ", " ".join(odd))))
    return " ".join(filter(None, map(_if_changed, words)))


def _if_changed(word: str) -> str:
    return _changed(word) if len(word) < 40 else _changed.__wrapped__(word)


@lru_cache(maxsize=50_000)
def _changed(word: str) -> str:
    parts = " ".join(parts_of(word))
    return "" if parts == word.lower() else parts


def spaced_letters(text: str) -> str:
    """The runs of `UNSPACED` scripts with a space after each letter, and a slash between runs."""
    runs = [] if text.isascii() else _UNSPACED_RUN.findall(text)
    return " ".join("/".join(map(fold, runs)))
