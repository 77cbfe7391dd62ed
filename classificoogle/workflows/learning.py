"""What the answers of all reviewers have achieved."""

from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.answers import (
    categories_in_order,
    count_checked,
    count_corrected_since,
    count_withdrawn_since,
)
from classificoogle.engine.corpus.review import answers_until_measured
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.estimate import FEWEST_TO_ESTIMATE
from classificoogle.methods.info import ModelInfo
from classificoogle.workflows.models import learners


class CurvePoint(NamedTuple):
    version: str
    active: bool
    labels: int
    # What `accuracy` is: "accuracy", or for several labels a page "micro_f1".
    metric: str
    # None without enough pages that were drawn at random.
    accuracy: float | None
    interval: list[float] | None
    measured_on: int
    # With the teacher of its model-labelled pages, which is not accuracy.
    agreement: Json | None


class Learning(NamedTuple):
    # The one that was trained on this corpus.
    model: str | None
    # The NAME@VERSION that classifies it, which may be another's.
    classifier: str | None
    categories: list[str]
    answers: int
    # Given, and taken back, since the active version of `model` began to train.
    awaiting: int
    withdrawn: int
    # Further answers before a training can measure accuracy. None if it takes more pages.
    needed: int | None
    # By queue, the labels that a training has checked.
    checked: dict[str, int]
    # Each version of `model`, oldest first.
    curve: list[CurvePoint]


def learning(context: Context, name: str) -> Learning:
    corpus, store = context.corpus(name), ModelStore(context.engine)
    own = learners(context, {name: corpus.model}).get(name)
    versions = reversed(store.versions(own.name)) if own else ()
    curve = [_curve_point(info, own) for info in versions if info.corpus == name]
    is_measured = bool(curve) and curve[-1].accuracy is not None
    trained_at, version = own.created if own else None, store.active().get(corpus.model or "")
    return Learning(
        model=own.name if own else None,
        classifier=version and f"{corpus.model}@{version}",
        categories=categories_in_order(corpus),
        answers=count_corrected_since(corpus, None),
        awaiting=count_corrected_since(corpus, trained_at),
        withdrawn=count_withdrawn_since(corpus, trained_at),
        needed=0 if is_measured else answers_until_measured(corpus, FEWEST_TO_ESTIMATE),
        checked=count_checked(corpus),
        curve=curve,
    )


def _curve_point(info: ModelInfo, active: ModelInfo | None) -> CurvePoint:
    found = info.evaluation or {}
    metric = "micro_f1" if info.multi_label else "accuracy"
    return CurvePoint(
        version=info.version,
        active=active is not None and active.version == info.version,
        labels=info.page_count,
        metric=metric,
        accuracy=found.get(metric),
        interval=found.get("micro_f1_interval" if info.multi_label else "interval"),
        measured_on=found.get("pages", 0),
        agreement=(info.teacher or {}).get("agreement"),
    )
