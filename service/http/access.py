"""Who may call what: the token, and the rules that keep other sites' pages out."""

import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings

_PROXY_HEADERS = ("HTTP_FORWARDED", "HTTP_X_FORWARDED_FOR", "HTTP_X_REAL_IP")


@dataclass(frozen=True, slots=True)
class Access:
    on_loopback: bool
    token: str | None = None
    token_everywhere: bool = False
    allowed_hosts: frozenset[str] = frozenset()

    @classmethod
    def from_settings(cls, on_loopback: bool) -> Self:
        token = settings.secret("TOKEN")
        scope = settings.setting("TOKEN_SCOPE") or "changes"
        if scope not in ("changes", "all"):
            problem = f"CLASSIFICOOGLE_TOKEN_SCOPE is 'changes' or 'all', not {scope!r}."
        elif scope == "all" and not token:
            problem = "CLASSIFICOOGLE_TOKEN_SCOPE=all needs CLASSIFICOOGLE_TOKEN or _TOKEN_FILE."
        elif token and not (token.isascii() and token.isprintable()):
            problem = "The token travels in a header, so it must be one line of ASCII."
        else:
            hosts = (settings.setting("ALLOWED_HOSTS") or "").replace(",", " ").split()
            return cls(on_loopback, token, scope == "all", frozenset(map(_name_of, hosts)))
        raise ClassificoogleError("bad_setting", problem)

    def check(self, environ: Mapping[str, Any], changes: bool, public: bool) -> None:
        """Refuse a request that may not go on to its route."""
        offered = environ.get("HTTP_AUTHORIZATION", "")
        if self._is_token(offered):
            return  # No other site's page knows it.
        self._check_host(environ.get("HTTP_HOST", "localhost"))
        if public:
            return
        _check_site(environ)
        if self.token and (changes or self.token_everywhere):
            if offered:
                raise ClassificoogleError("bad_token", "That is not this service's token.")
            raise ClassificoogleError(
                "token_required", "Send the service's token as 'Authorization: Bearer TOKEN'."
            )
        if changes and not self._is_local(environ):
            raise ClassificoogleError(
                "token_not_set",
                "Other machines can reach this service, so changes need a token. Set "
                "CLASSIFICOOGLE_TOKEN or CLASSIFICOOGLE_TOKEN_FILE and start it again.",
            )

    def _is_token(self, authorization: str) -> bool:
        if not self.token:
            return False
        scheme, _, offered = authorization.partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            offered.strip().encode(), self.token.encode()
        )

    def _check_host(self, host: str) -> None:
        # DNS rebinding makes another site's page same-origin; only Host still gives it away.
        if not (self.on_loopback or self.allowed_hosts) or _is_loopback(host):
            return
        if _name_of(host) not in self.allowed_hosts:
            raise ClassificoogleError(
                "bad_host",
                f"This service does not answer to the name {_name_of(host)[:100]!r}. "
                "Use localhost, or add the name to CLASSIFICOOGLE_ALLOWED_HOSTS.",
            )

    def _is_local(self, environ: Mapping[str, Any]) -> bool:
        """A reverse proxy brings other machines' requests to a loopback port."""
        return (
            self.on_loopback
            and _is_loopback(environ.get("HTTP_HOST", "localhost"))
            and not any(header in environ for header in _PROXY_HEADERS)
        )


def _check_site(environ: Mapping[str, Any]) -> None:
    """Browsers say where a request comes from, and pages cannot change that. Programs do not."""
    site, origin = environ.get("HTTP_SEC_FETCH_SITE"), environ.get("HTTP_ORIGIN")
    if site in ("same-origin", "none") or (site is None and origin is None):
        return
    if environ["REQUEST_METHOD"] == "GET" and environ.get("HTTP_SEC_FETCH_DEST") == "document":
        return  # The user followed a link.
    # Browsers leave Sec-Fetch-Site out on plain HTTP to another machine.
    if site is None and str(origin).partition("://")[2] == environ.get("HTTP_HOST"):
        return
    raise ClassificoogleError(
        "cross_site", "Pages of other sites may not call this service. Call it from a server."
    )


def _name_of(host: str) -> str:
    """The host of a Host header, without its port."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().removesuffix(".")


@lru_cache(maxsize=32)
def _is_loopback(host: str) -> bool:
    name = _name_of(host)
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
