"""The method and the encoder of a training whose recipe leaves them open."""

from dataclasses import replace

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.progress import Progress
from classificoogle.methods.categories import category_sizes
from classificoogle.methods.contract import AUTOMATIC, Recipe
from classificoogle.methods.registry import installed_methods
from classificoogle.runtime.settings import setting

# With any of these, what `semantic` gains over `linear` is seldom worth its time.
ENOUGH_LABELS_A_CATEGORY = 50
ENOUGH_UNLABELLED = 200
ENOUGH_SCORES = 200
ENCODER_ERRORS = ("encoder_not_found", "bad_encoder", "extra_missing")
# So many characters of a page tell its language.
_SAMPLED_CHARACTERS = 1000


def with_defaults(recipe: Recipe, dataset: Dataset, progress: Progress) -> tuple[Recipe, list[str]]:
    """The recipe as a method takes it, and a note on why that method, if none was named."""
    recipe = replace(recipe, encoder=recipe.encoder or _default_encoder(recipe))
    if recipe.method != AUTOMATIC:
        return recipe, []
    method, reason = _suitable_method(recipe, dataset)
    if method == "semantic" and recipe.encoder is None and not _needs_names(recipe, dataset):
        try:
            if not _standard_encoder_reads(dataset, progress):
                method, reason = "linear", "the standard encoder is for English"
        except ClassificoogleError as error:
            if error.code not in ENCODER_ERRORS:
                raise
            note = "The method is linear, on words alone, as the encoder could not be had."
            return replace(recipe, method="linear", encoder=NO_ENCODER), [f"{note} {error.message}"]
    return replace(recipe, method=method), [f"The method is {method}, as {reason}."]


def _default_encoder(recipe: Recipe) -> str | None:
    encoder = setting("ENCODER")
    needs_one = recipe.method == "semantic" or recipe.descriptions
    return None if encoder == NO_ENCODER and needs_one else encoder


def _needs_names(recipe: Recipe, dataset: Dataset) -> bool:
    """Whether some category has too few pages to be learned without an encoder."""
    sizes = category_sizes(page for page in dataset.pages if page.trains)
    return any(sizes[name] < 2 for name in recipe.descriptions)


def _standard_encoder_reads(dataset: Dataset, progress: Progress) -> bool:
    from classificoogle.methods.encoders.pretrained import Pretrained, language_sample

    pages = [page for page in dataset.pages if page.trains]
    texts = dataset.only(language_sample(pages)).texts()
    sample = " ".join(" ".join(text.split())[:_SAMPLED_CHARACTERS] for text in texts)
    return Pretrained(None, progress).knows_language_of(sample)


def _suitable_method(recipe: Recipe, dataset: Dataset) -> tuple[str, str]:
    """With the reason, as a clause."""
    sizes = category_sizes(page for page in dataset.pages if page.trains)
    categories = len({*sizes, *recipe.descriptions})
    if recipe.encoder == NO_ENCODER:
        if setting("ENCODER") == NO_ENCODER:
            return "linear", "CLASSIFICOOGLE_ENCODER is none"
        return "linear", "the encoder could not be had"  # For a teacher's student.
    few = f"{ENOUGH_LABELS_A_CATEGORY} labels a category and under {ENOUGH_UNLABELLED} unlabelled"
    if dataset.has_scores:
        few = f"{ENOUGH_SCORES} scored"
        if (scored := sum(page.trains for page in dataset.pages)) >= ENOUGH_SCORES:
            return "linear", f"there are enough scores for it, {scored:,}"
    elif categories < 2:
        return "linear", "there is only one category"
    elif (mean := sizes.total() // categories) >= ENOUGH_LABELS_A_CATEGORY:
        return "linear", f"there are enough labels for it, {mean:,} a category on average"
    elif (unlabelled := len(dataset.unlabelled())) >= ENOUGH_UNLABELLED:
        return "linear", f"there are {unlabelled:,} unlabelled pages for it to learn from"
    if "semantic" not in installed_methods():
        return "linear", "semantic, which does better with so few labels, is not installed"
    return "semantic", (
        f"there are under {few} pages, with which the faster linear is often less accurate"
    )
