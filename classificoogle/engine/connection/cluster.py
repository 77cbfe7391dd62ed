"""Where a cluster is and how to sign in to it."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings


@dataclass(frozen=True, slots=True)
class Cluster:
    # One URL, or several nodes' URLs with commas between. It may hold a user and a password.
    url: str = field(repr=False)
    api_key: str | None = field(default=None, repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: str | None = None

    @classmethod
    def from_settings(cls, group: str = "ES") -> Self | None:
        """The cluster that `CLASSIFICOOGLE_<group>_URL` names, if any."""
        url = settings.setting(f"{group}_URL")
        return None if url is None else cls.at(url, group)

    @classmethod
    def at(cls, url: str, group: str = "ES") -> Self:
        """With the credentials of that group of settings."""
        return cls(
            url,
            settings.secret(f"{group}_API_KEY"),
            settings.setting(f"{group}_USERNAME"),
            settings.secret(f"{group}_PASSWORD"),
            settings.setting(f"{group}_CA_FILE"),
        )

    def __str__(self) -> str:
        return ", ".join(self.nodes())

    def nodes(self) -> list[str]:
        """Each node's URL, with its port and without credentials."""
        return [_node_url(url.strip()) for url in self.url.split(",")]

    def headers(self) -> dict[str, str]:
        if self.api_key:
            # Elasticsearch hands out a key both encoded and as an id with a secret.
            key = _base64(self.api_key) if ":" in self.api_key else self.api_key
            return {"authorization": f"ApiKey {key}"}
        first = urlsplit(self.url.split(",")[0])
        username = self.username or unquote(first.username or "")
        password = self.password or unquote(first.password or "")
        if password and not username:
            raise ClassificoogleError("bad_setting", "The engine's password needs a user name.")
        return {"authorization": f"Basic {_base64(f'{username}:{password}')}"} if username else {}

    def client_options(self) -> dict[str, Any]:
        nodes = self.nodes()
        options: dict[str, Any] = {"hosts": nodes, "headers": self.headers()}
        if self.ca_file and nodes[0].startswith("https:"):
            if not Path(self.ca_file).is_file():
                raise ClassificoogleError(
                    "bad_setting", f"The engine's CA file {self.ca_file} does not exist."
                )
            options["ca_certs"] = self.ca_file
        return options


def _node_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        if parts.scheme in ("http", "https") and parts.hostname:
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    # The value is not shown: it may hold a password.
    raise ClassificoogleError(
        "bad_setting", "The engine's URL must look like http://host:9200 or https://host:9200."
    )


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
