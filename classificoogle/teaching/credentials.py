"""What proves to a teacher's server who asks."""

import re
from base64 import b64encode
from typing import Any, Self

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError

_SHORTEST_KEY = 8


class Credentials:
    """The value of the Authorization header, which is neither printed nor pickled."""

    __slots__ = ("_secrets", "header")

    def __init__(self, header: str = "", *secrets: str | None) -> None:
        self.header = header
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    @classmethod
    def of(cls, url: str, key: str | None) -> Self:
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ClassificoogleError(
                    "bad_setting", "The teacher's key has a character that no key has."
                )
            return cls(f"Bearer {key}", key)
        address = URL(url.strip())
        if not (address.user or address.password):
            return cls()
        encoded = b64encode(f"{address.user or ''}:{address.password or ''}".encode()).decode()
        return cls(f"Basic {encoded}", encoded, address.password or address.user)

    def hidden_in(self, text: str) -> str:
        """Servers repeat what they were sent. A key such as "x" is not looked for within words."""
        for secret in self._secrets:
            edge = r"\b" if len(secret) < _SHORTEST_KEY and secret.isalnum() else ""
            text = re.sub(edge + re.escape(secret) + edge, "***", text)
        return text

    @property
    def is_placeholder(self) -> bool:
        """Such as "none" or "ollama", for a server that wants no key. It may be a true answer."""
        return all(len(secret) < _SHORTEST_KEY for secret in self._secrets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def __deepcopy__(self, memo: object) -> Self:
        """scikit-learn's `clone` must not lose the key."""
        return self
