"""From the printed lines of a PDF to a small HTML page."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from html import escape

# PDFium joins most hyphenated lines itself, and leaves U+FFFE or U+0002 for the hyphen.
_JOINED = re.compile("[\ufffe\x02]\n?|\xad\n?")
_HYPHENATED = re.compile(r"(?<=[^\W\d_])[-\u2010]\n(?=([^\W\d_]))")
# Thai, Lao, kana and Chinese characters: a line may end anywhere, also within a word.
_UNSPACED = "[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff]"
_UNSPACED_BREAK = re.compile(f"(?<={_UNSPACED})\n(?={_UNSPACED})")
# Fonts give these for the letters that they look like: radicals, ligatures, Arabic letter shapes.
_GLYPHS = re.compile("[\u2e80-\u2fdf\ufb00-\ufdef\ufe70-\ufefc]+")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")
# A line with less than this share of the usual length is the last of its paragraph.
_FULL_LINE = 0.75


def as_html(title: str, pages: Iterable[str]) -> str:
    title = " ".join(_letters(title).split())
    head = f"<title>{escape(title, quote=False)}</title>" if title else ""
    body = "".join(
        f"<p>{escape(paragraph, quote=False)}</p>\n"
        for page in pages
        for paragraph in _paragraphs(page)
    )
    return f"<!doctype html><html><head>{head}</head><body>\n{body}</body></html>"


def _paragraphs(page: str) -> Iterator[str]:
    text = _letters(_JOINED.sub("", page.replace("\r\n", "\n")))
    text = _HYPHENATED.sub(lambda found: "" if found[1].islower() else "-", text)
    lines = [line.strip() for line in text.split("\n")]
    usual = sorted(map(len, lines))[len(lines) // 2]
    marked = "".join(line + ("\n" if len(line) >= _FULL_LINE * usual else "\0") for line in lines)
    for paragraph in _UNSPACED_BREAK.sub("", marked).split("\0"):
        if words := paragraph.split():
            yield " ".join(words)


def _letters(text: str) -> str:
    return _GLYPHS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _CONTROLS.sub(" ", text))
