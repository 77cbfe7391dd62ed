"""What one page may cost. Each limit is far above what real pages need; see docs/pages.md."""

from classificoogle.domain.errors import ClassificoogleError

MAX_PAGE_BYTES = 10 * 2**20
MAX_DEPTH = 4096
# The parser's memory for elements and attributes, and for their characters.
MAX_TREE_BYTES = 192 * 2**20
MAX_STRING_BYTES = 96 * 2**20
# A few kilobytes of HTML may double the tree and add this much to it, no more.
MAX_SUDDEN_BYTES = 48 * 2**20
# Processor time of the parsing thread, so that waiting on a busy machine does not count.
MAX_PARSE_SECONDS = 0.5


def check_size(size: int) -> None:
    if size > MAX_PAGE_BYTES:
        raise too_large(f"is larger than {MAX_PAGE_BYTES // 2**20} MiB")


def too_large(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "too_large", f"The page {reason}. Send a part of it, or only its text."
    )
