"""Files that are recognised only to say what to do with them."""

from typing import NoReturn

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.record import ReadOptions
from classificoogle.indexer.sources.streams import Source

_REMEDIES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"Obj\x01": "an Avro file. Save it as Parquet",
}


class Unsupported(Format):
    name = "unsupported"

    def match(self, source: Source) -> Match:
        is_known = source.head[:4] in _REMEDIES
        return Match.KIND if is_known and source.suffix not in PAGE_SUFFIXES else Match.NONE

    def read(self, source: Source, options: ReadOptions | None = None) -> NoReturn:
        raise ClassificoogleError("bad_source", f"{source.name} is {_REMEDIES[source.head[:4]]}.")
