"""The counts of a run over an index."""

import time
from collections import Counter, deque
from dataclasses import dataclass, field

from cachetools import LRUCache

from classificoogle.domain.page import Skip, Skips
from classificoogle.domain.score_range import ScoreRange
from classificoogle.domain.uncertainty import REASONS
from classificoogle.engine.external.index import Address
from classificoogle.indexer.annotate.document import Annotation

_REMEMBERED = 10_000
_RECENT = 1000


@dataclass(slots=True)
class AnnotateSummary:
    annotated: int = 0
    categories: Counter[str] = field(default_factory=Counter)
    scores: ScoreRange = field(default_factory=ScoreRange)
    uncertain: int = 0
    # Of the documents that have one of the model's categories already, those where it agrees.
    labelled: int = 0
    agreed: int = 0
    # The same, for those among them that the model was trained on.
    trained_on: int = 0
    agreed_on_trained: int = 0
    already_done: int = 0
    deleted: int = 0
    skipped: Skips = field(default_factory=lambda: Skips(examples_per_reason=5))
    # Documents that have a result which could not be stored. They count as skipped too.
    unwritten: int = 0
    # Documents that got a person's answer, and doubtful ones that were sent for one.
    reviewed: int = 0
    sent_to_review: int = 0
    # The latest documents that the model has not learned from: any `uncertain_because` of each.
    recent: deque[str | None] = field(default_factory=lambda: deque(maxlen=_RECENT), repr=False)
    # Of those, the ones that are uncertain and not junk.
    doubtful: deque[Address] = field(default_factory=lambda: deque(maxlen=_RECENT), repr=False)
    # When a document was last seen to, on the monotonic clock.
    active_at: float = field(default_factory=time.monotonic, repr=False, compare=False)
    # Following an index looks at a recent document more than once.
    _failed: LRUCache[Address, bool] = field(
        default_factory=lambda: LRUCache(_REMEMBERED), repr=False
    )

    def add(self, answer: Annotation) -> None:
        self.active_at = time.monotonic()
        if answer.error:
            if answer.at not in self._failed:
                self.skipped.add(Skip(str(answer.at), answer.error.code, answer.error.message))
            self._failed[answer.at] = True
        elif answer.result is None:
            self.already_done += 1
        else:
            self.annotated += 1
            self.categories.update(answer.result["categories"])
            self.scores.add(answer.result.get("score"))
            self.uncertain += answer.result["uncertain"]
            self.labelled += answer.agrees is not None
            self.agreed += answer.agrees is True
            self.trained_on += answer.was_learned and answer.agrees is not None
            self.agreed_on_trained += answer.was_learned and answer.agrees is True
            if answer.result.get("reviewed"):
                self.reviewed += 1
            elif not answer.was_learned:
                self.recent.append(reason := answer.result["uncertain_because"])
                if reason in REASONS and answer.result["category"]:
                    self.doubtful.append(answer.at)
