"""Which pages a teacher gets next.

The order follows from the pages and the answers so far, and not from the budget. So a run that is
repeated, or given more, first passes through the answers that it has paid for.
"""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, count, islice
from math import ceil
from statistics import median

import numpy as np

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting
from classificoogle.domain.result import Result
from classificoogle.engine.corpus.review import is_in_random_sample
from classificoogle.exploration.projection import Projection
from classificoogle.exploration.variety import most_informative, uncertainties
from classificoogle.methods.model import Model, Options
from classificoogle.reading.duplicates.fingerprint import find_repeats
from classificoogle.runtime.parallel import batched

# Of the pages that people have labelled, so many have a say in what is asked.
MOST_LABELLED = 1000
# So many pages are compared with each other at once.
_MOST_COMPARED = 5000
_CANDIDATES_AN_ANSWER = 4
# One page in so many is drawn at random, and one is a page that people have labelled.
_RANDOM_EVERY, _CHECK_EVERY = 5, 10
_MOST_CHECKED = 50
# With fewer pages, Review's random sample is too small, and those below this digest are drawn.
_FEW_PAGES, _WIDER_BELOW = 800, "4"


def pool_size(budget: int) -> int:
    """How many unlabelled pages to choose from."""
    return max(_MOST_COMPARED, _CANDIDATES_AN_ANSWER * budget)


def round_ends() -> Iterator[int]:
    """Each round costs a training, so they grow: after 500 come 750, 1,000, 1,500, 2,000..."""
    later = (end << doublings for doublings in count() for end in (750, 1000))
    return chain((50, 100, 200, 300, 500), later)


class Chooser:
    """`dataset` has no teacher's answers."""

    def __init__(
        self, dataset: Dataset, budget: int, encoder: str | None, progress: Progress
    ) -> None:
        self._dataset, self._encoder, self._progress = dataset, encoder, progress
        unlabelled = dataset.unlabelled()
        self._is_small = len(dataset.pages) + len(unlabelled) < _FEW_PAGES
        self._pool = _without_copies(unlabelled[: pool_size(budget)], dataset.pages)
        self._checks = _to_check(dataset.pages)
        self.total = min(budget, len(self._pool) + len(self._checks))
        # There is then nothing to choose, and every answer measures agreement.
        self._takes_all = self.total == len(self._pool) + len(self._checks)

    def is_at_random(self, page: Page) -> bool:
        """Such a page is never picked, so that those which are asked about are a fair sample."""
        if page.labels.given is not None:
            return False
        is_drawn = page.digest < _WIDER_BELOW if self._is_small else is_in_random_sample(page)
        return is_drawn or self._takes_all

    def sample(self, size: int) -> list[Page]:
        return sorted(self._pool or self._checks, key=lambda page: page.digest)[:size]

    def next_round(self, asked: Set[str], student: Model | None) -> list[Page]:
        """The pages that follow those with these keys."""
        end = next(end for end in round_ends() if end > len(asked))
        waiting = [page for page in self._pool if page.key not in asked]
        drawn = iter(sorted(filter(self.is_at_random, waiting), key=lambda page: page.digest))
        checks = (page for page in self._checks if page.key not in asked)
        picked = self._picked(asked, student, end - len(asked))
        pages: list[Page] = []
        for place in range(len(asked), min(end, self.total)):
            turns = (
                (drawn, picked, checks)
                if place % _RANDOM_EVERY == 0
                else (checks, picked, drawn)
                if place % _CHECK_EVERY == 1
                else (picked, drawn, checks)
            )
            pages += islice(chain(*turns), 1)
        return pages

    def _picked(self, asked: Set[str], student: Model | None, most: int) -> Iterator[Page]:
        """In Review's order: varied pages, and those that the student doubts."""
        if not any(page.key not in asked and not self.is_at_random(page) for page in self._pool):
            return
        self._progress("Choosing pages")
        pages = self._projection.pages
        vectors = self._projection.vectors(
            student.info.settings.get("weighting") if student else None
        )
        is_known = np.array([page.key in asked or page.is_labelled for page in pages])
        may_pick = ~is_known & [not self.is_at_random(page) for page in pages]
        waiting = [page for page, known in zip(pages, is_known, strict=True) if not known]
        doubts = uncertainties(pages, self._sureness(student, waiting) if student else {})
        parts = ceil(len(self._pool) / _MOST_COMPARED)
        chosen = []
        for first in range(parts):
            part = slice(first, None, parts)
            known, allowed = is_known[part].tolist(), may_pick[part].tolist()
            best = most_informative(vectors[part], known, allowed, doubts[part], ceil(most / parts))
            chosen += [(rank, first + parts * place) for rank, place in enumerate(best)]
        yield from (pages[place] for _, place in sorted(chosen))

    @cached_property
    def _projection(self) -> Projection:
        labelled = [page for page in self._dataset.pages if page.trains][:MOST_LABELLED]
        return Projection(self._dataset.only(self._pool + labelled), self._encoder, self._progress)

    def _sureness(self, student: Model, pages: list[Page]) -> dict[str, float]:
        """By key. The lower it is, the more a page's answer would teach."""
        read = counting(self._dataset.only(pages).read(), self._progress, "Classifying", len(pages))
        results = {
            page.key: result
            for batch in batched(read, 64)
            for page, result in zip(batch, student.classify_pages(batch, Options()), strict=True)
            if isinstance(result, Result)
        }
        if not student.info.gives_scores:
            return {key: _margin(each, student.info.multi_label) for key, each in results.items()}
        # A score has no close calls. Its ends are rare, and are where a filter cuts.
        scores = {key: result.score or 0.0 for key, result in results.items()}
        usual = median(scores.values() or [0.0])
        return {key: -abs(score - usual) for key, score in scores.items()}


def _margin(result: Result, multi_label: bool) -> float:
    chances = [each.score for each in result.scores]
    return min(abs(each - 0.5) for each in chances) if multi_label else chances[0] - chances[1]


def _without_copies(pages: list[Page], labelled: Sequence[Page]) -> list[Page]:
    """Those that are no near copy of a labelled page, or of each other."""
    marks = [page.fingerprint for page in (*labelled, *pages) if page.fingerprint]
    repeats = find_repeats(marks, [None] * len(marks))
    return [page for at, page in enumerate(pages, len(marks) - len(pages)) if at not in repeats]


def _to_check(labelled: Sequence[Page]) -> list[Page]:
    """Pages on which to compare the teacher with people. Test pages go only for want of others."""
    fair = [page for page in labelled if page.is_representative and page.usable]
    return sorted(fair, key=lambda page: (page.is_test, page.digest))[:_MOST_CHECKED]
