"""`classificoogle.PageClassifier`. Importing this loads scikit-learn."""

import os
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from classificoogle.api.fitting import Categories, fit, label_names
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.registry import methods
from classificoogle.reading.containers import as_list


def _gives_probabilities(estimator: "PageClassifier") -> bool:
    name = estimator.method
    return name is None or (name in methods() and methods()[name].gives_probabilities)


class PageClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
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
        best, _ = self._classify(X)
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """Shape (n_pages, n_classes). A page that cannot be read gets the classes' shares."""
        return self._classify(X)[1]

    def _classify(self, pages: Any) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The place of each page's class in `classes_`, and its scores."""
        check_is_fitted(self)
        # In this process: scikit-learn spreads the work itself, by `n_jobs`.
        results = self.model_.classify_many(pages, workers=1, progress=self.progress)
        columns = {name: column for column, name in enumerate(self._names)}
        scores = np.zeros((len(results), len(columns)))
        best = np.full(len(results), self._priors.argmax())
        failed = []
        for row, result in enumerate(results):
            if isinstance(result, ClassificoogleError):
                scores[row] = self._priors
                failed.append(f"row {row}: {result.message}")
            else:
                best[row] = columns[result.category]
                for each in result.scores:
                    scores[row, columns[each.category]] = each.score
        if failed and len(failed) == len(results) > 1:
            raise ClassificoogleError(
                "no_pages", f"No page could be read. The first is {failed[0]}"
            )
        if failed:
            message = f"Pages that could not be read got the commonest class: {len(failed):,}."
            warnings.warn(f"{message} The first is {failed[0]}", stacklevel=3)
        return best, scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        return tags
