"""Telling a page's own content from the frame around it, by the lengths of its lines."""

from classificoogle.reading.structure import zones as zone
from classificoogle.reading.structure.lines import Structure

# A line with more words than this counts towards prose, and one with fewer against it.
_SENTENCE = 6
_LONGEST_LABEL = 4
_SHORTEST_HEADLINE = 15
_OPENING_WORDS = 60
_FRAMING = zone.MENU | zone.ARTICLE | zone.HEADLINE
_LABEL = zone.CONTENT | zone.LABEL


def find_content(zones: list[int], sizes: list[int]) -> list[int]:
    """The zones of each line, with CONTENT, FRAME, MAIN and LABEL added.

    `sizes` has the number of words in each line. The main content is the run of lines with the
    greatest sum of gains, where sentences gain, and links and fragments lose.
    """
    found = zones.copy()
    total = best = start = 0
    run, content = range(len(zones)), []
    for index, where in enumerate(zones):
        # A header within an article, or around the headline, is the article's own.
        if where & _FRAMING == zone.MENU:
            found[index] = where | zone.FRAME
        elif where & zone.BODY and (size := sizes[index]):
            found[index] = where | (zone.CONTENT if size > _LONGEST_LABEL else _LABEL)
            content.append(index)
            total += -size if where & zone.LINK else size - _SENTENCE
            if total <= 0:
                total, start = 0, index + 1
            elif total > best:
                best, run = total, range(start, index + 1)
    if not content and any(where & zone.MENU for where in zones):
        return find_content([where & ~zone.MENU for where in zones], sizes)
    for index in filter(run.__contains__, content):
        found[index] |= zone.MAIN
    return found


def mark_opening(page: Structure, zones: list[int], sizes: list[int]) -> list[int]:
    """Add OPENING to the content's first words from the headline on, and return their lines.

    `zones` is from `find_content`. The line where the opening ends becomes two in both lists.
    """
    lines = []
    room = _OPENING_WORDS
    for index in range(_find_headline(page), len(zones)):
        if zones[index] & zone.CONTENT:
            lines.append(index)
            if sizes[index] >= room:
                zones.insert(index, zones[index] | zone.OPENING)
                sizes[index : index + 1] = room, sizes[index] - room
                break
            zones[index] |= zone.OPENING
            room -= sizes[index]
    return lines


def _find_headline(page: Structure) -> int:
    """The first line that is an h1 or repeats the title; else the top of the page."""
    lines, zones = page
    title = lines[0] if zones[0] == zone.TITLE else ""
    for index, where in enumerate(zones):
        if where & zone.HEADLINE:
            return index
        if where & (zone.BODY | zone.LINK) == zone.BODY:
            line = lines[index]
            if len(line) >= _SHORTEST_HEADLINE and line in title:
                return index
    return 0
