"""A linear model on the whole structure of a page. See docs/models.md.

Fitting goes from the `preparation` of a `training_set` through `tuning`, the ridge `problem` with
its cross-validation, and `self_training`, to the calibrated `views`. Classifying needs only
`weighted`, `model`, `evidence`, `levels` and the compiled modules. A score is learned as one such
category would be, and has `score_fitting` and `score_model` in the place of `fitting` and `model`.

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
from classificoogle.methods.linear.score_model import ScoreModel
from classificoogle.methods.model import Model


class Linear(Method):
    name = "linear"
    summary = "Learns from the whole structure of a page, and gives probabilities."
    options = ("encoder", "descriptions")
    multi_label = True
    learns_scores = True
    uses_structure = True
    uses_unlabelled = True

    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        from classificoogle.methods.linear.fitting import fit_weights
        from classificoogle.methods.linear.preparation import prepare, prepare_scores
        from classificoogle.methods.linear.score_fitting import fit_scores

        if dataset.has_scores:
            pages = prepare_scores(dataset, recipe, progress)
            info, parts, guesses = fit_scores(pages, self.name, progress)
            return Fit(self.load(info, parts), guesses)
        fitted = fit_weights(*prepare(dataset, recipe, progress), self.name, progress)
        return Fit(self.load(fitted.info, fitted.parts), fitted.guesses)

    def load(self, info: ModelInfo, parts: Parts) -> Model:
        return ScoreModel(info, parts) if info.gives_scores else LinearModel(info, parts)
