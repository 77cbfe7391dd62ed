"""fastText's training files: on each line a text, and words that open with `__label__`."""

import re
from collections.abc import Iterator

from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.cells import holds_markup, looks_like_url
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import opening, read_lines

# fastText's own example script leaves a comma after the label.
_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?\s*")
_JUDGED_LINES = 20
_MOST_LABELS = 10_000


class FastText(Format):
    name = "fastText"

    def match(self, source: Source) -> Match:
        if b"__label__" not in source.head and b"\0" not in source.head[:100]:
            return Match.NONE
        lines = opening(source.head).split("\n", _JUDGED_LINES)[:_JUDGED_LINES]
        labels = [_LABEL.search(line) for line in lines if line.strip()]
        # With a separator in it, the word is a row of a table.
        found = [label for label in labels if label and not re.search(r"[,;\"]", label[1])]
        is_json_or_page = lines[0].startswith(("{", "<"))
        is_first = bool(found) and found[0] is labels[0] and not is_json_or_page
        return Match.CONTENT if is_first and 2 * len(found) >= len(labels) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        for number, line in enumerate(read_lines(source, options.columns.encoding, ""), start=1):
            origin = f"{source.name}:{number}"
            if line is None or line.count("__label__") > _MOST_LABELS:
                yield Record(Skip(origin, "too_large", "The line is too long to hold a page."))
            elif line.strip():
                names, text = _LABEL.findall(line), _LABEL.sub("", line).strip()
                is_link = options.use is not Use.LOAD and " " not in text and looks_like_url(text)
                field = "url" if is_link else "html" if holds_markup(text) else "text"
                fields = {
                    field: text,
                    "category": None if options.columns.category == "" else names,
                }
                entry = to_page(fields, origin, options.use, missing=options.columns.missing)
                yield Record(entry, ("label", field), ("; ".join(names), text))
