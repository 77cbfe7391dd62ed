"""Classifying one page, given or fetched, as every entry point does it."""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from classificoogle.domain.consensus import consensus
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import category_name
from classificoogle.domain.levels import is_within
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.result import Result, ResultWithIds
from classificoogle.methods.model import Model, Options, read_or_error
from classificoogle.reading.document import Document
from classificoogle.reading.junk.detection import DESCRIPTIONS as JUNK

if TYPE_CHECKING:
    from classificoogle.fetching.fetcher import Fetched

# A result, or an `error`, in JSON's types.
Answer = dict[str, Any]

_LONGEST_TITLE = 200


class Keep(NamedTuple):
    """A filter: pages that get the category or one below it, or else score at least `least`."""

    category: str
    least: float | None = None

    @classmethod
    def parse(cls, text: str, model: Model) -> Self:
        """Read `CATEGORY` or `CATEGORY:MIN`. A category's name may hold a colon."""
        if model.info.gives_scores:
            raise ClassificoogleError(
                "bad_request",
                f"{model.info.reference} gives a score, so there is no category to keep or remove. "
                "Filter with the option `min_score`.",
            )
        whole, (name, _, number) = category_name(text), text.rpartition(":")
        keep = cls(whole)
        if name and whole not in model.taxonomy:
            with suppress(ValueError):
                keep = cls(category_name(name), float(number))
        model.check_category(keep.category)
        if not 0 <= (keep.least or 0) <= 1:
            raise ClassificoogleError("bad_request", f"A score is from 0 to 1, not {number}.")
        return keep

    def passes(self, result: Result, model: Model) -> bool:
        if self.least is None:
            return any(is_within(category, self.category) for category in result.categories)
        return model.score_of(result, self.category) >= self.least


class LeastScore(NamedTuple):
    """A filter for a model of scores. Junk never passes: its score is that of a notice."""

    least: float = -math.inf

    @classmethod
    def parse(cls, least: object, model: Model) -> Self:
        check_gives_scores(model, "min_score")
        if isinstance(least, bool) or not (isinstance(least, Real) and math.isfinite(least)):
            raise ClassificoogleError(
                "bad_request", f"The option `min_score` takes a number, not {least!r:.60}."
            )
        return cls(float(least))

    def passes(self, result: Result, model: Model) -> bool:
        score = result.score
        return score is not None and score >= self.least and result.uncertain_because not in JUNK


Rule = Keep | LeastScore


def check_gives_scores(model: Model, option: str) -> None:
    if not model.info.gives_scores:
        raise ClassificoogleError(
            "bad_request",
            f"{model.info.reference} gives categories and not a score, so the option `{option}` "
            "does not apply. Filter with the option `keep`, as CATEGORY or CATEGORY:MIN.",
        )


@dataclass(frozen=True, slots=True)
class Classifier:
    """A model with the user's options. It travels to worker processes."""

    model: Model
    top: int | None = None
    explain: bool = False
    strictness: float | None = None
    # With any, an answer says whether its page is `kept`, as it is if it passes one.
    keep: Sequence[Rule] = ()
    evidence_for: str | None = None
    # With this, an answer has its page's `title`, or else the `opening` of its text.
    with_titles: bool = False

    def classify(self, page: "Page | Fetched | ClassificoogleError") -> Result:
        """Classify a page, or the outcome of a fetch. Fetched junk raises an error."""
        if isinstance(page, ClassificoogleError):
            raise page
        if not isinstance(page, Page):
            from classificoogle.fetching.fetcher import reject_junk

            reject_junk(page)
            return self.model.classify_document(page.document, self.options)
        if page.html is not None and page.text is not None:
            raise ClassificoogleError("bad_request", "Give either html or text, not both.")
        return self.model.classify_page(page, self.options)

    def answers(self, entries: list[Page | Skip]) -> list[Answer]:
        """The answers for part of a list. A page that fails gets its error as its answer."""
        pages = [_error_of(entry) if isinstance(entry, Skip) else entry for entry in entries]
        read = list(map(read_or_error, pages))
        results = self.model.classify_documents(read, self.options)
        if not self.with_titles:
            return list(map(self.answer, results))
        return [self.answer(r) | self._title(page) for r, page in zip(results, read, strict=True)]

    def fetched_answer(self, outcome: "Fetched | ClassificoogleError") -> Answer:
        if isinstance(outcome, ClassificoogleError):
            return self.answer(outcome) | {"url": getattr(outcome, "url", None)}
        is_rendered = any(page.rendered for page in (outcome, *outcome.inner))
        how = {"rendered": True} if is_rendered else {}
        try:
            result = self._classify_site(outcome) if outcome.inner else self.classify(outcome)
        except ClassificoogleError as error:
            return self.answer(error) | {"url": outcome.url} | how
        return self.answer(result) | self._title(outcome.document) | how

    def _classify_site(self, first: "Fetched") -> Result:
        """A site of which no page can be read fails as its first page does."""
        results, failures, with_all_scores = [], [], replace(self, top=None)
        for page in (first, *first.inner):
            try:
                results.append(with_all_scores.classify(page))
            except ClassificoogleError as error:
                failures.append(error)
        if failures and (not results or failures[0].code == "parked_domain"):
            raise failures[0]
        agreed, ids = consensus(results), self.model.info.ids
        agreed = ResultWithIds.of(agreed, ids) if ids else agreed
        return replace(agreed, url=first.url, scores=agreed.scores[: self.options.top])

    def _title(self, page: Document | ClassificoogleError) -> Answer:
        if not (self.with_titles and isinstance(page, Document)):
            return {}
        if page.title:
            return {"title": " ".join(page.title[:_LONGEST_TITLE].split())}
        return {"opening": page.opening(_LONGEST_TITLE)}

    @property
    def options(self) -> Options:
        return Options(
            None if self.keep else self.top, self.explain, self.strictness, self.evidence_for
        )

    def answer(self, outcome: Result | ClassificoogleError) -> Answer:
        if isinstance(outcome, ClassificoogleError):
            return {"id": None, "error": outcome.to_dict()}
        if not self.keep:
            return outcome.to_dict()
        shown = replace(outcome, scores=outcome.scores[: self.top])
        is_kept = any(rule.passes(outcome, self.model) for rule in self.keep)
        return shown.to_dict() | {"kept": is_kept}

    @property
    def signature(self) -> str:
        """The same for two classifiers only if they give the same answers."""
        options = [self.top, self.explain, self.strictness, self.keep or None, self.evidence_for]
        info = self.model.info.to_dict()
        # They change no answer, and the journals of release 1.1.0 were signed without them.
        del info["descriptions"], info["relabellings"], info["asked_for"]
        facts = [info, *options]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def identity(entry: Page | Skip) -> str:
    """The `id` of its answer."""
    return entry.id or (entry.url if isinstance(entry, Page) else None) or entry.origin


def _error_of(skip: Skip) -> ClassificoogleError:
    where = f"{skip.origin}: " if skip.id and skip.id != skip.origin else ""
    return ClassificoogleError(skip.code, where + skip.message)
