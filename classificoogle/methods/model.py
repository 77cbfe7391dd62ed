"""The contract that every model keeps."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import category_name, some_of
from classificoogle.domain.levels import distinct_branches
from classificoogle.domain.page import Page, content_size
from classificoogle.domain.result import Evidence, Result, ResultWithIds
from classificoogle.domain.uncertainty import CLOSE_CALL
from classificoogle.methods.file import Parts, pack
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.ranking import result_of
from classificoogle.methods.taxonomy import Taxonomy, chance_of_any, least_for_branch
from classificoogle.reading.containers import as_pages
from classificoogle.reading.decoding.sniffing import address_refusal
from classificoogle.reading.document import Document
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.reader import read_page
from classificoogle.runtime.display import show_progress
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.parallel import map_when_slow
from classificoogle.runtime.paths import as_path

DEFAULT_STRICTNESS = 0.5
_PAGES_BETWEEN_REPORTS = 64


class Options:
    """How to answer: with how many scores, with evidence or not, and how strictly."""

    __slots__ = ("evidence_for", "explain", "strictness", "top")

    def __init__(
        self,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
        evidence_for: str | None = None,
    ) -> None:
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise ClassificoogleError(
                "bad_request", f"top must be a whole number from 1, not {top!r}."
            )
        if strictness is not None and not (isinstance(strictness, Real) and 0 <= strictness <= 1):
            raise ClassificoogleError(
                "bad_request", f"strictness must be between 0 and 1, not {strictness!r}."
            )
        if not isinstance(evidence_for, str | None):
            raise ClassificoogleError(
                "bad_request", f"evidence_for must be a category's name, not {evidence_for!r:.60}."
            )
        self.top, self.explain = top, explain or evidence_for is not None
        self.evidence_for = evidence_for
        self.strictness = DEFAULT_STRICTNESS if strictness is None else float(strictness)


_USUAL = Options()


@dataclass(slots=True)
class Prediction:
    scores: list[float]  # in the order of `info.categories`, or else the page's one score
    uncertain_because: str | None
    evidence: list[Evidence] | None = None
    # Where a page may have several: the places of the categories that apply, best first.
    chosen: list[int] | None = None


class Model(ABC):
    """A trained classifier. It is immutable, and safe to share between threads.

    `classify`, `classify_many`, `save`, `categories` and `notes` are its public interface.
    The other methods are for the product itself.
    """

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        self.info = info
        self.parts = parts
        self.taxonomy = Taxonomy(info.categories)

    @property
    def categories(self) -> list[str]:
        return list(self.info.categories)

    @property
    def notes(self) -> list[str]:
        """What training left out or did differently, and its warnings about the model."""
        return [*self.info.notes, *self.info.warnings]

    def classify(
        self,
        html: bytes | str | None = None,
        url: str | None = None,
        *,
        text: str | None = None,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
        evidence_for: str | None = None,
    ) -> Result:
        """Classify a page, given as `html` or as plain `text`.

        `url` is only context and is never fetched. `top` keeps that many of the best scores.
        `explain` adds the evidence for the best category, and `evidence_for` that for another.
        `strictness`, from 0 to 1 and 0.5 by default, sets how readily the answer is called
        uncertain. A model of scores gives `score`, and takes neither `top` nor `evidence_for`.

        Raises `ClassificoogleError`, such as `no_text`, `not_html`, `too_large` or `url_as_page`.
        """
        _check_page(html, url, text)
        if html and (refusal := address_refusal(html)):
            raise refusal
        is_usual = top is None and strictness is None and not explain and evidence_for is None
        options = _USUAL if is_usual else self.options(top, explain, strictness, evidence_for)
        return self.classify_document(read_page(html, text, url), options)

    def classify_many(
        self,
        pages: Any,
        urls: Any = None,
        *,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
        evidence_for: str | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> list[Result | ClassificoogleError]:
        """Classify pages, in order. One that fails has its error in its place.

        `pages` is a list or a column of HTML or plain text, or a table with the column `html` or
        `text` and perhaps `url`. A long list goes to `workers` processes, by default one a core.
        `progress` shows by default in a terminal or a notebook.
        """
        options = self.options(top, explain, strictness, evidence_for)
        entries = as_pages(pages, urls)
        results: list[Result | ClassificoogleError] = []
        with show_progress(progress) as report:
            classify = partial(self.classify_pages, options=options)
            for result in map_when_slow(classify, entries, workers, _size):
                results.append(result)
                if len(results) % _PAGES_BETWEEN_REPORTS == 0:
                    report("Classifying pages", len(results), len(entries))
        return results

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load_model` opens, to a path or a URL. Raises `cannot_write`."""
        with atomic_write(as_path(path).expanduser()) as stream:
            stream.writelines(pack(self.info, self.parts))

    def options(
        self,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
        evidence_for: str | None = None,
    ) -> Options:
        """A user's options, if they suit this model."""
        options = Options(top, explain, strictness, evidence_for)
        if evidence_for is not None:
            self.check_category(evidence_for)
        return options

    def classify_page(self, page: Page, options: Options) -> Result:
        return self.classify_document(read_page(page.html, page.text, page.url), options)

    def classify_document(self, document: Document, options: Options) -> Result:
        return self._result(self._predict(document, options), document, options)

    def classify_pages(
        self, entries: Sequence[Page | ClassificoogleError], options: Options
    ) -> list[Result | ClassificoogleError]:
        """Like `classify_page`, with errors in place. An entry that is one stays as it is."""
        return self.classify_documents(list(map(read_or_error, entries)), options)

    def classify_documents(
        self, read: Sequence[Document | ClassificoogleError], options: Options
    ) -> list[Result | ClassificoogleError]:
        documents = [entry for entry in read if isinstance(entry, Document)]
        predictions = iter(self._predict_batch(documents, options))
        return [
            self._result(next(predictions), entry, options)
            if isinstance(entry, Document)
            else entry
            for entry in read
        ]

    def with_cache(self) -> "Model":
        """The same model, which may keep on disk what is slow to work out for a page."""
        return self

    def check_category(self, category: str) -> str:
        """The name, if it is that of a category or of a branch."""
        if (name := category_name(category)) not in self.taxonomy:
            raise ClassificoogleError(
                "bad_request",
                f"{self.info.reference} has no category {category[:200]!r}, only "
                f"{some_of(self.info.categories, 30)}.",
            )
        return name

    def score_of(self, result: Result, branch: str) -> float:
        """The score of a category and those below it, from a result that has all scores."""
        names = set(self.taxonomy.names_in(branch))
        return self._branch_score([each.score for each in result.scores if each.category in names])

    @abstractmethod
    def _predict(self, document: Document, options: Options) -> Prediction: ...

    def _predict_batch(self, documents: list[Document], options: Options) -> list[Prediction]:
        """A method that gains from batches replaces this."""
        return [self._predict(document, options) for document in documents]

    def _evidence_category(self, scores: list[float], options: Options) -> int:
        """The place of the category to give evidence for. Of a branch, that is its best."""
        places: Sequence[int] = range(len(scores))
        if options.evidence_for is not None:
            places = self.taxonomy.members(self.check_category(options.evidence_for))
        return max(places, key=scores.__getitem__)

    def _branch_score(self, scores: list[float]) -> float:
        """The score of a branch, from those of its categories."""
        return chance_of_any(scores, are_exclusive=not self.info.multi_label)

    def _can_rely_on(self, places: list[int], scores: list[float], strictness: float) -> bool:
        """Whether a branch, with the categories at `places`, is likely enough to rely on."""
        return self._branch_score([scores[place] for place in places]) >= least_for_branch(
            strictness
        )

    def _result(self, prediction: Prediction, document: Document, options: Options) -> Result:
        info, reason, junk = self.info, prediction.uncertain_because, junk_code(document)
        if junk and junk not in info.learned_junk:
            reason = junk
        scores, evidence, url = prediction.scores, prediction.evidence, document.url
        result = result_of(
            info.categories, scores, options.top, reason, evidence, url, info.reference
        )
        if prediction.chosen:
            result.categories = distinct_branches(info.categories[at] for at in prediction.chosen)
        if reason == CLOSE_CALL and self.taxonomy.depth > 1:
            for branch in self.taxonomy.branches_around(result.category):
                places = self.taxonomy.members(branch)
                if self._can_rely_on(places, scores, options.strictness):
                    result.reliable_category = branch
                    break
        return ResultWithIds.of(result, info.ids) if info.ids else result

    def __repr__(self) -> str:
        info = self.info
        facts = [
            info.method,
            f"{len(info.categories):,} categories ({some_of(info.categories, 5)})",
        ]
        facts.append(f"{info.page_count:,} training pages")
        if info.evaluation:
            facts.append(f"cross-validated accuracy {info.evaluation['accuracy']:.3f}")
        if info.teacher and (agreement := info.teacher["agreement"]):
            facts.append(f"agreement with its teacher {agreement['value']:.2f}")
        return f"<Model {info.reference}: {', '.join(facts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes get the parts, not the caches and native handles built from them.
        return type(self), (self.info, self.parts)


def read_or_error(entry: Page | ClassificoogleError) -> Document | ClassificoogleError:
    try:
        return read_page(entry.html, entry.text, entry.url) if isinstance(entry, Page) else entry
    except ClassificoogleError as error:
        return copy(error)  # Without its traceback, which would keep the page in memory.


def _size(entry: Page | ClassificoogleError) -> int:
    return content_size(entry) if isinstance(entry, Page) else 0


def _check_page(html: object, url: object, text: object) -> None:
    if (html is None) == (text is None):
        problem = "Give either html or text. A url is only context and is not fetched."
    elif html is not None and not isinstance(html, (bytes, str)):
        problem = f"html must be bytes or str, not {type(html).__name__}."
    elif text is not None and not isinstance(text, str):
        problem = f"text must be str, not {type(text).__name__}."
    elif url is not None and not isinstance(url, str):
        problem = f"url must be str, not {type(url).__name__}."
    else:
        return
    raise ClassificoogleError("bad_request", problem)
