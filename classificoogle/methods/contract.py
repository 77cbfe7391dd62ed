"""What every method is trained from, and what its training returns."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import METHODS, PAPER_METHODS, VARIANTS
from classificoogle.methods.model import Model


class Example(NamedTuple):
    """A labelled page. Exactly one of `html` and `text` is set."""

    key: str
    label: str
    site: str
    url: str | None
    html: str | None
    text: str | None


class TermVector(NamedTuple):
    """A labelled page as one index variant holds it: field, then term, then frequency."""

    key: str
    label: str
    site: str
    fields: dict[str, dict[str, int]]


class Guess(NamedTuple):
    category: str
    confidence: float


class Fit(NamedTuple):
    model: Model
    # By page key: the answer of a fold that did not train on that page.
    held_out: dict[str, Guess]


@dataclass(frozen=True, slots=True)
class Recipe:
    """The choices that a user can make about training."""

    method: str = "linear"
    # For the paper's methods.
    index: str = "1"
    similarity: str = "cosine"
    # For `semantic`: a hub model or a folder, and a description (or "") by category name.
    encoder: str | None = None
    descriptions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def choose(
        cls,
        method: str | None = None,
        index: str | None = None,
        similarity: str | None = None,
        encoder: str | None = None,
        descriptions: dict[str, str] | None = None,
    ) -> Self:
        """Fill in the defaults, and refuse choices that do not go together."""
        for_paper, for_semantic = bool(index or similarity), bool(encoder or descriptions)
        method = method or ("centroid" if for_paper else "semantic" if for_semantic else "linear")
        if method not in METHODS:
            problem = f"The method is one of {', '.join(METHODS)}, not {method!r}."
        elif index and index not in VARIANTS:
            problem = f"The index is one of {', '.join(VARIANTS)}, not {index!r}."
        elif for_paper and method not in PAPER_METHODS:
            problem = f"An index and a similarity apply to centroid and kmeans, not to {method}."
        elif for_semantic and method != "semantic":
            problem = f"An encoder and category descriptions apply to semantic, not to {method}."
        else:
            return cls(method, index or "1", similarity or "cosine", encoder, descriptions or {})
        raise ClassificoogleError("bad_request", problem)
