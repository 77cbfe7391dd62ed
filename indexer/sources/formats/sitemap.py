"""A site's list of its pages (sitemaps.org)."""

import re
from collections.abc import Iterator

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.formats.tags import read_tags
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import Source, damaged
from classificoogle.indexer.sources.text import opening

_OPENING = re.compile(
    r"(?><!--.*?-->\s*+|<[?!][^>]*+>\s*+)*+<(\w+:)?(urlset|sitemapindex)[\s>]", re.S
)


class Sitemap(Format):
    name = "sitemap"

    def match(self, source: Source) -> Match:
        return Match.CONTENT if _OPENING.match(opening(source.head)[:10_000]) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        root = _OPENING.match(opening(source.head))
        assert root is not None
        if root[2] == "sitemapindex":
            raise ClassificoogleError(
                "bad_source",
                f"{source.name} is an index of sitemaps, and lists no pages. Download the "
                "sitemaps that it names, and give those.",
            )
        if options.use is Use.LOAD:
            raise wrong_kind(source.name, "a sitemap", "crawl")
        # With another prefix, a `loc` is an image's or a video's.
        prefix, before, is_whole = (root[1] or "").lower(), None, False
        for tag in read_tags(source):
            if before and (before.name, tag.name) == (f"{prefix}loc", f"/{prefix}loc"):
                url = before.text.strip()
                entry = to_page({"url": url}, f"{source.name}:{before.line}", options.use)
                yield Record(entry, ("url",), (url,))
            before, is_whole = tag, is_whole or tag.name == f"/{prefix}urlset"
        if not is_whole:
            raise damaged(source.name, "it has no closing </urlset>")
