"""Testing across relabellings: labels and answers are compared under the present names."""

from collections.abc import Sequence

from classificoogle.domain.labels import Label, agrees
from classificoogle.domain.levels import distinct_branches, with_ancestors
from classificoogle.domain.relabelling import Relabeller, Relabelling, made_since
from classificoogle.evaluation.grading import GradedPage
from classificoogle.methods.info import ModelInfo


class Renaming:
    def __init__(
        self,
        relabellings: Sequence[Relabelling] = (),
        categories: Sequence[str] = (),
        has_present_labels: bool = False,
    ) -> None:
        """`categories` are those that the corpus has now."""
        self._relabellings, self._has_present_labels = relabellings, has_present_labels
        self._meanings = Relabeller(relabellings, categories).meanings

    def present(self, name: str, model: ModelInfo | None = None) -> str:
        """The present name of a category that the model, or else the user, calls `name`."""
        missed = len(made_since(model.created, self._relabellings)) if model else 0
        return str(self._meanings(name)[-1 - missed])

    def categories_of(self, model: ModelInfo) -> list[str]:
        return with_ancestors(self.present(name, model) for name in model.categories)

    def known_as(self, name: str, model: ModelInfo) -> str:
        """The model's own name for a category, where it has just one."""
        wanted = self.present(name)
        own = [it for it in with_ancestors(model.categories) if self.present(it, model) == wanted]
        return own[0] if len(own) == 1 else name

    def answers(
        self, models: Sequence[ModelInfo], answers: Sequence[Sequence[GradedPage]]
    ) -> list[tuple[GradedPage, ...]]:
        """The answers under the present names, by model and then by page.

        A file does not say which relabellings it has had. Where that matters, since a name has
        gone to another category, its labels are read in the way that the answers bear out best.
        """
        if not self._relabellings:
            return list(map(tuple, answers))
        renamed = [
            [self._answer(page, model) for page in pages]
            for model, pages in zip(models, answers, strict=True)
        ]

        def label(page: GradedPage, had: int) -> Label:
            return self._meanings(page.label)[had] or ""

        def agreement(had: int) -> int:
            return sum(agrees(it.guess or "", label(it, had)) for each in renamed for it in each)

        if self._has_present_labels:
            return list(map(tuple, renamed))
        had = max(reversed(range(len(self._relabellings) + 1)), key=agreement)
        return [tuple(it._replace(label=label(it, had)) for it in each) for each in renamed]

    def _answer(self, page: GradedPage, model: ModelInfo) -> GradedPage:
        if page.guess is None:
            return page
        guess, *others = distinct_branches(self.present(name, model) for name in page.categories)
        reliable = page.reliable_category and self.present(page.reliable_category, model)
        return page._replace(guess=guess, others=tuple(others), reliable_category=reliable)
