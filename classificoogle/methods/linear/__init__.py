"""A linear model on the whole structure of a page. See docs/models.md.

Fitting goes from the `preparation` of a `training_set` through `tuning`, the ridge `problem` with
its cross-validation, and `self_training`, to the calibrated `views`. Classifying needs only
`model`, `evidence`, `levels` and the compiled modules.

A *view* is a way to give a page: as HTML or text, with a URL or without. Each is calibrated apart.
A page's *familiarity* is the share of its words that the model knows, its *strength* the best raw
score, and its *likeness* the cosine with that category's centroid.
"""

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.methods.contract import Fit, Method, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.model import LinearModel


class Linear(Method):
    name = "linear"
    summary = "Learns from the whole structure of a page, and gives probabilities."
    options = ("encoder", "descriptions")
    multi_label = True
    uses_structure = True
    uses_unlabelled = True

    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        from classificoogle.methods.linear.fitting import fit_weights
        from classificoogle.methods.linear.preparation import prepare

        fitted = fit_weights(*prepare(dataset, recipe, progress), self.name, progress)
        return Fit(self.load(fitted.info, fitted.parts), fitted.guesses)

    def load(self, info: ModelInfo, parts: Parts) -> LinearModel:
        return LinearModel(info, parts)
