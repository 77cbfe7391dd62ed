"""The replies that were paid for: a file of JSON lines for each model and question."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import orjson
from filelock import FileLock, Timeout

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings
from classificoogle.teaching.questions import Question
from classificoogle.teaching.replies import Reply

FORMAT = 1


class KeptReplies:
    """A line is only ever appended, so a kill or a full disk can tear none but the last."""

    def __init__(self, model: str, question: Question) -> None:
        key = hashlib.blake2b(f"{model}\n{question.key}".encode(), digest_size=12).hexdigest()
        name = re.sub(r"[^A-Za-z0-9]+", "-", model).strip("-")[-60:]
        self.path = settings.home() / "answers" / f"{name}-{key}.jsonl"
        self._replies: dict[str, Reply] = {}
        self._read()

    def get(self, page: str) -> Reply | None:
        return self._replies.get(page)

    @contextmanager
    def turn(self, waiting: Callable[[], None]) -> Iterator[None]:
        """Runs that ask the same take turns, so each knows all that the others have paid for."""
        lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        with self._using():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            while not lock.is_locked:
                try:
                    lock.acquire(timeout=0.2)
                except Timeout:
                    waiting()
        try:
            self._read()
            self._append(b"\n")  # It ends a torn line, and fails before anything is paid for.
            yield
        finally:
            lock.release()

    def add(self, page: str, reply: Reply) -> None:
        line = {"format": FORMAT, "page": page, "reply": reply._asdict()}
        self._append(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        self._replies[page] = reply

    def _append(self, line: bytes) -> None:
        with self._using(), self.path.open("ab") as stream:
            stream.write(line)
            stream.flush()
            os.fsync(stream.fileno())

    def _read(self) -> None:
        with self._using(), suppress(FileNotFoundError), self.path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, LookupError, TypeError):
                    fields = orjson.loads(line)
                    if fields["format"] > FORMAT:
                        raise ClassificoogleError(
                            "unsupported_format",
                            f"A later release wrote {self.path}. Upgrade Classificoogle.",
                        )
                    self._replies[fields["page"]] = Reply(**fields["reply"])

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ClassificoogleError(
                "cannot_write",
                f"Cannot keep the teacher's answers in {self.path.parent} ({error.strerror}). Make "
                f"room there, or set {settings.PREFIX}HOME to a folder that you can write to.",
            ) from error
