"""What a server means by an error. Beyond the status, each has its own words for it."""

import re
from contextlib import suppress
from typing import Any, NamedTuple, Self

import orjson

_NO_CREDIT = re.compile("insufficient_quota|billing_hard_limit|billing_not_active|credit.balance")
# OpenAI and vLLM, llama.cpp, and others. "Request too large" comes with OpenAI's 429.
_TOO_LONG = re.compile(
    "context.(length|size|window)|maximum model length|(prompt|input|request) (is )?too l(ong|arge)"
)
_FILTERED = re.compile("content.filter|content.policy|moderation|flagged")
_FORMAT = re.compile("response.format|schema|json.(object|mode)|structured.output|grammar|guided")


class Complaint(NamedTuple):
    status: int
    # The error's message, and after it its type, its code and the parameter that it names.
    text: str
    retry_after: float | None = None

    @classmethod
    def of(cls, status: int, body: str, retry_after: float | None) -> Self:
        error: Any = body
        with suppress(ValueError, AttributeError):
            document = orjson.loads(body)
            error = document.get("error") or document.get("detail") or document
        if isinstance(error, dict) and "message" in error:
            # A gateway may send an error with the status 200.
            status = error["code"] if status == 200 and type(error.get("code")) is int else status
            marks = (error.get(key) for key in ("type", "code", "param"))
            named = ", ".join(dict.fromkeys(mark for mark in marks if isinstance(mark, str)))
            error = f"{error['message']} ({named})" if named else error["message"]
        return cls(status, " ".join(str(error).split()), retry_after)

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or self._says(_NO_CREDIT)

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or self._says(_TOO_LONG)

    @property
    def is_filtered(self) -> bool:
        return self.status in (400, 403) and self._says(_FILTERED)

    @property
    def is_busy(self) -> bool:
        """llama.cpp answers 503 while it loads a model, and Ollama when its queue is full."""
        return self.status in (429, 503, 529)

    @property
    def is_passing(self) -> bool:
        """Not a gateway's timeout, behind which the model may have answered."""
        return self.status in (500, 502)

    def _says(self, words: re.Pattern[str]) -> bool:
        return words.search(self.text.lower()) is not None


class Dialect(NamedTuple):
    """The optional parts of a request that a server takes."""

    response_format: str | None = "json_schema"
    # Ollama knows only this name, and OpenAI's reasoning models only the other.
    limit: str | None = "max_tokens"
    has_temperature: bool = True

    def after(self, complaint: Complaint) -> Self | None:
        """The next to try, if the complaint names a part of this one."""
        if complaint.status not in (400, 404, 422, 500, 501):
            return None
        text = complaint.text.lower()
        # vLLM refuses a limit for which the prompt leaves no room. The context is limit enough.
        if self.limit and complaint.is_too_long and re.search("completion|max_tokens|output", text):
            return self._replace(limit=None)
        if self.limit and self.limit in text:
            other = "max_completion_tokens" if self.limit == "max_tokens" else None
            return self._replace(limit=other)
        if self.has_temperature and "temperature" in text:
            return self._replace(has_temperature=False)
        if self.response_format and _FORMAT.search(text):
            plainer = "json_object" if self.response_format == "json_schema" else None
            return self._replace(response_format=plainer)
        return None
