"""What a method is, what it is asked for, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import ClassVar, NamedTuple, Self

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.domain.spellings import renamed_descriptions, renamed_ids
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model

# In the place of a method's name: each training picks one that suits its pages.
AUTOMATIC = "automatic"

_SHOWN_CHOICES = ("index", "similarity", "encoder")


@dataclass(frozen=True, slots=True)
class Recipe:
    """All the choices about one training. A method heeds those in its `options`."""

    method: str = "linear"
    index: str = "1"
    similarity: str = "cosine"
    # A hub model, a folder or `NO_ENCODER`. To a method, None is the standard encoder.
    encoder: str | None = None
    # A description, or "", by category name.
    descriptions: dict[str, str] = field(default_factory=dict)
    # By category name. They apply to every method, as they only come out beside the names.
    ids: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, info: ModelInfo) -> Self:
        """The recipe that made a model, as far as the model records it."""
        chosen = {key: info.settings[key] for key in _SHOWN_CHOICES if key in info.settings}
        descriptions = info.descriptions or {}
        if info.method == "semantic" and info.descriptions is None:
            descriptions = {name: "" for name in info.categories if info.pages.get(name, 0) < 2}
        named = {"method": info.method, **chosen, **info.asked_for}
        return cls(**named, descriptions=descriptions, ids=info.ids)

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        descriptions = renamed_descriptions(self.descriptions, new_name)
        return replace(self, descriptions=descriptions, ids=renamed_ids(self.ids, new_name))

    def unrecorded(self) -> dict[str, str | None]:
        """What `of` could not tell from the model's method and settings: its `asked_for`."""
        method = {"method": AUTOMATIC} if self.method == AUTOMATIC else {}
        return method | ({"encoder": self.encoder} if self.encoder in (None, NO_ENCODER) else {})


class Guess(NamedTuple):
    """Cross-validation's answer for a training page."""

    category: str
    confidence: float
    # Further categories that apply.
    others: tuple[str, ...] = ()
    # As in `Folds`.
    within_site: bool = False
    # Of a model of scores, whose `category` is empty.
    score: float | None = None


class Fit(NamedTuple):
    model: Model
    # By page key: the answer of a fold that did not train on that page.
    held_out: dict[str, Guess]


class Method(ABC):
    """A way to learn. The registry finds each subclass in a module or package of `methods`.

    That module is imported to classify too, so it imports what only `fit` needs inside `fit`.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    # The fields of a `Recipe` that apply to it.
    options: ClassVar[tuple[str, ...]] = ()
    # Otherwise its scores are similarities.
    gives_probabilities: ClassVar[bool] = True
    # Whether it can give a page several categories.
    multi_label: ClassVar[bool] = False
    learns_scores: ClassVar[bool] = False
    # Whether it learns from each page's `structure`, which is then kept when the page is read.
    uses_structure: ClassVar[bool] = False
    uses_unlabelled: ClassVar[bool] = False
    # What it needs beyond the default installation.
    packages: ClassVar[tuple[str, ...]] = ()

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.packages))

    @abstractmethod
    def fit(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
        """Learn from all pages of the dataset."""

    def check_labels(self, pages: Sequence[Page]) -> None:
        if not self.learns_scores and any(page.score is not None for page in pages):
            raise ClassificoogleError(
                "categories_only",
                f"The method {self.name} learns categories, and these pages have scores. "
                "Use linear or semantic.",
            )
        several = [] if self.multi_label else [page for page in pages if page.categories[1:]]
        if several:
            raise ClassificoogleError(
                "one_label_only",
                f"The method {self.name} takes one category a page, and {len(several):,} of these "
                f"pages have several, such as {several[0].origin or several[0].id}. "
                "Use linear or semantic.",
            )

    def fit_for_testing(self, dataset: Dataset, recipe: Recipe, progress: Progress) -> Model:
        """A model with the same answers, perhaps without what only a stored one needs."""
        return self.fit(dataset, recipe, progress).model

    @abstractmethod
    def load(self, info: ModelInfo, parts: Parts) -> Model:
        """The model that a file holds."""
