"""`Context` is in `classificoogle.context`: import it from there."""

from classificoogle.context import Context

__all__ = ["Context"]
