"""The least, mean and most of the scores that a run gave."""

import math
from dataclasses import dataclass


@dataclass(slots=True)
class ScoreRange:
    count: int = 0
    total: float = 0.0
    least: float = math.inf
    most: float = -math.inf

    def add(self, score: float | None) -> None:
        if score is not None:
            self.count += 1
            self.total += score
            self.least, self.most = min(self.least, score), max(self.most, score)

    def to_dict(self) -> dict[str, float] | None:
        if not self.count:
            return None
        return {"least": self.least, "mean": self.total / self.count, "most": self.most}
