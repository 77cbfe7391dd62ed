"""The paper's two methods, which differ only in how the centroids are found."""

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.methods.centroid.model import CentroidModel
from classificoogle.methods.contract import Fit, Method, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model


class Centroid(Method):
    name = "centroid"
    summary = "The paper’s method: the nearest category by tag-weighted tf.idf."
    options = ("index", "similarity")
    gives_probabilities = False
    finds_clusters = False

    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        from classificoogle.methods.centroid.fitting import fit_centroids

        return fit_centroids(dataset, recipe, self.finds_clusters, progress, to_keep=True)

    def fit_for_testing(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Model:
        from classificoogle.methods.centroid.fitting import fit_centroids

        return fit_centroids(dataset, recipe, self.finds_clusters, progress, to_keep=False).model

    def load(self, info: ModelInfo, parts: Parts) -> Model:
        return CentroidModel(info, parts)


class KMeans(Centroid):
    name = "kmeans"
    summary = "The paper’s other method: centroids found by clustering."
    finds_clusters = True
