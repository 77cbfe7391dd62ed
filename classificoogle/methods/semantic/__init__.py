"""`linear` plus a sentence embedding of the main content. It can start from names alone."""

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.methods.contract import Fit, Method, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.semantic.model import SemanticModel, SemanticScoreModel


class Semantic(Method):
    name = "semantic"
    summary = "Linear plus a sentence encoder, which is downloaded at first use. Slower."
    options = ("encoder", "descriptions")
    multi_label = True
    learns_scores = True
    uses_structure = True
    uses_unlabelled = True
    packages = ("onnxruntime", "tokenizers")

    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        from classificoogle.methods.semantic.fitting import fit_semantic, fit_semantic_scores

        fit = fit_semantic_scores if dataset.has_scores else fit_semantic
        return fit(dataset, recipe, progress)

    def load(self, info: ModelInfo, parts: Parts) -> Model:
        return SemanticScoreModel(info, parts) if info.gives_scores else SemanticModel(info, parts)
