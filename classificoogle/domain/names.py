"""Names of corpora, models and the paper's choices."""

import re

from classificoogle.domain.errors import ClassificoogleError

NAME_PATTERN = r"[a-z0-9][a-z0-9_-]*"
MAX_NAME_LENGTH = 100  # An index name holds 255 bytes, our prefix included.
MOST_GROUPS = 200
# The built-in list of topics, where a file of categories may be named.
GENERAL_TOPICS = "general"
# In the place of an encoder's name: do without one.
NO_ENCODER = "none"
SIMILARITIES = ("cosine", "dot")
VARIANTS = ("simple", "1", "2", "3", "4", "5")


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
