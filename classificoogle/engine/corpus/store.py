"""A corpus: a named set of pages in the engine. Its pages index is the only truth."""

import json
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import starmap
from typing import Any, NamedTuple, Self, TypedDict

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import LABEL_FIELDS, is_multi_label
from classificoogle.domain.names import VARIANTS, check_name
from classificoogle.domain.page import Page
from classificoogle.domain.relabelling import Relabelling
from classificoogle.domain.urls import page_address
from classificoogle.domain.weights import DEFAULT_WEIGHTS, check_weights
from classificoogle.engine.connection.client import Engine, Json, if_unchanged
from classificoogle.engine.connection.failures import deleted_meanwhile
from classificoogle.engine.corpus.documents import (
    KNOWN_FIELDS,
    LABELS_OF_TEXT,
    PAGE_FIELDS,
    known_page,
    page_of_hit,
    stored_page,
)
from classificoogle.engine.corpus.queries import (
    HAS_SEVERAL,
    LABELLED,
    SET_ASIDE,
    TAUGHT,
    TRAINING,
    counts_by_first_of,
    read_counts,
)
from classificoogle.reading.cleaning import keys_to_look_up, page_key
from classificoogle.reading.duplicates.reloads import PageIdentity
from classificoogle.runtime.parallel import batched


class ScoreSummary(TypedDict):
    pages: int
    least: float
    mean: float
    most: float


class CorpusSummary(NamedTuple):
    name: str
    pages: int
    # Pages by label, corrections applied, largest first.
    categories: dict[str, int]
    unlabelled: int
    corrected: int
    set_aside: dict[str, int]
    model: str | None
    # Whether a model that is trained on it is.
    multi_label: bool
    # Of a corpus whose pages have scores.
    scores: ScoreSummary | None
    # By language model, the pages whose label or score is that model's.
    model_labelled: dict[str, int]
    # Of the unlabelled pages, those that such a model put in no category.
    none_of_these: int


class Corpus:
    def __init__(self, engine: Engine, name: str, meta: Json) -> None:
        self.engine = engine
        self.name = name
        self.index = engine.index_name("pages", name)
        self._meta = meta

    @classmethod
    def open(cls, engine: Engine, name: str) -> Self:
        index = engine.index_name("pages", check_name(name, "corpus"))
        if (meta := engine.open_index(index, "pages")) is None:
            raise corpus_not_found(engine, name)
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

    @property
    def has_pages(self) -> bool:
        return self.count({"match_all": {}}) > 0

    @property
    def caveats(self) -> list[str]:
        """What must be said with any figure that is measured on these pages."""
        return list(self._meta.get("caveats", []))

    @property
    def question(self) -> Json | None:
        """What a teacher was last asked about its pages."""
        question: Json | None = json.loads(self._meta.get("question") or "null")
        return question

    def set_question(self, question: Json) -> None:
        self.configure(question=json.dumps(question))  # The engine keeps no order of keys.

    @property
    def origins(self) -> str | None:
        """The indices that it was loaded from, as `indexer.live.origins` writes them."""
        return self._meta.get("origins")

    @property
    def relabellings(self) -> list[Relabelling]:
        """Oldest first. They apply to every page that is loaded or crawled."""
        return list(starmap(Relabelling, self._meta.get("relabellings", [])))

    def set_relabellings(self, relabellings: Sequence[Relabelling]) -> None:
        self.configure(relabellings=list(map(list, relabellings)))

    def configure(self, **changes: Any) -> None:
        """Store new settings, such as `weights`, `variants`, `model` or `caveats`."""
        self._meta = {**(self.engine.index_meta(self.index) or self._meta), **changes}
        with self.engine.unless_deleted(self.index):
            self.engine.client.indices.put_mapping(index=self.index, meta=self._meta)

    def ensure_index(self, kind: str) -> None:
        """Create a variant or the crawl's record if it is missing, and the corpus is not."""
        engine, index = self.engine, self.engine.index_name(kind, self.name)
        if engine.open_index(index, kind) is not None:
            return
        engine.ensure_index(kind, self.name)
        # Only now, since a deletion could come between an earlier look and the creation.
        if engine.index_meta(self.index) is None:
            engine.client.indices.delete(index=index, ignore_unavailable=True)
            raise deleted_meanwhile(self.index)

    def update(self, found: Json, fields: Json, refresh: bool = False) -> None:
        """Change a page as `get` has `found` it. Fails with 409 if it has been written since."""
        request = {"id": found["_id"], "doc": fields, "refresh": refresh, **if_unchanged(found)}
        self.engine.write_to(self.index, self.engine.client.update, **request)

    def summary(self) -> CorpusSummary:
        reply = self.engine.search(
            self.index,
            size=0,
            track_total_hits=True,
            aggs={
                **counts_by_first_of(LABEL_FIELDS),
                "scores": {"stats": {"field": "score"}},
                "asked": {"filter": TAUGHT},
                "taught": {
                    "filter": {"bool": {"filter": [TAUGHT, LABELLED]}},
                    "aggs": {
                        "by": {"terms": {"field": "teacher_model"}},
                        "scores": {"stats": {"field": "teacher_score"}},
                    },
                },
                "aside": {"filter": SET_ASIDE, "aggs": {"why": {"terms": {"field": "set_aside"}}}},
            },
        )
        if "aggregations" not in reply:
            raise deleted_meanwhile(self.index)
        pages, counts = reply["hits"]["total"]["value"], reply["aggregations"]
        categories = read_counts(counts, LABEL_FIELDS)
        labelled = sum(counts[field]["doc_count"] for field in LABEL_FIELDS)
        taught = counts["taught"]
        scores = _score_summary(counts["scores"], taught["scores"])
        return CorpusSummary(
            self.name,
            pages,
            categories,
            pages - labelled - (scores["pages"] if scores else 0),
            counts["correction"]["doc_count"],
            {bucket["key"]: bucket["doc_count"] for bucket in counts["aside"]["why"]["buckets"]},
            self.model,
            sum(categories.values()) > labelled and self._is_multi_label(),
            scores,
            {bucket["key"]: bucket["doc_count"] for bucket in taught["by"]["buckets"]},
            counts["asked"]["doc_count"] - taught["doc_count"],
        )

    def _is_multi_label(self) -> bool:
        aggs = {"several": {"sum": {"script": HAS_SEVERAL}}}
        reply = self.engine.search(
            self.index, query=TRAINING, size=0, track_total_hits=True, aggs=aggs
        )
        several = reply["aggregations"]["several"]["value"]
        return is_multi_label(reply["hits"]["total"]["value"], several)

    def count(self, query: Json) -> int:
        reply = self.engine.search(self.index, query=query, size=0, track_total_hits=True)
        return int(reply["hits"]["total"]["value"])

    def metadata(self, fields: Sequence[str], query: Json | None = None) -> Iterator[Page]:
        """Pages with their labels and these keyword `fields`, which is far quicker than whole."""
        self.engine.refresh(self.index)
        found = self.engine.scan_values(self.index, (*LABELS_OF_TEXT, *fields), query)
        return starmap(stored_page, found)

    def sample(self, most: int, query: Json) -> list[str]:
        """The keys of so many pages at random. The same pages give the same sample."""
        self.engine.refresh(self.index)
        return nsmallest(most, (key for key, _ in self.engine.scan_values(self.index, [], query)))

    def pages(self, keys: Iterable[str]) -> Iterator[Page]:
        """The pages with these keys, in that order."""
        for batch in batched(keys, 100):
            yield from map(page_of_hit, self.engine.get_many(self.index, batch, PAGE_FIELDS))

    def scan(self, query: Json | None = None) -> Iterator[Page]:
        self.engine.refresh(self.index)
        return map(page_of_hit, self.engine.scan(self.index, query, PAGE_FIELDS, size=100))

    def pages_with(self, digest: str) -> list[Page]:
        """Some of the pages with just this content."""
        query = {"term": {"digest": digest}}
        found = self.engine.search(self.index, query=query, size=20, _source=list(PAGE_FIELDS))
        return list(map(page_of_hit, found["hits"]["hits"]))

    def page(self, id_or_url: str) -> Page:
        """The page with that id, or else with that URL."""
        fields = list(PAGE_FIELDS)
        if hit := self.engine.get(self.index, page_key(id_or_url), source_includes=fields):
            return page_of_hit(hit)
        return self.page_at(id_or_url)

    def page_at(self, url: str) -> Page:
        try:
            query = {"term": {"url": page_address(url)}}
        except ClassificoogleError:
            query = {"match_none": {}}
        found = self.engine.search(self.index, query=query, size=1, _source=list(PAGE_FIELDS))
        if hits := found["hits"]["hits"]:
            return page_of_hit(hits[0])
        raise ClassificoogleError(
            "page_not_found", f"The corpus {self.name!r} has no page {url[:200]!r}."
        )

    def known(self, pages: Iterable[Page]) -> dict[str, PageIdentity]:
        """By key, the stored pages that decide which ids these cleaned ones get."""
        keys = list({key for page in pages for key in keys_to_look_up(page)})
        hits = self.engine.get_many(self.index, keys, KNOWN_FIELDS) if keys else []
        return {hit["_id"]: known_page(hit["_source"]) for hit in hits}


def _score_summary(*stats: Json) -> ScoreSummary | None:
    if not (found := [each for each in stats if each["count"]]):
        return None
    pages = sum(each["count"] for each in found)
    return ScoreSummary(
        pages=pages,
        least=min(each["min"] for each in found),
        mean=sum(each["sum"] for each in found) / pages,
        most=max(each["max"] for each in found),
    )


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
    # The pages go last, so that a corpus whose deletion was interrupted is still listed.
    kinds = ("crawl", *map(variant_kind, VARIANTS), "pages")
    indices = [engine.index_name(kind, check_name(name, "corpus")) for kind in kinds]
    if all(engine.index_meta(index) is None for index in indices):
        raise corpus_not_found(engine, name)
    for index in indices:
        engine.client.indices.delete(index=index, ignore_unavailable=True)
    # Those that were made again while the pages were still there.
    engine.client.indices.delete(index=indices[:-1], ignore_unavailable=True)


def corpus_not_found(engine: Engine, name: str) -> ClassificoogleError:
    known = ", ".join(list_corpora(engine)[:20]) or "none yet"
    return ClassificoogleError(
        "corpus_not_found",
        f"There is no corpus {name!r} (corpora: {known}). `classificoogle load` makes one.",
    )
