"""Telling a page's own content from the frame around it, by the lengths of its lines."""

from classificoogle.features.blocks.words import Words
from classificoogle.reading.zones import (
    ARTICLE,
    BODY,
    CONTENT,
    FRAME,
    HEADLINE,
    LABEL,
    LINK,
    MAIN,
    MENU,
    TITLE,
)
from classificoogle.runtime.memory import Numbers

# A line with more words than this counts towards prose, and one with fewer against it.
_SENTENCE = 6
_LONGEST_LABEL = 4
_SHORTEST_HEADLINE = 15


def mark_content(zones: Numbers, lines: int, words: Words) -> None:
    """Add CONTENT, FRAME, MAIN and LABEL to the zones of the first `lines`.

    The main content is the run of lines with the greatest sum of gains, where sentences gain, and
    links and fragments lose.
    """
    has_content = False
    for line in range(lines):
        if zones[line] & BODY and not _is_frame(zones[line]) and _size_of(line, words):
            has_content = True
    total = best = start = first = 0
    last = lines
    for line in range(lines):
        where, size = zones[line], _size_of(line, words)
        if has_content and _is_frame(where):
            zones[line] = where | FRAME
        elif where & BODY and size:
            zones[line] = where | CONTENT | (0 if size > _LONGEST_LABEL else LABEL)
            total += -size if where & LINK else size - _SENTENCE
            if total <= 0:
                total, start = 0, line + 1
            elif total > best:
                best, first, last = total, start, line + 1
    for line in range(first, last):
        if zones[line] & CONTENT:
            zones[line] |= MAIN


def find_headline(zones: Numbers, lines: int, words: Words) -> int:
    """The first line that is an h1 or repeats the title; else the top of the page."""
    text = words.text
    title = text[1 : words.marks[1]] if lines and zones[0] == TITLE else ""
    for line in range(lines):
        if zones[line] & HEADLINE:
            return line
        start, end = words.marks[line] + 1, words.marks[line + 1]
        is_plain = zones[line] & (BODY | LINK) == BODY
        if (
            is_plain
            and _SHORTEST_HEADLINE <= end - start <= len(title)
            and text[start:end] in title
        ):
            return line
    return 0


def _size_of(line: int, words: Words) -> int:
    size: int = words.firsts[line + 1] - words.firsts[line]
    return size


def _is_frame(where: int) -> bool:
    # A header within an article, or around the headline, is the article's own.
    return where & (MENU | ARTICLE | HEADLINE) == MENU
