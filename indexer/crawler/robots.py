"""What a site's robots.txt allows, per RFC 9309."""

import copy
from dataclasses import dataclass

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import PRODUCT
from classificoogle.fetching.failures import FetchError, shown
from classificoogle.indexer.crawler.robots_txt import Group, read_group

MAX_CRAWL_DELAY = 30.0


@dataclass(frozen=True, slots=True)
class Robots:
    """With neither rules nor a failure, everything is allowed."""

    rules: Group | None = None
    failure: FetchError | None = None

    @classmethod
    def parse(cls, body: bytes) -> "Robots":
        return cls(read_group(body, PRODUCT))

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
        return min(self.rules.delay, MAX_CRAWL_DELAY) if self.rules else 0.0

    def check(self, url: URL) -> None:
        if self.failure:
            raise copy.copy(self.failure)  # One instance would gather every link's traceback.
        if self.rules and not self.rules.allows(url.raw_path_qs):
            raise FetchError("robots_disallowed", f"The site's robots.txt forbids {shown(url)}.")
