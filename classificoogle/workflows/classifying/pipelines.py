"""Classifying as a step of another system's pipeline, whose workers may be on other machines."""

import hashlib
import logging
import os
from collections.abc import Iterable, Sequence
from copy import copy
from io import BytesIO
from typing import Protocol

from cachetools import LRUCache, cached

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.levels import tiers_of
from classificoogle.domain.page import Page
from classificoogle.domain.result import Result
from classificoogle.methods.file import pack
from classificoogle.methods.model import Model, Options
from classificoogle.methods.registry import load_model, model_from_file
from classificoogle.runtime.forks import fork_safe_lock
from classificoogle.workflows.classifying.page import Answer, Classifier, Keep, LeastScore, Rule

ModelOrFile = Model | str | os.PathLike[str]
# Each is `CATEGORY` or `CATEGORY:MIN`.
Rules = str | Iterable[str] | None

_OPEN_MODELS = 4


class TravellingModel(Protocol):
    """A model as a task brings it. A process opens only the first with each checksum."""

    @property
    def checksum(self) -> str: ...

    def load(self) -> Model: ...


class PackedModel:
    """A model file's bytes."""

    def __init__(self, model: Model) -> None:
        self.name = str(model.info.reference)
        self.content = b"".join(pack(model.info, model.parts))
        self.checksum = hashlib.sha256(self.content).hexdigest()

    def load(self) -> Model:
        return model_from_file(BytesIO(self.content), self.name)

    def __repr__(self) -> str:
        return self.name


@cached(LRUCache(_OPEN_MODELS), lambda model: model.checksum, lock=fork_safe_lock(), info=True)
def opened(model: TravellingModel) -> Model:
    return model.load()


def as_model(model: ModelOrFile) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    raise ClassificoogleError(
        "bad_request", f"model must be a Model or a model file, not {type(model).__name__}."
    )


def rules_to_keep(keep: Rules, min_score: float | None, model: Model) -> list[Rule]:
    least = [] if min_score is None else [LeastScore.parse(min_score, model)]
    return [*parse_rules(keep, "keep", model), *least]


def parse_rules(rules: Rules, option: str, model: Model) -> list[Keep]:
    if rules is None:
        return []
    texts = list(rules) if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
    if not (texts and all(isinstance(text, str) for text in texts)):
        raise ClassificoogleError(
            "bad_request", f"{option} must be a category or a list of them, not {rules!r:.60}."
        )
    return [Keep.parse(text, model) for text in texts]


def outcome_of(
    page: Page | ClassificoogleError, model: Model, options: Options
) -> Result | ClassificoogleError:
    """Never raises: a page that fails its task would fail each retry too, and end the whole job."""
    if isinstance(page, ClassificoogleError):
        return page
    try:
        return model.classify_page(page, options)
    except ClassificoogleError as error:
        return copy(error)
    except Exception as error:
        logging.getLogger(__name__).exception("Cannot classify the page %.200s", page.url or "")
        return ClassificoogleError("internal_error", repr(error))


def rows_of(
    pages: Iterable[Page | ClassificoogleError], classifier: Classifier, tiers: Sequence[str]
) -> list[Answer]:
    """The result columns of each page, with its levels under the names in `tiers`."""
    model, options = classifier.model, classifier.options
    return [_row(outcome_of(page, model, options), classifier, tiers) for page in pages]


def _row(
    outcome: Result | ClassificoogleError, classifier: Classifier, tiers: Sequence[str]
) -> Answer:
    if isinstance(outcome, ClassificoogleError):
        return {"error": outcome.code}
    levels = tiers_of(outcome.category) if tiers else ()
    return classifier.answer(outcome) | dict(zip(tiers, levels, strict=False))
