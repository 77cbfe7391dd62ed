"""Finding the implementations of a contract, so that a new one is one module and no list."""

import inspect
import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar, cast

T = TypeVar("T")


def discover(package: str, base: Callable[..., T]) -> list[T]:
    """An instance of each concrete subclass of `base` that a module of `package` defines.

    A sub-package counts as one module, its `__init__`. The order is that of the modules' names.
    `base` is a class: mypy does not take an abstract one for `type[T]`.
    """
    modules = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    return [
        cast(T, member())
        for name in sorted(module.name for module in modules)
        # A class may stand under two names, and those imported from elsewhere stand here too.
        for member in dict.fromkeys(filter(inspect.isclass, vars(import_module(name)).values()))
        if member.__module__ == name and base in member.__mro__[1:]
        if not inspect.isabstract(member)
    ]
