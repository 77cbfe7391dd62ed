"""A corpus: a named set of pages in the engine. Its pages index is the only truth."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import VARIANTS, check_name
from classificoogle.domain.urls import normalise_url
from classificoogle.domain.weights import DEFAULT_WEIGHTS, check_weights
from classificoogle.engine.connection.client import Engine, Json, check_format
from classificoogle.engine.corpus.documents import UNREADABLE, StoredPage, page_key
from classificoogle.engine.corpus.queries import (
    LABELLED,
    SET_ASIDE,
    counts_by_first_of,
    read_counts,
)
from classificoogle.runtime.parallel import batched


class Labelled(NamedTuple):
    key: str
    id: str
    label: str
    site: str
    split: str | None
    usable: bool

    @property
    def trains(self) -> bool:
        return self.usable and self.split != "test"


class CorpusSummary(NamedTuple):
    name: str
    pages: int
    # Pages by label, corrections applied, largest first.
    categories: dict[str, int]
    unlabelled: int
    corrected: int
    set_aside: dict[str, int]
    model: str | None


class Corpus:
    def __init__(self, engine: Engine, name: str, meta: Json) -> None:
        self.engine = engine
        self.name = name
        self.index = engine.index_name("pages", name)
        self._meta = meta

    @classmethod
    def open(cls, engine: Engine, name: str) -> Self:
        index = engine.index_name("pages", check_name(name, "corpus"))
        meta = engine.index_meta(index)
        if meta is None:
            raise corpus_not_found(engine, name)
        check_format(index, meta, "pages")
        return cls(engine, name, meta)

    @classmethod
    def create(cls, engine: Engine, name: str) -> Self:
        """Open the corpus, after creating it if it is new."""
        meta = {"weights": DEFAULT_WEIGHTS, "variants": VARIANTS, "model": None}
        engine.ensure_index("pages", check_name(name, "corpus"), meta)
        return cls.open(engine, name)

    @property
    def weights(self) -> dict[str, int]:
        return check_weights(self._meta["weights"])

    @property
    def variants(self) -> list[str]:
        """The variants that loading keeps up to date. Any other is built when it is asked for."""
        return list(self._meta["variants"])

    @property
    def model(self) -> str | None:
        """The name of the model that classifies these pages ahead of time."""
        name: str | None = self._meta["model"]
        return name

    def configure(self, **changes: Any) -> None:
        """Store new `weights`, `variants` or `model`."""
        self._meta = {**(self.engine.index_meta(self.index) or self._meta), **changes}
        self.engine.client.indices.put_mapping(index=self.index, meta=self._meta)

    def summary(self) -> CorpusSummary:
        reply = self.engine.search(
            self.index,
            size=0,
            track_total_hits=True,
            aggs={
                **counts_by_first_of(("correction", "category")),
                "aside": {"filter": SET_ASIDE, "aggs": {"why": {"terms": {"field": "set_aside"}}}},
            },
        )
        pages, counts = reply["hits"]["total"]["value"], reply["aggregations"]
        categories = read_counts(counts, ("correction", "category"))
        return CorpusSummary(
            self.name,
            pages,
            categories,
            pages - sum(categories.values()),
            counts["correction"]["doc_count"],
            {bucket["key"]: bucket["doc_count"] for bucket in counts["aside"]["why"]["buckets"]},
            self.model,
        )

    def labelled(self) -> list[Labelled]:
        """Every page with a label, test pages and those set aside included, sorted by key."""
        self.engine.refresh(self.index)
        fields = ("id", "category", "correction", "site", "split", "set_aside", "restored")
        return sorted(
            Labelled(
                key,
                page["id"],
                page.get("correction") or page["category"],
                page.get("site") or key,
                page.get("split"),
                _is_usable(page),
            )
            for key, page in self.engine.scan_values(self.index, fields, LABELLED)
        )

    def pages(self, keys: Iterable[str]) -> Iterator[StoredPage]:
        """The pages with these keys, in that order."""
        for batch in batched(keys, 100):
            yield from map(
                StoredPage.from_hit, self.engine.get_many(self.index, batch, StoredPage.FIELDS)
            )

    def scan(self, query: Json | None = None) -> Iterator[StoredPage]:
        self.engine.refresh(self.index)
        return map(
            StoredPage.from_hit, self.engine.scan(self.index, query, StoredPage.FIELDS, size=100)
        )

    def page(self, id_or_url: str) -> StoredPage:
        """The page with that id, or else with that URL."""
        fields = list(StoredPage.FIELDS)
        if hit := self.engine.get(self.index, page_key(id_or_url), source_includes=fields):
            return StoredPage.from_hit(hit)
        try:
            query = {"term": {"url": normalise_url(id_or_url)}}
        except ClassificoogleError:
            query = {"match_none": {}}
        found = self.engine.search(self.index, query=query, size=1, _source=fields)["hits"]
        if found["hits"]:
            return StoredPage.from_hit(found["hits"][0])
        raise ClassificoogleError(
            "page_not_found", f"The corpus {self.name!r} has no page {id_or_url[:200]!r}."
        )

    def texts(self, keys: Iterable[str]) -> Iterator[str]:
        """The plain text of these pages."""
        for batch in batched(keys, 200):
            for hit in self.engine.get_many(self.index, batch, ("title", "description", "body")):
                yield " ".join(filter(None, hit["_source"].values()))


def variant_kind(variant: str) -> str:
    return "simple" if variant == "simple" else f"index{variant}"


def list_corpora(engine: Engine) -> list[str]:
    start = engine.index_name("pages") + "-"
    return sorted(
        name.removeprefix(start)
        for name in engine.client.indices.get_mapping(
            index=f"{start}*", filter_path="*.mappings._meta.format"
        )
    )


def delete_corpus(engine: Engine, name: str) -> None:
    """Delete the pages, the variants and the crawl's record. Models made from it stay."""
    if engine.index_meta(engine.index_name("pages", check_name(name, "corpus"))) is None:
        raise corpus_not_found(engine, name)
    # The pages go last, so that an interrupted deletion can be run again.
    for kind in ("crawl", *map(variant_kind, VARIANTS), "pages"):
        engine.client.indices.delete(index=engine.index_name(kind, name), ignore_unavailable=True)


def corpus_not_found(engine: Engine, name: str) -> ClassificoogleError:
    known = ", ".join(list_corpora(engine)[:20]) or "none yet"
    return ClassificoogleError(
        "corpus_not_found",
        f"There is no corpus {name!r} (corpora: {known}). `classificoogle load` makes one.",
    )


def _is_usable(page: Mapping[str, Any]) -> bool:
    reason = page.get("set_aside")
    return reason is None or (bool(page.get("restored")) and reason not in UNREADABLE)
