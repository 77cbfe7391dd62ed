"""What is known about a page beside its content, and how a category is spelled."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

MAX_CATEGORY_LENGTH = 500
# A page's label is the first of these that it has.
LABEL_FIELDS = ("correction", "category")
# How a page came to be corrected: drawn at random for review, or picked in one of the other ways.
RANDOM = "random"
CHOSEN_AS = (RANDOM, "uncertain", "suspect", "feedback")

# Terminal colours, control characters and zero-width spaces: unseen, so not part of a name.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


class Labels(NamedTuple):
    # As the page's source gave it.
    category: str | None = None
    site: str | None = None
    split: str | None = None
    # As a person set it afterwards.
    correction: str | None = None

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        return cls(*map(fields.get, cls._fields))

    @property
    def label(self) -> str | None:
        return next(filter(None, (getattr(self, name) for name in LABEL_FIELDS)), None)


def cell_text(value: object) -> str:
    """A value as a spreadsheet shows it: 7, not 7.0."""
    if value is None or value != value:  # Data frames write NaN for a missing value.
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else str(value)


def visible(text: str) -> str:
    return _UNSEEN.sub("", text).strip()


def category_name(text: str) -> str:
    """As typed, but that two names which look alike in every way are one."""
    return unicodedata.normalize("NFC", visible(text).replace("\xa0", " "))


def some_of(names: Iterable[str], most: int = 10) -> str:
    """Category names for a message."""
    listed = sorted(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(map(repr, listed[:most])) + more
