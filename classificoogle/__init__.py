"""Classify web pages into your own categories.

>>> model = classificoogle.fit(pages, labels)
>>> model.classify(b"<title>Robot kits</title>...").category
'Robotics'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from classificoogle.domain.errors import ClassificoogleError

if TYPE_CHECKING:
    from classificoogle.api.estimator import PageClassifier, PageRegressor
    from classificoogle.api.fitting import fit
    from classificoogle.domain.result import Result
    from classificoogle.methods.model import Model
    from classificoogle.methods.registry import load_model
    from classificoogle.teaching.teacher import Teacher

__all__ = [
    "ClassificoogleError",
    "Model",
    "PageClassifier",
    "PageRegressor",
    "Result",
    "Teacher",
    "fit",
    "load_model",
]

# Imported on first use, so that the CLI shows its help without loading numpy.
_MODULES = {
    "Model": "methods.model",
    "PageClassifier": "api.estimator",
    "PageRegressor": "api.estimator",
    "Result": "domain.result",
    "Teacher": "teaching.teacher",
    "fit": "api.fitting",
    "load_model": "methods.registry",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"classificoogle.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
