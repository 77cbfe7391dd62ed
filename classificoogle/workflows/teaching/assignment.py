"""What a teacher is asked about a corpus. That is remembered, for training and the next run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from classificoogle.domain.progress import Progress
from classificoogle.domain.spellings import renamed_descriptions, renamed_ids
from classificoogle.engine.corpus.queries import ASKED
from classificoogle.engine.corpus.store import Corpus
from classificoogle.methods.contract import AUTOMATIC, Recipe
from classificoogle.methods.registry import Choices, methods_with
from classificoogle.teaching.questions import Question
from classificoogle.workflows.relabelling import present_names


@dataclass(frozen=True)
class Assignment:
    # The most that it is asked about, those of earlier runs included.
    pages: int
    # A description, or "", by name.
    categories: dict[str, str] | None = None
    rubric: str | None = None
    multi_label: bool = False
    ids: dict[str, str] = field(default_factory=dict)

    def question(self) -> Question:
        from classificoogle.workflows.teaching.fitting import question_of

        return question_of(Choices(descriptions=self.categories), self.rubric, self.multi_label)

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        categories = self.categories and renamed_descriptions(self.categories, new_name)
        return replace(self, categories=categories, ids=renamed_ids(self.ids, new_name))


def last_assignment(corpus: Corpus) -> Assignment | None:
    """With the names that its categories have now."""
    return Assignment(**last).renamed(present_names(corpus)) if (last := corpus.question) else None


def as_first_given(corpus: Corpus, assignment: Assignment) -> Assignment:
    """Relabelling makes no new question, whose answers would have to be paid for again."""
    last = last_assignment(corpus)
    if not last or last.question().key != assignment.question().key:
        return assignment
    return replace(Assignment(**corpus.question or {}), pages=assignment.pages)


def with_teachers_categories(corpus: Corpus, recipe: Recipe, progress: Progress) -> Recipe:
    """A student learns from the descriptions that its teacher had. The recipe's own come first."""
    if recipe.method not in (AUTOMATIC, *methods_with("descriptions")) or not corpus.count(ASKED):
        return recipe
    if not ((last := last_assignment(corpus)) and last.categories):
        return recipe
    from classificoogle.workflows.teaching.student import workable

    own = {
        name: text or last.categories.get(name, "") for name, text in recipe.descriptions.items()
    }
    described = replace(recipe, descriptions=last.categories | own, ids=last.ids | recipe.ids)
    return described if own else workable(described, progress)
