"""Asking a teacher one question about many pages, side by side and within its budget."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, silent
from classificoogle.reading.duplicates.fingerprint import text_hash
from classificoogle.runtime import settings
from classificoogle.teaching.kept import KeptReplies
from classificoogle.teaching.prompts import Excerpt, estimate_tokens
from classificoogle.teaching.questions import Answer, Question, ScoreQuestion
from classificoogle.teaching.replies import CUT_SHORT, OUTSIDE, REFUSED, UNREADABLE, Reply
from classificoogle.teaching.teacher import Teacher, TeacherError

if TYPE_CHECKING:
    from openai import AsyncOpenAI

    from classificoogle.teaching.client import Client

# No reply came, so none is kept.
FAILED = "failed"
# So many in a row stop a run: before its first usable answer, and after it.
_MOST_FAILED, _MOST_UNUSABLE = (3, 10), (10, 30)
_ASKING, _WAITING = "Asking the teacher", "Waiting for another run that asks the same"
_REMEDIES = {
    OUTSIDE: "Try a larger model.",
    UNREADABLE: "Try a larger model, or a server that follows a JSON schema.",
    REFUSED: "Try another model.",
    CUT_SHORT: f"Give the model a larger context, or raise {settings.PREFIX}LLM_OUTPUT_TOKENS.",
}


class Outcome(NamedTuple):
    page: Page  # Without its content.
    category: Label | None = None
    score: float | None = None
    # `FAILED`, or why the answer is unusable. `detail` is then what the server said.
    problem: str | None = None
    detail: str = ""
    # It was paid for before.
    reused: bool = False

    @property
    def is_usable(self) -> bool:
        return self.problem is None

    @property
    def is_none(self) -> bool:
        """Whether the answer is "none of these"."""
        return self.is_usable and self.category is None and self.score is None


class Preview(NamedTuple):
    prompt: str
    pages: int
    # An estimate, for all of the pages.
    input_tokens: int


def preview(question: Question, sample: Iterable[Page], total: int) -> Preview:
    """The first page's prompt, and the size of `total` like those of the sample."""
    instructions = question.instructions
    prompts = [f"{instructions}\n\n{Excerpt.of(page).message}" for page in sample]
    if not prompts:
        return Preview(instructions, 0, 0)
    return Preview(prompts[0], total, sum(map(estimate_tokens, prompts)) * total // len(prompts))


class Interview:
    """One run. Its pages are cleaned and have text, by which their answers are kept.

    A kept answer counts against the budget too, so that a run which is repeated buys no more.
    """

    def __init__(self, teacher: Teacher, question: Question) -> None:
        self.teacher, self.question = teacher, question
        self.remaining = teacher.pages
        # Paid for in this run, as the server counts them.
        self.input_tokens = self.output_tokens = 0
        self._kept = KeptReplies(teacher.model, question)
        self._at_once = settings.number("LLM_CONCURRENCY", 8, minimum=1)
        self._client: Client | None = None
        self._done = self._failed = self._unusable = 0
        self._has_replied = self._has_answered = False
        self._error: ClassificoogleError | None = None

    def is_kept(self, page: Page) -> bool:
        """Whether asking is free. The page needs no content."""
        return self._kept.get(_key(page)) is not None

    def keep(self, answers: Iterable[tuple[Page, Answer]]) -> None:
        """Take in answers that the teacher has given elsewhere, so that none is paid for again."""
        if not (new := [(page, answer) for page, answer in answers if not self.is_kept(page)]):
            return
        with self._kept.turn(lambda: None):
            for page, (category, score) in new:
                text = json.dumps({self.question.field: category or score})
                self._kept.add(_key(page), Reply(text))

    def ask(self, pages: Iterable[Page], progress: Progress = silent) -> Iterator[Outcome]:
        """Each page's outcome, as it arrives. Pages beyond the budget are passed over.

        If the teacher cannot be asked further, this raises after the answers that were under way.
        """
        chosen = list(islice(pages, self.remaining))
        self.remaining -= len(chosen)
        with self._kept.turn(lambda: progress(_WAITING)):
            kept = [self._reused(page) for page in chosen if self.is_kept(page)]
            alike = defaultdict(list)
            for page in filterfalse(self.is_kept, chosen):
                alike[_key(page)].append(page)
            # Among kept answers, the gaps may be pages that always fail, and now come in a row.
            self._failed -= len(kept) // 4
            self._has_answered |= any(outcome.is_usable for outcome in kept)
            yield from kept
            if alike and not self._error:
                yield from self._ask_anew(deque(same[0] for same in alike.values()), progress)
            if self._error:
                raise self._error
            yield from (self._reused(page) for same in alike.values() for page in same[1:])

    def _ask_anew(self, waiting: deque[Page], progress: Progress) -> Iterator[Outcome]:
        client = self._client = self._client or _new_client(self.teacher, self.question)
        from anyio.from_thread import start_blocking_portal

        under_way: set[Future[Outcome | None]] = set()
        # Leaving by an exception, such as Ctrl-C's, drops the requests that are under way.
        with start_blocking_portal() as portal:
            connection = client.connection()
            while under_way or (waiting and not self._error):
                progress(_ASKING, self._done, self.teacher.pages)
                # The first goes alone, so that a wrong key or a refused parameter costs one page.
                room = (self._at_once if self._has_replied else 1) - len(under_way)
                for _ in range(0 if self._error else min(room, len(waiting))):
                    page = waiting.popleft()
                    under_way.add(portal.start_task_soon(self._ask_one, client, connection, page))
                done, under_way = wait(under_way, 0.2, FIRST_COMPLETED)
                yield from filter(None, (each.result() for each in done))
            portal.call(connection.close)

    async def _ask_one(
        self, client: "Client", connection: "AsyncOpenAI", page: Page
    ) -> Outcome | None:
        """This runs in the portal's thread, which keeps a reply even while the caller is busy."""
        outcome = None
        try:
            reply = await client.reply(connection, Excerpt.of(page))
            if isinstance(reply, Reply):
                self._kept.add(_key(page), reply)
                self.input_tokens += reply.input_tokens
                self.output_tokens += reply.output_tokens
                outcome = self._outcome(page, reply)
            elif reply:
                outcome = Outcome(_outline(page), problem=FAILED, detail=reply.message)
            if outcome:
                self._count(outcome)
        except ClassificoogleError as error:
            self._error, client.is_stopping = self._error or error, True
        return outcome

    def _count(self, outcome: Outcome) -> None:
        """Raises if asking on would only burn the budget."""
        self._done += 1
        self._failed = self._failed + 1 if outcome.problem == FAILED else 0
        if outcome.problem != FAILED:
            self._unusable = 0 if outcome.is_usable else self._unusable + 1
            self._has_replied = True
            self._has_answered |= outcome.is_usable
        if self._failed >= _MOST_FAILED[self._has_answered]:
            raise TeacherError(
                "teacher_unavailable",
                f"The teacher at {self.teacher.url} fails for page after page. {outcome.detail}",
            )
        if outcome.problem in _REMEDIES and self._unusable >= _MOST_UNUSABLE[self._has_answered]:
            raise TeacherError(
                "teacher_unusable",
                f"{self.teacher.model} gave {self._unusable} unusable answers in a row. The last "
                f"was {self._described(outcome)}: {outcome.detail!r}. {_REMEDIES[outcome.problem]} "
                f"To ask about these pages again, delete {self._kept.path}.",
            )

    def _described(self, outcome: Outcome) -> str:
        if outcome.problem != OUTSIDE:
            return str(outcome.problem).replace("_", " ")
        if isinstance(self.question, ScoreQuestion):
            return f"outside the rubric's {self.question.lowest:g} to {self.question.highest:g}"
        return "outside the categories"

    def _reused(self, page: Page) -> Outcome:
        self._done += 1
        if reply := self._kept.get(_key(page)):
            return self._outcome(page, reply)._replace(reused=True)
        return Outcome(_outline(page), problem=FAILED, detail="No reply came for a copy of it.")

    def _outcome(self, page: Page, reply: Reply) -> Outcome:
        answer = reply.answer_to(self.question)
        if isinstance(answer, str):
            return Outcome(_outline(page), problem=answer, detail=reply.text[:200])
        return Outcome(_outline(page), *answer)


def _new_client(teacher: Teacher, question: Question) -> "Client":
    try:
        from classificoogle.teaching.client import Client
    except ImportError as error:
        raise ClassificoogleError(
            "extra_missing",
            f"A teacher needs a package that is not installed ({error}). "
            "Install it with: pip install 'classificoogle[teacher]'",
        ) from error
    return Client(teacher, question)


def _key(page: Page) -> str:
    """By its words, so that a page which is loaded again, or under another id, is the same."""
    assert page.fingerprint, "A teacher is only asked about cleaned pages that have text."
    return f"{text_hash(page.fingerprint):016x}"


def _outline(page: Page) -> Page:
    return replace(page, html=None, text=None)
