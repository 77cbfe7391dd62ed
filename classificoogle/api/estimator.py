"""`classificoogle.PageClassifier` and `PageRegressor`. Importing this loads scikit-learn."""

import os
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from classificoogle.api.fitting import Categories, fit, label_names
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.result import Result
from classificoogle.methods.model import Model
from classificoogle.methods.registry import methods
from classificoogle.methods.training_pages import TrainingScores
from classificoogle.reading.containers import as_list

_COMMONEST = "the commonest class"


def _gives_probabilities(estimator: "PageClassifier") -> bool:
    name = estimator.method
    return name is None or (name in methods() and methods()[name].gives_probabilities)


class _PageEstimator(BaseEstimator):  # type: ignore[misc]
    model_: Model
    progress: bool | None

    def _results(self, pages: Any, stand_in: str) -> list[Result | None]:
        """None for a page that cannot be read, with a warning that it gets the `stand_in`."""
        check_is_fitted(self)
        # In this process: scikit-learn spreads the work itself, by `n_jobs`.
        results = self.model_.classify_many(pages, workers=1, progress=self.progress)
        failed = [
            f"row {row}: {result.message}"
            for row, result in enumerate(results)
            if isinstance(result, ClassificoogleError)
        ]
        if len(failed) == len(results) > 1:
            raise ClassificoogleError(
                "no_pages", f"No page could be read. The first is {failed[0]}"
            )
        if failed:
            message = f"Pages that could not be read got {stand_in}: {len(failed):,}."
            warnings.warn(f"{message} The first is {failed[0]}", stacklevel=3)
        return [result if isinstance(result, Result) else None for result in results]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        return tags


class PageClassifier(ClassifierMixin, _PageEstimator):  # type: ignore[misc]
    """`classificoogle.fit` as a scikit-learn classifier. `X` is what that takes as `pages`.

    After `fit`, `model_` is the `Model`, and `classes_` has the labels in their own types.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        encoder: str | os.PathLike[str] | None = None,
        categories: Categories | None = None,
        progress: bool | None = None,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.categories = categories
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        labels = [] if y is None else as_list(y, "labels")
        if any(np.ndim(label) or isinstance(label, set) for label in labels):
            raise ClassificoogleError(
                "bad_request", "PageClassifier takes one label a page. `fit` takes several."
            )
        options = self.get_params()
        self.model_ = fit(X, None if y is None else labels, **options)
        described = [] if self.categories is None else list(self.categories)
        known = [*labels, *described]
        # Of labels that name one category, such as "a" and "a ", the first stands for it.
        by_name = dict(reversed(list(zip(label_names(known), known, strict=True))))
        by_name.pop(None, None)
        if len(by_name) < 2:
            raise ClassificoogleError(
                "too_few_categories", "PageClassifier needs two classes. `fit` takes one."
            )
        try:
            self._names = sorted(by_name, key=by_name.__getitem__)
        except TypeError as error:
            raise ClassificoogleError("bad_request", "Labels must all be of one type.") from error
        self.classes_ = np.array([by_name[name] for name in self._names])
        counts = np.array([self.model_.info.pages.get(name or "", 0) for name in self._names])
        self._priors = (
            counts / counts.sum() if counts.any() else np.full(len(counts), 1 / len(counts))
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """Shape (n_pages,). A page that cannot be read gets the commonest class, with a warning."""
        best, _ = self._classified(self._results(X, _COMMONEST))
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """Shape (n_pages, n_classes). A page that cannot be read gets the classes' shares."""
        return self._classified(self._results(X, _COMMONEST))[1]

    def _classified(
        self, results: list[Result | None]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The place of each page's class in `classes_`, and its scores."""
        columns = {name: column for column, name in enumerate(self._names)}
        scores = np.zeros((len(results), len(columns)))
        best = np.full(len(results), self._priors.argmax())
        for row, result in enumerate(results):
            if result is None:
                scores[row] = self._priors
            else:
                best[row] = columns[result.category]
                for each in result.scores:
                    scores[row, columns[each.category]] = each.score
        return best, scores


class PageRegressor(RegressorMixin, _PageEstimator):  # type: ignore[misc]
    """`classificoogle.fit` with `scores` as a scikit-learn regressor. `model_` is the `Model`."""

    def __init__(
        self,
        method: str | None = None,
        *,
        encoder: str | os.PathLike[str] | None = None,
        progress: bool | None = None,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        self.model_ = fit(X, scores=as_list(y, "scores"), **self.get_params())
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """Shape (n_pages,). A page that cannot be read gets the mean score, with a warning."""
        results = self._results(X, "the mean score")
        mean = np.nanmean(TrainingScores.in_model(self.model_).scores)
        return np.array([result.score if result else mean for result in results], np.float64)
