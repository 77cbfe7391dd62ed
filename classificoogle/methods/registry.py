"""The methods by name: choosing one, and opening the models that any of them made."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import IO

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER, SIMILARITIES, VARIANTS
from classificoogle.methods.contract import AUTOMATIC, Method, Recipe
from classificoogle.methods.file import Parts, joined, pieces_of, too_new, unpack
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.runtime.paths import as_path, is_remote
from classificoogle.runtime.plugins import discover


@cache
def methods() -> dict[str, Method]:
    found = discover("classificoogle.methods", Method)
    return {method.name: method for method in sorted(found, key=lambda method: method.name)}


def installed_methods() -> list[str]:
    return [name for name, method in methods().items() if method.is_installed]


def methods_with(option: str) -> list[str]:
    return [name for name, method in methods().items() if option in method.options]


@dataclass(frozen=True, slots=True)
class Choices:
    """The parts of a `Recipe` that a user named. It refuses those that do not go together."""

    method: str | None = None
    index: str | None = None
    similarity: str | None = None
    encoder: str | None = None
    descriptions: dict[str, str] | None = None
    # Of the categories in `descriptions`.
    ids: dict[str, str] | None = None

    def __post_init__(self) -> None:
        known = {"method": list(methods()), "index": VARIANTS, "similarity": SIMILARITIES}
        for name, values in known.items():
            if (value := getattr(self, name)) and value not in values:
                problem = f"The {name} is one of {', '.join(values)}, not {value!r}."
                raise ClassificoogleError("bad_request", problem)
        method = self.recipe().method
        for name in self._options():
            if method not in (takers := methods_with(name)) and method != AUTOMATIC:
                shown = "categories" if name == "descriptions" else name
                problem = (
                    f"The option `{shown}` applies to {' and '.join(takers)}, not to {method}."
                )
                raise ClassificoogleError("bad_request", problem)
        if (method, self.encoder) == ("semantic", NO_ENCODER):
            problem = f"The method semantic needs an encoder. With `{NO_ENCODER}`, use linear."
            raise ClassificoogleError("bad_request", problem)

    def recipe(self, before: Recipe | None = None) -> Recipe:
        """Open choices are as `before`, or else the defaults.

        With no method named, it is that of `before`, unless an option implies another.
        """
        usual = before or Recipe(AUTOMATIC)
        method = self.method or self._implied_method(usual.method)
        recipe = usual if method == usual.method else _with_method(usual, method)
        ids = (self.ids or {}) if self.descriptions else usual.ids
        return replace(recipe, ids=ids, **{name: getattr(self, name) for name in self._options()})

    def _implied_method(self, usual: str) -> str:
        if self.index or self.similarity:
            return usual if usual in methods_with("index") else "centroid"
        if self.encoder:
            return "linear" if self.encoder == NO_ENCODER else "semantic"
        if self.descriptions and usual not in methods_with("descriptions"):
            return AUTOMATIC
        return usual

    def _options(self) -> list[str]:
        named = (name for name, value in asdict(self).items() if value)
        return [name for name in named if name not in ("method", "ids")]


def _with_method(recipe: Recipe, method: str) -> Recipe:
    """Category names and the encoder go along to a method that takes them. All else is reset."""
    if method not in methods_with("descriptions"):
        return Recipe(method)
    encoder = None if recipe.encoder == NO_ENCODER else recipe.encoder
    return Recipe(method, encoder=encoder, descriptions=recipe.descriptions)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model file, by its path or a URL such as s3://. This needs no engine.

    Raises `ClassificoogleError`: `model_not_found`, `bad_model`, `unsupported_format`, or an error
    of object storage.
    """
    path = as_path(path)
    try:
        with path.expanduser().open("rb") as file:
            if file.seekable() and not is_remote(path):  # It is read twice.
                return model_from_file(file, str(path))
            return model_from_pieces(pieces_of(file), str(path))
    except OSError as error:
        raise ClassificoogleError(
            "model_not_found", f"Cannot open the model file {path}: {error.strerror}."
        ) from error


def model_from_pieces(pieces: Iterable[bytes], source: str) -> Model:
    with joined(pieces) as file:
        return model_from_file(file, source)


def model_from_file(file: IO[bytes], source: str) -> Model:
    def build(info: ModelInfo, parts: Parts) -> Model:
        if info.method not in methods():
            raise too_new(source, f"the method {info.method!r}")
        return methods()[info.method].load(info, parts)

    return unpack(file, source, build)
