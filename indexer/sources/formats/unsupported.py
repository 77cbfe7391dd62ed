"""Files that are recognised only to say what to do with them."""

import re
from typing import NoReturn

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.record import ReadOptions
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import opening

_REMEDIES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"Obj\x01": "an Avro file. Save it as Parquet",
}
_CODE_FENCE = re.compile(r"```(?:[ct]sv|(?:nd)?jsonl?|ya?ml|toml|te?xt)? *[\r\n]", re.I)


class Unsupported(Format):
    name = "unsupported"

    def match(self, source: Source) -> Match:
        return Match.KIND if _remedy(source) and source.suffix not in PAGE_SUFFIXES else Match.NONE

    def read(self, source: Source, options: ReadOptions | None = None) -> NoReturn:
        raise ClassificoogleError("bad_source", f"{source.name} is {_remedy(source)}.")


def _remedy(source: Source) -> str | None:
    if _CODE_FENCE.match(opening(source.head[:100])) and source.suffix not in (".md", ".markdown"):
        return "in a Markdown code fence. Delete the lines that open with ```"
    return _REMEDIES.get(source.head[:4])
