"""Why a fetch failed, and whether another try could end differently."""

from classificoogle.domain.errors import ClassificoogleError

# Statuses that speak of the server's state at this moment, not of the page.
PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
# Failures that may lie with the moment, the network or the options. Every run tries these again.
UNSETTLED = (
    *("timeout", "connection_error", "dns_error", "proxy_error", "private_address"),
    *("robots_unavailable", "host_unavailable"),
)


class FetchError(ClassificoogleError):
    """A failed fetch, with what a crawler needs to decide on its next step."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int | None = None,
        passing: bool = False,
        unreached: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code, message)
        self.status = status
        # The same request may well succeed in a few seconds.
        self.passing = passing
        # No connection was made, so another scheme or spelling of the host is worth a try.
        self.unreached = unreached
        self.retry_after = retry_after
        # It befell a redirect's target, so the host that was asked first is alive.
        self.redirected = False


def shown(url: object) -> str:
    """A URL at a length that suits a message."""
    text = str(url)
    return text if len(text) <= 200 else f"{text[:200]}..."


def without_traceback(error: ClassificoogleError) -> ClassificoogleError:
    """An error to keep. Its own traceback and its cause's hold what had arrived of the page."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)
