"""A filter for datatrove's pipelines."""

import math
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import label_text
from classificoogle.domain.result import ID_KEYS, Result
from classificoogle.methods.model import Options
from classificoogle.reading.containers import page_of
from classificoogle.reading.junk.detection import DESCRIPTIONS as JUNK
from classificoogle.workflows.classifying.pipelines import (
    ModelOrFile,
    PackedModel,
    Rules,
    as_model,
    opened,
    outcome_of,
    parse_rules,
    rules_to_keep,
)

try:
    from datatrove.data import Document
    from datatrove.pipeline.filters.base_filter import BaseFilter
    from datatrove.pipeline.writers.disk_base import DiskWriter
except ImportError as error:
    raise ImportError(f'{error}. In the checkout, run: pip install ".[datatrove]"') from error

__all__ = ["CategoryFilter"]

_ROLES = {True: "html", False: "text", None: "page"}
_BESIDE_A_SCORE = ("uncertain", "error", "uncertain_because")


class CategoryFilter(BaseFilter):  # type: ignore[misc]
    """Adds each document's result to its metadata, and passes on those that the rules allow.

    `keep` and `remove` are `CATEGORY`, `CATEGORY:MIN` or a list of them. A model of scores takes
    `min_score` instead. With no rule, all pass. With any, a page that fails is dropped.

    `is_html` says what a document's text is; by default it is taken as it looks. `prefix` goes
    before our keys. A document that has one of them already raises `bad_columns`: no task knows
    what the others' documents hold, so ours cannot give way.
    """

    name = "Classificoogle"

    def __init__(
        self,
        model: ModelOrFile,
        keep: Rules = None,
        *,
        remove: Rules = None,
        min_score: float | None = None,
        strictness: float | None = None,
        is_html: bool | None = None,
        prefix: str = "",
        exclusion_writer: DiskWriter | None = None,
    ) -> None:
        super().__init__(exclusion_writer)
        model = as_model(model)
        self.model = PackedModel(model)
        self.keep = rules_to_keep(keep, min_score, model)
        self.remove = parse_rules(remove, "remove", model)
        self.strictness = Options(strictness=strictness).strictness
        self.is_html = None if is_html is None else bool(is_html)
        self.prefix = prefix

    def filter(self, doc: Document) -> bool | tuple[bool, str]:
        model, url = opened(self.model), doc.metadata.get("url")
        page = page_of({_ROLES[self.is_html]: doc.text, "url": url if isinstance(url, str) else ""})
        outcome = outcome_of(page, model, Options(strictness=self.strictness))
        metadata = _score(outcome) if model.info.gives_scores else _metadata(outcome)
        metadata |= _ids(outcome) if model.info.ids else {}
        ours = {self.prefix + key: value for key, value in metadata.items()}
        if taken := [key for key in ours if key in doc.metadata]:
            raise ClassificoogleError(
                "bad_columns",
                f"The document {doc.id!r:.200} has {taken[0]!r} in its metadata already. "
                f'Give CategoryFilter prefix="predicted_{self.prefix}".',
            )
        doc.metadata.update(ours)
        if isinstance(outcome, ClassificoogleError):
            return (False, outcome.code) if self.keep or self.remove else True
        if any(rule.passes(outcome, model) for rule in self.remove):
            return False, "removed_category"
        if self.keep and not any(rule.passes(outcome, model) for rule in self.keep):
            return False, _why_too_low(outcome) if model.info.gives_scores else "other_category"
        return True


def _metadata(outcome: Result | ClassificoogleError) -> dict[str, Any]:
    """No None and no list: datatrove's Parquet writer takes its types from the first document."""
    result = outcome if isinstance(outcome, Result) else None
    return {
        "category": result.category if result else "",
        "confidence": result.confidence if result else 0.0,
        "uncertain": result.uncertain if result else True,
        "error": getattr(outcome, "code", ""),
        "uncertain_because": (result and result.uncertain_because) or "",
        "categories": label_text(tuple(result.categories)) if result else "",
        "reliable_category": (result and result.reliable_category) or "",
    }


def _score(outcome: Result | ClassificoogleError) -> dict[str, Any]:
    """A page that fails has NaN, since 0 is a score."""
    usual = _metadata(outcome)
    score = outcome.score if isinstance(outcome, Result) else math.nan
    return {"score": score} | {key: usual[key] for key in _BESIDE_A_SCORE}


def _why_too_low(result: Result) -> str:
    reason = result.uncertain_because or ""
    return reason if reason in JUNK else "low_score"


def _ids(outcome: Result | ClassificoogleError) -> dict[str, str]:
    if isinstance(outcome, ClassificoogleError):
        return dict.fromkeys(ID_KEYS, "")
    return {
        "category_id": outcome.category_id or "",
        "category_ids": label_text(tuple(each or "" for each in outcome.category_ids or ())),
        "reliable_category_id": outcome.reliable_category_id or "",
    }
