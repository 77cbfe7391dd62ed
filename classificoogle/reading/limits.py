"""What one page may cost. Time and memory grow in step with its size, so that is the one limit."""

from classificoogle.domain.errors import ClassificoogleError

MAX_PAGE_BYTES = 10 * 2**20


def check_size(size: int) -> None:
    if size > MAX_PAGE_BYTES:
        raise too_large(f"is larger than {MAX_PAGE_BYTES // 2**20} MiB")


def too_large(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "too_large", f"The page {reason}. Send a part of it, or only its text."
    )
