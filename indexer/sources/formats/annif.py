"""Annif's short-text corpora: on each line a text, a tab, and its subjects as `<URI> <URI>`."""

from collections.abc import Iterator

from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.records.labels import subject_uris
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import first_lines, read_lines


class Annif(Format):
    name = "Annif"

    def match(self, source: Source) -> Match:
        subjects = first_lines(source.head, 1)[0].partition("\t")[2]
        return Match.CONTENT if subject_uris(subjects) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        if options.use is Use.CRAWL:
            raise wrong_kind(source.name, "not a list of links", "load")
        for number, line in enumerate(read_lines(source, options.columns.encoding, ""), start=1):
            origin = f"{source.name}:{number}"
            if line is None:
                yield Record(Skip(origin, "too_large", "The line is too long to hold a page."))
            elif line.strip():
                text, _, subjects = line.rstrip().partition("\t")
                label = None if options.columns.category == "" else subjects
                entry = to_page({"text": text, "category": label}, origin, options.use)
                yield Record(entry, ("text", "subjects"), (text, subjects))
