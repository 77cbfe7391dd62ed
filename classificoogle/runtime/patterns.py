"""Regular expressions that cost nothing at start-up."""

import re
from typing import Any, cast


def compiled_late(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled at its first use. For a long one, or one with wide ranges of characters."""
    return cast(re.Pattern[str], _Late(pattern, flags))


class _Late:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(*self._source), name)
        setattr(self, name, found)
        return found
