"""What a teacher was asked, what that cost, and what it has achieved."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from classificoogle.domain.page import by_reason
from classificoogle.evaluation.agreement import Figure, agreement_text
from classificoogle.teaching.interview import Outcome


@dataclass
class Account:
    model: str
    budget: int
    # In all. Those that are `reused` were paid for in an earlier run.
    asked: int = 0
    reused: int = 0
    none_of_these: int = 0
    # Of the unusable answers.
    problems: dict[str, int] = field(default_factory=dict)
    # What the server said for one of them.
    example: str = ""
    # Paid for in this run.
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # After each: the pages `asked` so far, and the `agreement` of a student of their answers.
    rounds: list[dict[str, Any]] = field(default_factory=list)

    @property
    def unusable(self) -> int:
        return sum(self.problems.values())

    def count(self, outcome: Outcome) -> None:
        self.asked += 1
        self.reused += outcome.reused
        self.none_of_these += outcome.is_none
        if outcome.problem:
            self.problems = dict(Counter(self.problems) + Counter([outcome.problem]))
            self.example = self.example or outcome.detail

    def end_round(self, agreement: Figure | None) -> None:
        self.rounds.append({"asked": self.asked, "agreement": agreement})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"unusable": self.unusable}

    def round_line(self) -> str:
        """On the latest round."""
        agreement = self.rounds[-1]["agreement"] if self.rounds else None
        return f"Asked about {self.asked:,} pages. {agreement_text(agreement)}"

    def lines(self) -> list[str]:
        return [*self.spending(), *filter(None, [self.curve()])]

    def spending(self) -> list[str]:
        lines = [
            f"{self.model} was asked about {self.asked:,} pages: {self.asked - self.reused:,} now, "
            f"for {self.prompt_tokens:,} input and {self.completion_tokens:,} output tokens, and "
            f"{self.reused:,} in earlier runs."
        ]
        if self.reused == self.budget:
            lines.append("Earlier answers count towards the most pages. Raise that to ask more.")
        if self.none_of_these:
            lines.append(f'It answered "none of these" for {self.none_of_these:,}.')
        if self.problems:
            lines.append(
                f"Unusable answers, which are not learned: {by_reason(self.problems)}. One was "
                f"{self.example!r}."
            )
        return lines

    def curve(self) -> str | None:
        points = [
            "{:.2f} ({:.2f} to {:.2f}) after {:,}".format(
                found["value"], *found["interval"], each["asked"]
            )
            for each in self.rounds
            if (found := each["agreement"])
        ]
        if not points:
            return None
        return f"Agreement by pages asked, with 95% intervals: {', '.join(points)}."
