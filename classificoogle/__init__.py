"""Classify web pages into your own categories.

>>> model = classificoogle.load_model("shop.model")
>>> model.classify(b"<title>Robot kits</title>...").category
'Robotics'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from classificoogle.domain.errors import ClassificoogleError

if TYPE_CHECKING:
    from classificoogle.domain.result import Result
    from classificoogle.methods.model import Model
    from classificoogle.methods.registry import load_model

__all__ = ["ClassificoogleError", "Model", "Result", "load_model"]

# Imported on first use, so that the CLI answers --help without loading numpy.
_MODULES = {"Model": "methods.model", "Result": "domain.result", "load_model": "methods.registry"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"classificoogle.{_MODULES[name]}"), name)
