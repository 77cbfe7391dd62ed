"""The default method: a linear model on the whole structure of a page. See docs/models.md."""

from collections.abc import Iterable

from classificoogle.domain.progress import Progress, silent
from classificoogle.methods.contract import Example, Fit, Recipe
from classificoogle.methods.linear.model import LinearModel

__all__ = ["LinearModel", "fit_linear"]


def fit_linear(examples: Iterable[Example], recipe: Recipe, progress: Progress = silent) -> Fit:
    # Imported here, since classifying must not wait for scipy.
    from classificoogle.methods.linear.fitting import learn
    from classificoogle.methods.linear.training_set import TrainingSet

    info, parts, held_out = learn(TrainingSet(examples), recipe.method, progress)
    return Fit(LinearModel(info, parts), held_out)
