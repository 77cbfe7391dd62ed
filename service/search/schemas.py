"""The types of GET /search."""

from typing import Literal

from pydantic import Field

from classificoogle.domain.result import Result
from classificoogle.engine.corpus.search import MAX_QUERY_LENGTH, MAX_RESULTS
from classificoogle.service.schemas.common import (
    Category,
    Fault,
    ModelVersion,
    Name,
    Reference,
    Schema,
)
from classificoogle.service.search.provider import PAGE_SIZE

Source = Literal["corpus", "web"]
Basis = Literal["page", "snippet", "correction", "label"]


class SearchQuery(Schema):
    q: str = Field("", max_length=MAX_QUERY_LENGTH)
    """The words to find. In a corpus, none lists every page."""
    source: Source = "corpus"
    corpus: Name | None = None
    """By default the default model's, else the only one."""
    model: Reference | None = None
    """Classifies web results, and pages of the corpus that no model has classified yet.

    Without it, the default model does the first and the corpus's own the second.
    """
    category: Category | None = None
    """Keep this category and those below it: of all matches in a corpus, of ten on the web."""
    page: int = Field(1, ge=1, le=MAX_RESULTS // PAGE_SIZE)


class SearchResult(Schema):
    """Every string is plain text from another site. `url` may have any scheme."""

    url: str | None
    title: str
    snippet: str
    category: str | None = None
    confidence: float | None = None
    """A probability; for centroid and kmeans a cosine; 1 for a correction."""
    uncertain: bool = False
    uncertain_because: str | None = None
    categories: list[str] = Field(default_factory=list)
    reliable_category: str | None = None
    score: float | None = None
    """From a model of scores, in the place of `category`."""
    basis: Basis | None = None
    """What the answer rests on: the page, its title and snippet alone, a correction or a label."""
    error: Fault | None = None
    """Why the page itself was not classified."""
    model: ModelVersion | None = None
    id: str | None = None
    """In a corpus: the page's id."""
    file: str | None = None
    """In a corpus: its path in the folder or zip that it was loaded from."""
    label: str | list[str] | None = None
    """In a corpus: the correction, else the category that it was loaded with, else a teacher's."""
    given_score: float | None = None
    """In a corpus of scores: the one that the page is labelled with."""
    teacher: str | None = None
    """The language model that gave `label` or `given_score`, or with neither "none of these"."""


class CategoryCount(Schema):
    category: str
    count: int


class SearchAnswer(Schema):
    results: list[SearchResult]
    categories: list[CategoryCount]
    """Commonest first, whatever the filter: of all matches in a corpus, of this page on the web."""
    branches: list[CategoryCount] = Field(default_factory=list)
    """The same for each category that has others below it, with their pages."""
    total: int | None
    """Matches that pass the filter. Web providers do not say."""
    page: int
    more: bool
    """There is a next page."""
    source: Source
    corpus: str | None
    notes: list[str]
    """Why results or categories may be missing."""


def verdict(result: Result, basis: Basis) -> dict[str, object]:
    """The fields of a `SearchResult` that a model fills in."""
    return {
        "category": result.category,
        "confidence": result.confidence,
        "uncertain": result.uncertain,
        "uncertain_because": result.uncertain_because,
        "categories": result.categories,
        "reliable_category": result.reliable_category,
        "score": result.score,
        "basis": basis,
        "model": ModelVersion(name=result.model.name, version=result.model.version),
    }


def commonest_first(counts: dict[str, int]) -> list[CategoryCount]:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [CategoryCount(category=category, count=count) for category, count in ranked]
