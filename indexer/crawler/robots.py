"""What a site's robots.txt allows, per RFC 9309."""

import copy
import math
from dataclasses import dataclass

from protego import Protego
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import PRODUCT
from classificoogle.fetching.failures import FetchError, shown

MAX_ROBOTS_BYTES = 500 * 1024  # Section 2.5
MAX_CRAWL_DELAY = 30.0


@dataclass(frozen=True, slots=True)
class Robots:
    """With neither rules nor a failure, everything is allowed."""

    rules: Protego | None = None
    failure: FetchError | None = None

    @classmethod
    def parse(cls, body: bytes) -> "Robots":
        if len(body) > MAX_ROBOTS_BYTES:
            # Half a rule could allow or forbid far more than the whole one.
            body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
        return cls(Protego.parse(body.decode("utf-8-sig", "replace")))

    @classmethod
    def after_failure(cls, url: URL, error: ClassificoogleError) -> "Robots":
        """A file that is not there allows everything; one out of reach, nothing (section 2.3.1)."""
        if not isinstance(error, FetchError) or error.code in ("redirect_loop", "bad_url"):
            return cls()
        if error.status is not None and error.status < 500 and error.status != 429:
            return cls()
        if error.status is None and not error.redirected:
            # The host is dead or barred. Say that, not that its robots.txt is.
            return cls(failure=copy.copy(error))
        message = f"{url} cannot be read, which forbids its site for now: {error}"
        return cls(failure=FetchError("robots_unavailable", message))

    @property
    def delay(self) -> float:
        asked = self.rules.crawl_delay(PRODUCT) if self.rules else None
        return 0.0 if asked is None or math.isnan(asked) else min(asked, MAX_CRAWL_DELAY)

    def check(self, url: URL) -> None:
        if self.failure:
            raise copy.copy(self.failure)  # One instance would gather every link's traceback.
        if self.rules and not self.rules.can_fetch(str(url), PRODUCT):
            raise FetchError("robots_disallowed", f"The site's robots.txt forbids {shown(url)}.")
