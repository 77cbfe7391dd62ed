"""Unpacking gzip with zlib-ng.

Its own `gzip_ng.open` is as quick, but at damage it drops all that the same read had unpacked.
"""

from io import BufferedIOBase
from typing import IO

from zlib_ng import zlib_ng

_WITH_HEADER = 16 + zlib_ng.MAX_WBITS
# What is left of a piece is copied for each member, and a WARC file has a member a record.
_PIECE_BYTES = 8192


class Gunzipped(BufferedIOBase):
    """Raises `EOFError` or `zlib_ng.error` where the stream breaks off."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._member = zlib_ng.decompressobj(_WITH_HEADER)

    def read1(self, size: int = -1) -> bytes:
        while True:
            if self._member.eof:
                if not (piece := self._next_member()):
                    return b""
                self._member = zlib_ng.decompressobj(_WITH_HEADER)
            else:
                piece = self._member.unconsumed_tail or self._packed.read(_PIECE_BYTES)
            if unpacked := self._member.decompress(piece, max(size, 0)):
                return unpacked
            if not piece:
                raise EOFError("the packed data stops before its end")

    def _next_member(self) -> bytes:
        """Its first bytes, after any zeros that pad the last one."""
        start = self._member.unused_data.lstrip(b"\0")
        while not start and (piece := self._packed.read(_PIECE_BYTES)):
            start = piece.lstrip(b"\0")
        return start
