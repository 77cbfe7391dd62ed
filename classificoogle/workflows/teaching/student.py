"""How a teacher's student learns."""

from dataclasses import replace

from classificoogle.context import Context
from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.progress import Progress
from classificoogle.methods.contract import Recipe
from classificoogle.methods.encoders.pretrained import Pretrained
from classificoogle.methods.model import Model
from classificoogle.runtime.settings import setting
from classificoogle.teaching.choosing import MOST_LABELLED
from classificoogle.workflows.default_method import ENCODER_ERRORS
from classificoogle.workflows.fitting import fit_dataset

NOT_LEARNABLE = ("too_few_categories", "too_few_pages", "equal_scores")


def workable(recipe: Recipe, progress: Progress) -> Recipe:
    """The recipe, such that no missing encoder can fail it once the answers are paid for."""
    encoder = recipe.encoder or setting("ENCODER")
    if encoder == NO_ENCODER and recipe.method == "semantic":
        encoder = None
    if encoder != NO_ENCODER:
        try:
            Pretrained(encoder, progress)
            return replace(recipe, encoder=encoder)
        except ClassificoogleError as error:
            if encoder or recipe.method == "semantic" or error.code not in ENCODER_ERRORS:
                raise
    # Without an encoder, names teach nothing.
    return replace(recipe, encoder=NO_ENCODER, descriptions={})


def quick_student(context: Context, dataset: Dataset, recipe: Recipe) -> Model | None:
    """`linear` on the labels so far and no unlabelled page, once there are enough."""
    asked = [page for page in dataset.with_unlabelled() if page.labels.teacher]
    others = [page for page in dataset.pages if page.trains and not page.labels.teacher]
    known = asked + others[:MOST_LABELLED]
    try:
        return fit_dataset(
            context, dataset.relabelled(known), replace(recipe, method="linear"), "student"
        ).model
    except ClassificoogleError as error:
        if error.code not in NOT_LEARNABLE:
            raise
        return None
