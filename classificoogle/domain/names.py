"""Names of corpora, models, categories, methods and index variants."""

import re
import unicodedata
from collections.abc import Iterable

from classificoogle.domain.errors import ClassificoogleError

NAME_PATTERN = r"[a-z0-9][a-z0-9_-]*"
MAX_NAME_LENGTH = 100  # An index name holds 255 bytes, our prefix included.
MAX_CATEGORY_LENGTH = 500

PAPER_METHODS = ("centroid", "kmeans")
METHODS = (*PAPER_METHODS, "linear", "semantic")
VARIANTS = ("simple", "1", "2", "3", "4", "5")

# Terminal colours, control characters and zero-width spaces: unseen, so not part of a name.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def is_name(name: str) -> bool:
    return len(name) <= MAX_NAME_LENGTH and re.fullmatch(NAME_PATTERN, name) is not None


def check_name(name: str, kind: str) -> str:
    """Return `name` if a corpus or a model (the `kind`) may be called that."""
    if not is_name(name):
        raise ClassificoogleError(
            "bad_name",
            f"{name[:120]!r} cannot name a {kind}: use up to {MAX_NAME_LENGTH} lower-case letters, "
            "digits, '-' and '_', starting with a letter or a digit.",
        )
    return name


def split_reference(reference: str) -> tuple[str, str | None] | None:
    """Split `NAME` or `NAME@VERSION`. Anything else, such as a path, gives None."""
    name, at, version = reference.partition("@")
    if not is_name(name) or (at and not is_name(version)):
        return None
    return name, version or None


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
