"""Classifying the pages of a batch, in turns with other requests."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.sharing import on_shared_thread
from classificoogle.service.http.memory import room_for
from classificoogle.service.http.routing import request
from classificoogle.service.http.spooled_lists import SpooledList
from classificoogle.service.routes.operations import Json, as_json
from classificoogle.service.routes.page_bodies import Batch, with_options
from classificoogle.service.serving.answering import Task, answer_of, page_of, result_of
from classificoogle.service.serving.background import Outcome
from classificoogle.service.serving.state import Service

T = TypeVar("T")

BATCH_FETCHES = 32
BATCH_FETCH_SECONDS = 60
# For so much a batch keeps a classifying thread, before other requests have their turn.
_TURN_PAGES, _TURN_BYTES = 32, 2**18


class BatchRun:
    def __init__(self, state: Service, batch: Batch, results: SpooledList) -> None:
        self._state, self._batch, self._results = state, batch, results
        # Each name is looked up once, so that a switch of versions cannot split the batch.
        self._model_named = cache(state.registry.get)
        if not batch.names_models:
            self._model_named(batch.options.get("model"))
        self._links: list[int] = []

    def answer_all(self) -> None:
        for turn in _turns(self._batch.entries):
            # One that has to wait does so on the request's own thread.
            if not self._state.classify(on_shared_thread, self._take_turn, *turn):
                self._take_turn(*turn)
        if self._links:
            self._answer_links()

    def _take_turn(self, places: range, size: int) -> bool:
        with room_for(size):
            self._answer(places)
        return True

    def _answer_links(self) -> None:
        def answer(place: int, fetched: Outcome) -> None:
            self._answer([place], fetched)

        self._state.access.check(request.environ)
        urls = ((place, self._batch.entry(place)[0]["url"]) for place in self._links)
        fetch_all = self._state.background.fetch_all
        with self._state.waiting():
            list(fetch_all("batch", urls, BATCH_FETCH_SECONDS, BATCH_FETCHES, answer))

    def _answer(self, places: Sequence[int], fetched: Outcome | None = None) -> None:
        """Each step is taken for all pages before the next, which keeps it in the CPU's cache."""
        state, entries = self._state, {place: self._batch.entry(place) for place in places}
        faults: dict[int, Json] = {}
        asked = _each(lambda place: self._task(*entries[place], fetched), places, faults)
        tasks = {place: task for place, task in asked.items() if task}
        found = _each(lambda place: result_of(state, tasks[place]), tasks, faults)
        # Up to here a turn may be started over, so nothing has been counted or kept.
        answers = _each(lambda place: answer_of(state, tasks[place], found[place]), found, faults)
        for place, fault in faults.items():
            state.metrics.count_error(fault["code"])
            answers[place] = {"id": _id_of(entries[place][0]), "error": fault}
        for place, answer in answers.items():
            self._results[place] = as_json(answer)
        self._links += [place for place in asked if place not in tasks]

    def _task(self, fields: object, html: bytes | None, fetched: Outcome | None) -> Task | None:
        """None for a link that is yet to be fetched."""
        given = with_options(self._batch.options, fields)
        model, page = self._model_named(given.model), page_of(given, html, given.text)
        if fetched is not None:
            return model, given, fetched
        return (model, given, page) if page.has_content else None


def _turns(entries: SpooledList) -> Iterator[tuple[range, int]]:
    """The places of each turn, and their size."""
    start = size = 0
    for place in range(len(entries)):
        more = entries.size_of(place)
        if size and (size + more > _TURN_BYTES or place - start == _TURN_PAGES):
            yield range(start, place), size
            start, size = place, 0
        size += more
    yield range(start, len(entries)), size


def _each(step: Callable[[int], T], places: Iterable[int], faults: dict[int, Json]) -> dict[int, T]:
    """By place. Where the step fails, the place goes into `faults` instead."""
    outcomes = {}
    for place in places:
        try:
            outcomes[place] = step(place)
        except ClassificoogleError as error:
            message = error.message.encode(errors="replace").decode()
            faults[place] = {"code": error.code, "message": message}
    return outcomes


def _id_of(fields: object) -> str | int | None:
    given = fields.get("id") if isinstance(fields, dict) else None
    return given if type(given) in (str, int) else None
