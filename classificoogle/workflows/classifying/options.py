"""What a user may ask of the answers for a list."""

from collections.abc import Sequence
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.model import Model
from classificoogle.workflows.classifying.page import Keep, LeastScore, Rule, check_gives_scores


class ClassifyOptions(NamedTuple):
    """What the user wants of each answer."""

    # A table has the scores only if this is given.
    top: int | None = None
    runners_up: int = 0
    explain: bool = False
    strictness: float | None = None
    # As `Keep.parse` reads them. Only the records that pass one come out, and they are whole.
    keep: Sequence[str] = ()
    evidence_for: str | None = None
    # What a table shows where no category can be relied on.
    other: str | None = None
    all_columns: bool = False
    # The filters for a model of scores. With both, a record must pass both.
    min_score: float | None = None
    top_share: float | None = None
    # Whether each page was rendered, even if this run renders none.
    says_rendered: bool = False

    @property
    def is_filter(self) -> bool:
        return bool(self.keep) or (self.min_score, self.top_share) != (None, None)

    def rules(self, model: Model) -> list[Rule]:
        # Sorted, so that their order does not change the signature.
        rules: list[Rule] = [Keep.parse(rule, model) for rule in sorted(set(self.keep))]
        if self.min_score is not None:
            rules.append(LeastScore.parse(self.min_score, model))
        elif self.top_share is not None:
            check_gives_scores(model, "top_share")
            rules.append(LeastScore())
        return rules

    def check(self, model: Model) -> None:
        model.options(self.top, self.explain, self.strictness, self.evidence_for)
        if model.info.gives_scores and (self.runners_up or self.other is not None):
            raise ClassificoogleError(
                "bad_request",
                f"{model.info.reference} gives a score and not categories, so the option "
                f"`{'runners_up' if self.runners_up else 'other'}` does not apply.",
            )
