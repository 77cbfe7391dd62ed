"""The default method: a linear model on the whole structure of a page. See docs/models.md."""

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.methods.contract import Fit, Method, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.model import LinearModel


class Linear(Method):
    name = "linear"
    summary = "Learns from the whole structure of a page, and gives probabilities."
    multi_label = True
    uses_structure = True

    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        from classificoogle.methods.linear.fitting import fit_weights
        from classificoogle.methods.linear.training_set import TrainingSet

        fitted = fit_weights(TrainingSet(dataset, progress), self.name, progress)
        return Fit(self.load(fitted.info, fitted.parts), fitted.guesses)

    def load(self, info: ModelInfo, parts: Parts) -> LinearModel:
        return LinearModel(info, parts)
