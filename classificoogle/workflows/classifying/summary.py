"""The counts of a list that was classified."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from classificoogle.domain.page import Skip
from classificoogle.reading.junk.detection import DESCRIPTIONS as JUNK
from classificoogle.workflows.classifying.page import Answer
from classificoogle.workflows.classifying.ranking import Ranking, Selection, share_of


@dataclass
class ClassifySummary:
    classified: int = 0
    uncertain: int = 0
    junk: int = 0
    kept: int = 0
    rendered: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    # The first message for each code.
    examples: dict[str, str] = field(default_factory=dict)
    # Files among the shards that may hold pages, and are not read.
    unread: list[Skip] = field(default_factory=list)
    # Of a top share: the lowest score that is kept, and the pages with that score that are not.
    cut: float | None = None
    ties_left_out: int = 0

    @property
    def is_complete(self) -> bool:
        """All of the input was read, and some of it classified."""
        return self.classified > 0 and not self.unread and "damaged_source" not in self.failures

    @property
    def total(self) -> int:
        return self.classified + self.failures.total()

    def add(self, answer: Answer) -> None:
        self.rendered += answer.get("rendered", False)
        if error := answer.get("error"):
            self.failures[error["code"]] += 1
            where = "" if answer["id"] in error["message"] else f"{answer['id'][:200]}: "
            self.examples.setdefault(error["code"], where + error["message"])
        else:
            self.classified += 1
            self.uncertain += answer["uncertain"]
            self.junk += answer.get("uncertain_because") in JUNK
            self.kept += answer.get("kept", False)

    def select(self, ranking: Ranking, share: float) -> Selection:
        """Keep that share of the pages that were classified."""
        selection = ranking.best(share_of(self.classified, share))
        self.kept = sum(quota.kept for quota in selection.quotas)
        self.cut, self.ties_left_out = selection.cut, selection.ties_left_out
        return selection

    def include(self, other: Self) -> None:
        self.classified += other.classified
        self.uncertain += other.uncertain
        self.junk += other.junk
        self.kept += other.kept
        self.rendered += other.rendered
        self.failures.update(other.failures)
        self.examples = other.examples | self.examples
