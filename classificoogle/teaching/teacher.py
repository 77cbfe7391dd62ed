"""Which language model labels pages, and how many it may be asked about."""

from typing import Self

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings
from classificoogle.teaching.credentials import Credentials

_EXAMPLE = "http://localhost:11434/v1"


class TeacherError(ClassificoogleError):
    """The teacher cannot be asked any further. The answers that it has given are kept."""


class Teacher:
    """A model on an OpenAI-compatible server, which is asked about at most `pages` pages.

    `url` is the server's base URL, such as "http://localhost:11434/v1". Without `api_key`, that of
    the setting `LLM_API_KEY` is used, unless `LLM_URL` names another server. A pickle holds no key.
    """

    def __init__(self, url: str, model: str, pages: int = 1000, api_key: str | None = None) -> None:
        self.url, self._credentials = _address(url), Credentials.of(url, api_key)
        if not (isinstance(model, str) and model.strip()):
            raise ClassificoogleError("bad_request", "Name the model as its server knows it.")
        if isinstance(pages, bool) or not hasattr(pages, "__index__") or pages < 1:
            raise ClassificoogleError(
                "bad_request", "The most pages to ask a teacher about is a whole number from 1."
            )
        self.model: str = model.strip()
        self.pages: int = int(pages)

    @classmethod
    def from_settings(cls, pages: int = 1000) -> Self:
        url, model = settings.setting("LLM_URL"), settings.setting("LLM_MODEL")
        if not (url and model):
            raise ClassificoogleError(
                "no_teacher",
                f"No language model is named. Set {settings.PREFIX}LLM_URL to a server's base URL, "
                f"such as {_EXAMPLE}, and {settings.PREFIX}LLM_MODEL to one of its models.",
            )
        return cls(url, model, pages)

    @staticmethod
    def is_named() -> bool:
        """Whether the settings name one."""
        return bool(settings.setting("LLM_URL") and settings.setting("LLM_MODEL"))

    @property
    def host(self) -> str:
        """With its port, unless that is the usual one."""
        return URL(self.url).host_port_subcomponent or ""

    def credentials(self) -> Credentials:
        if self._credentials.header:
            return self._credentials
        named = settings.setting("LLM_URL") or self.url
        if _address(named) != self.url:
            return self._credentials
        return Credentials.of(named, settings.secret("LLM_API_KEY"))

    def __repr__(self) -> str:
        return f"Teacher({self.url!r}, {self.model!r}, pages={self.pages})"


def _address(url: str) -> str:
    """The base URL without credentials. A bad one is not quoted, as it may hold some."""
    try:
        parsed = URL(url.strip())
    except (AttributeError, ValueError):
        parsed = URL()
    # An "@" in the path is the end of a password that has a "/".
    has_more = parsed.query_string or parsed.fragment or "@" in parsed.path
    if parsed.scheme not in ("http", "https") or not parsed.host or has_more:
        raise ClassificoogleError(
            "bad_setting",
            f"The teacher's URL must be a base URL with no query, such as {_EXAMPLE}.",
        )
    return str(parsed.with_user(None)).rstrip("/").removesuffix("/chat/completions")
