"""Bookmarks as browsers export them. A folder is a category."""

import re
from collections.abc import Iterator

from classificoogle.indexer.sources.formats.folder import category_of
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.formats.tags import Tag, read_tags, unescaped
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import opening

_OPENING = re.compile(r"<!doctype\s+netscape-bookmark-file", re.I)
_HREF = re.compile(r"""\bhref\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.I)
# The browser's own folders, which say nothing of a page. Safari marks none of its own.
_OWN_MARK = re.compile(r"personal_toolbar_folder|unfiled_bookmarks_folder|com\.apple\.", re.I)
_OWN_NAMES = (
    *("bookmarks bar", "bookmarks menu", "bookmarks toolbar"),
    *("favorites", "favourites", "mobile bookmarks", "other bookmarks"),
)
_DEEPEST = 100


class Bookmarks(Format):
    name = "bookmarks"

    def match(self, source: Source) -> Match:
        return Match.CONTENT if _OPENING.match(opening(source.head)) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        if options.use is Use.LOAD:
            raise wrong_kind(source.name, "a list of bookmarks", "crawl")
        folders: list[str] = []
        heading = ""
        for tag in read_tags(source):
            if tag.name == "h3":
                heading = "" if _is_browsers_own(tag, len(folders)) else tag.text.strip()
            elif tag.name == "dl":
                folders.append(heading)
                heading = ""
            elif tag.name == "/dl":
                del folders[-1:]
            elif tag.name == "a" and (href := _HREF.search(tag.attributes)):
                url = unescaped(href[1] or href[2] or "")
                path = list(filter(None, folders[:_DEEPEST]))
                category = category_of(path, options.columns.nested_folders)
                fields = {
                    "url": url,
                    "category": None if options.columns.category == "" else category,
                }
                entry = to_page(fields, f"{source.name}:{tag.line}", options.use)
                cells = (url, tag.text.strip(), "/".join(path))
                yield Record(entry, ("url", "title", "folder"), cells)


def _is_browsers_own(heading: Tag, depth: int) -> bool:
    is_usual = depth <= 1 and heading.text.strip().casefold() in _OWN_NAMES
    return is_usual or _OWN_MARK.search(heading.attributes) is not None
