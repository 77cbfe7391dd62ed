"""A language model's stand-in: a real server on loopback that speaks OpenAI's protocol.

    with LoopbackTeacher(lambda asked: truth[asked.url]) as server:
        server.teacher(pages=20), server.settings, server.asked, server.urls()

The function returns a category, a list of them, a score or None; or else `says(...)`, `error(...)`
or a `Response`. Each request has a thread of its own, so the function may wait.
"""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from classificoogle.teaching.teacher import Teacher

INPUT_TOKENS, OUTPUT_TOKENS = 100, 7


@dataclass
class Asked:
    path: str
    headers: dict  # Names in lower case
    body: dict
    time: float

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def text(self):
        return self.body["messages"][-1]["content"]

    @property
    def url(self):
        return match[1] if (match := re.match(r"URL: (.*)", self.text)) else None

    @property
    def key(self):
        """One of "category", "categories" and "score"."""
        return re.findall(r'\{"(category|categories|score)"', self.instructions)[-1]

    @property
    def schema(self):
        """That of the key's value."""
        return self.body["response_format"]["json_schema"]["schema"]["properties"][self.key]

    @property
    def choices(self):
        return self.schema.get("items", self.schema).get("enum")


@dataclass
class Response:
    """With no `status`, the connection is closed without a word."""

    body: dict | str = ""
    status: int | None = 200
    headers: dict = field(default_factory=dict)


def topic_asked(asked):
    """The right answer for one of `pages.topic_pages`."""
    return re.match("https://([a-z]+)", asked.url)[1].title()


def says(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return Response(
        {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }
    )


def error(status, message="", headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


class LoopbackTeacher:
    """Its model has a new name each time, so that no test finds another's kept answers."""

    def __init__(self, answer, model=None):
        self.answer = answer
        self.model = model or f"loopback-{uuid.uuid4().hex[:8]}"
        self.asked = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.teacher = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"CLASSIFICOOGLE_LLM_URL": self.url, "CLASSIFICOOGLE_LLM_MODEL": self.model}

    def teacher(self, pages=1000, api_key=None):
        return Teacher(self.url, self.model, pages, api_key)

    def urls(self):
        return [asked.url for asked in self.asked]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(size := int(self.headers["Content-Length"]))
        if len(content) < size:  # The client was killed.
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        asked = Asked(self.path, headers, json.loads(content), time.monotonic())
        self.server.teacher.asked.append(asked)
        is_known = self.path == "/v1/chat/completions"
        response = self.server.teacher.answer(asked) if is_known else error(404, "Not Found")
        if not isinstance(response, Response):
            response = says(json.dumps({asked.key: response}))
        if response.status:
            with suppress(OSError):
                self._send(response)

    def _send(self, response):
        is_json = isinstance(response.body, dict)
        body = (json.dumps(response.body) if is_json else response.body).encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json" if is_json else "text/html")
        for name, value in {"Content-Length": len(body), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
