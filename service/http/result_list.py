"""An answer that lists many results, which together may be too large for memory."""

from collections.abc import Iterator
from typing import Any

import orjson
from flask import Response

from classificoogle.runtime.parallel import batched
from classificoogle.service.http.spool import SMALL_BYTES, Spool

_OPENING, _CLOSING = b'{"results":[', b"]}"


class ResultList:
    """Results may be set in any order."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._spans: dict[int, tuple[int, int]] = {}

    def __setitem__(self, place: int, result: dict[str, Any]) -> None:
        written = b"," * (place > 0) + orjson.dumps(result)
        start = self._spool.size
        self._spool.write(written)
        self._spans[place] = start, len(written)

    def response(self) -> Response:
        """It closes the list once it has been written."""
        groups = batched(self._pieces(), len(self._spans) + 2, SMALL_BYTES, len)
        response = Response(map(b"".join, groups), content_type="application/json")
        response.content_length = len(_OPENING + _CLOSING) + sum(n for _, n in self._spans.values())
        response.call_on_close(self.close)
        return response

    def close(self) -> None:
        self._spool.close()

    def _pieces(self) -> Iterator[bytes]:
        yield _OPENING
        for place in range(len(self._spans)):
            yield self._spool.part(*self._spans[place])
        yield _CLOSING
