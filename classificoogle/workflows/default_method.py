"""The method and the encoder of a training whose recipe leaves them open."""

from dataclasses import replace

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.progress import Progress
from classificoogle.methods.categories import category_sizes
from classificoogle.methods.contract import AUTOMATIC, Recipe
from classificoogle.methods.encoders.download import fetch_encoder
from classificoogle.methods.registry import installed_methods
from classificoogle.runtime.settings import setting

# With either of these, `linear` is about as good as `semantic`, and far faster.
ENOUGH_LABELS_A_CATEGORY = 50
ENOUGH_UNLABELLED = 200


def with_defaults(recipe: Recipe, dataset: Dataset, progress: Progress) -> tuple[Recipe, list[str]]:
    """The recipe as a method takes it, and a note on why that method, if none was named."""
    recipe = replace(recipe, encoder=recipe.encoder or _default_encoder(recipe))
    if recipe.method != AUTOMATIC:
        return recipe, []
    method, reason = _suitable_method(recipe, dataset)
    if method == "semantic" and recipe.encoder is None:
        try:
            fetch_encoder(None, progress)
        except ClassificoogleError as error:
            note = "The method is linear, on words alone, as the encoder could not be had."
            return replace(recipe, method="linear", encoder=NO_ENCODER), [f"{note} {error.message}"]
    return replace(recipe, method=method), [f"The method is {method}, as {reason}."]


def _default_encoder(recipe: Recipe) -> str | None:
    encoder = setting("ENCODER")
    needs_one = recipe.method == "semantic" or recipe.descriptions
    return None if encoder == NO_ENCODER and needs_one else encoder


def _suitable_method(recipe: Recipe, dataset: Dataset) -> tuple[str, str]:
    """With the reason, as a clause."""
    sizes = category_sizes(page for page in dataset.pages if page.trains)
    categories = len({*sizes, *recipe.descriptions})
    if recipe.encoder == NO_ENCODER:
        return "linear", "CLASSIFICOOGLE_ENCODER is none"
    if categories < 2:
        return "linear", "there is only one category"
    if (mean := sizes.total() // categories) >= ENOUGH_LABELS_A_CATEGORY:
        return "linear", f"there are enough labels for it, {mean:,} a category on average"
    if (unlabelled := len(dataset.unlabelled())) >= ENOUGH_UNLABELLED:
        return "linear", f"there are {unlabelled:,} unlabelled pages for it to learn from"
    if "semantic" not in installed_methods():
        return "linear", "semantic, which does better with so few labels, is not installed"
    return "semantic", (
        f"there are under {ENOUGH_LABELS_A_CATEGORY} labels a category and under "
        f"{ENOUGH_UNLABELLED} unlabelled pages, with which the faster linear is often less accurate"
    )
