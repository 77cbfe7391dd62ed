"""Getting one page's reply from an OpenAI-compatible server.

A request is only sent again if the server has said that it did not answer it.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
import httpx2
import openai
import orjson

from classificoogle.fetching.client import retry_after
from classificoogle.runtime import settings
from classificoogle.teaching.complaints import Complaint, Dialect
from classificoogle.teaching.prompts import Excerpt
from classificoogle.teaching.questions import Json, Question
from classificoogle.teaching.replies import REFUSED, Reply
from classificoogle.teaching.teacher import Teacher, TeacherError

# In seconds. The wait for a busy server outlasts a limit on requests a minute.
_FIRST_PAUSE, _PATIENCE, _LONGEST_PAUSE = 0.5, 62, 300
_RETRIES = 3
_SECONDS_TO_CONNECT = 10
# `openai` adds others from its own environment variables, which are meant for another server.
_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"}
_NO_CONNECTION = 0


class Failure(NamedTuple):
    """No reply came for this page, though one may for the next."""

    message: str


class Client:
    """It remembers what the server takes and when it is busy, for all pages."""

    def __init__(self, teacher: Teacher, question: Question) -> None:
        self._teacher, self._credentials = teacher, teacher.credentials()
        self._instructions, self._schema = question.instructions, question.schema
        self._seconds = settings.number("LLM_TIMEOUT", 600, minimum=1)
        self._most_tokens = settings.number("LLM_OUTPUT_TOKENS", 4096, minimum=1)
        self._dialect = Dialect()
        # Those that a busy server has caused since its last reply.
        self._pauses: list[float] = []
        self._paused_until = 0.0
        # Once it is set, no further request is sent.
        self.is_stopping = False

    def connection(self) -> openai.AsyncOpenAI:
        http = httpx2.AsyncClient(
            follow_redirects=False,
            # A proxy only tunnels HTTPS, but would be handed pages that are meant for localhost.
            trust_env=self._teacher.url.startswith("https:"),
            # If a connection is reused and breaks, nobody knows whether the request arrived.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            event_hooks={"request": [self._set_headers]},
        )
        return openai.AsyncOpenAI(
            base_url=self._teacher.url,
            api_key="replaced",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
            http_client=http,
        )

    async def reply(self, connection: openai.AsyncOpenAI, page: Excerpt) -> Reply | Failure | None:
        """None if it was stopped. Raises `TeacherError` for what no other page would escape."""
        dialect, pauses = self._dialect, (_FIRST_PAUSE * 2**n for n in range(_RETRIES))
        while await self._may_send():
            sent = await self._send(connection, self._request(page, dialect))
            if isinstance(sent, Reply):
                self._dialect, self._pauses = dialect, []
            if not isinstance(sent, Complaint):
                return sent
            if sent.is_filtered:
                return Reply(sent.text, REFUSED)
            if plainer := dialect.after(sent):
                dialect = plainer
            elif sent.is_too_long and (shorter := page.halved()):
                page = shorter
            elif not await self._wait_out(sent, pauses):
                return Failure(_said(sent))
        return None

    async def _wait_out(self, complaint: Complaint, pauses: Iterator[float]) -> bool:
        """Whether to try again."""
        if error := self._reason_to_stop(complaint):
            raise error
        if complaint.is_busy:
            self._pause_all(complaint)
            return True
        may_pass = complaint.is_passing or complaint.status == _NO_CONNECTION
        if may_pass and (pause := next(pauses, None)):
            await anyio.sleep(pause)
            return True
        if complaint.status == _NO_CONNECTION:
            raise TeacherError(
                "teacher_unavailable",
                f"Cannot connect to the teacher at {self._teacher.url} ({complaint.text}). Check "
                "the URL, and that the server runs.",
            )
        return False

    def _reason_to_stop(self, complaint: Complaint) -> TeacherError | None:
        url, model, said = self._teacher.url, self._teacher.model, _said(complaint)
        if complaint.is_out_of_credit:
            return TeacherError(
                "teacher_quota", f"The quota at {url} is spent. Add credit, and run again. {said}"
            )
        if complaint.status in (401, 403):
            what = "refuses the key" if self._credentials.header else "wants a key"
            # With a 401, servers quote a part of the key.
            return TeacherError(
                "teacher_unauthorized",
                f"The teacher at {url} {what}. Check {settings.PREFIX}LLM_API_KEY. "
                + ("It answered 401." if complaint.status == 401 else said),
            )
        if complaint.status in (404, 405):
            return TeacherError(
                "teacher_not_found",
                f"There is no model {model!r} at {url}. Check its name, and the URL, which mostly "
                f"ends in /v1. {said}",
            )
        if 300 <= complaint.status < 400:
            return TeacherError(
                "teacher_not_found",
                f"{url} redirects, and pages are only sent where you say. Give the final URL.",
            )
        return None

    def _pause_all(self, complaint: Complaint) -> None:
        now, asked = time.monotonic(), complaint.retry_after
        # The requests that were under way together are turned away together, and count once.
        is_new = now >= self._paused_until
        has_waited = len(self._pauses) >= _RETRIES and sum(self._pauses) >= _PATIENCE
        if (is_new and has_waited) or (asked or 0) > _LONGEST_PAUSE:
            when = f"in {asked / 60:,.0f} minutes" if asked and asked > 90 else "later"
            raise TeacherError(
                "teacher_busy",
                f"The teacher at {self._teacher.url} takes no more requests for now. Run again "
                f"{when}. {_said(complaint)}",
            )
        if is_new:
            doubled = _FIRST_PAUSE * 2 ** len(self._pauses)
            # A server that keeps naming too short a time is not asked without end.
            self._pauses.append(doubled if asked is None else max(asked, doubled / 8))
            self._paused_until = now + self._pauses[-1]
        self._paused_until = max(self._paused_until, now + (asked or 0))

    async def _may_send(self) -> bool:
        while (left := self._paused_until - time.monotonic()) > 0:
            if self.is_stopping:
                break
            await anyio.sleep(min(left, 0.2))
        return not self.is_stopping

    def _request(self, page: Excerpt, dialect: Dialect) -> Json:
        request: Json = {
            "model": self._teacher.model,
            "messages": [
                {"role": "system", "content": self._instructions},
                {"role": "user", "content": page.message},
            ],
        }
        if dialect.response_format:
            request["response_format"] = {"type": dialect.response_format}
        if dialect.response_format == "json_schema":
            schema = {"name": "answer", "strict": True, "schema": self._schema}
            request["response_format"]["json_schema"] = schema
        if dialect.limit:
            request[dialect.limit] = self._most_tokens
        return request | ({"temperature": 0} if dialect.has_temperature else {})

    async def _send(
        self, connection: openai.AsyncOpenAI, request: Json
    ) -> Reply | Complaint | Failure:
        """No exception leaves this, as the library's hold the request and its key."""
        try:
            with anyio.fail_after(self._seconds):
                response = await connection.post(
                    "/chat/completions", body=request, cast_to=httpx2.Response
                )
        except TimeoutError:
            return Failure(
                f"No answer came in {self._seconds} seconds. If the model is that slow, raise "
                f"{settings.PREFIX}LLM_TIMEOUT."
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__
            reason = self._credentials.hidden_in(str(cause) or type(cause).__name__)
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                return Complaint(_NO_CONNECTION, reason)
            return Failure(f"The connection broke before the answer came ({reason}).")
        if response.is_success and (reply := Reply.of(_json(response))):
            if self._credentials.is_placeholder:
                return reply
            return reply._replace(text=self._credentials.hidden_in(reply.text))
        complaint = Complaint.of(response.status_code, response.text, _wait_asked(response.headers))
        return complaint._replace(text=self._credentials.hidden_in(complaint.text))

    async def _set_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._credentials.header:
            request.headers["authorization"] = self._credentials.header


def _json(response: httpx2.Response) -> Any:
    with suppress(ValueError):
        return orjson.loads(response.content)


def _wait_asked(headers: httpx2.Headers) -> float | None:
    """OpenAI and Azure also give milliseconds, and some servers a fraction of a second."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    return retry_after(headers.get("retry-after"))


def _said(complaint: Complaint) -> str:
    return f"It answered {complaint.status}: {complaint.text[:300]}".rstrip(":. ") + "."
