"""The indices that a corpus was loaded from, and taking up their labels again."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import chain

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label
from classificoogle.domain.page import Page, Skip, by_reason
from classificoogle.domain.progress import Progress, counting
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.corpus.predictions import update_disagreements
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import ExternalIndex, connect_to_source, parse_query
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources.index import read_documents, read_index
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.reading.cleaning import content_digest
from classificoogle.runtime import settings
from classificoogle.runtime.parallel import batched

FORMAT = 1
_FROM_A_SOURCE = {"exists": {"field": "source"}}


@dataclass(frozen=True, slots=True)
class Origin:
    """How an index was last loaded. Credentials come from the settings each time."""

    name: str
    fields: Fields
    query: str | None
    # As `source_cluster` gave it.
    cluster: str | None

    def __str__(self) -> str:
        where = f" at {self.cluster}" if self.cluster else ""
        return f"{self.name}{where}" + (f" ({self.query})" if self.query else "")

    def open(self, own: Engine) -> ExternalIndex:
        if self.cluster not in (None, source_cluster()):
            raise ClassificoogleError(
                "bad_setting", f"Set {settings.PREFIX}SOURCE_ES_URL to that cluster."
            )
        return ExternalIndex(connect_to_source() if self.cluster else own, self.name)


def source_cluster() -> str | None:
    """The address in the SOURCE_ES settings. None stands for our own engine."""
    return str(cluster) if (cluster := Cluster.from_settings("SOURCE_ES")) else None


def origins_of(corpus: Corpus) -> list[Origin]:
    stored = json.loads(corpus.origins or "null") or {"format": FORMAT, "indices": []}
    if stored["format"] > FORMAT:
        raise ClassificoogleError(
            "unsupported_format",
            f"A later release has recorded the indices of {corpus.name}. Upgrade Classificoogle.",
        )
    return [Origin(**each | {"fields": Fields(**each["fields"])}) for each in stored["indices"]]


def remember(corpus: Corpus, origin: Origin) -> None:
    """In the place of any earlier load of that name."""
    origins = [*(each for each in origins_of(corpus) if each.name != origin.name), origin]
    corpus.configure(origins=json.dumps({"format": FORMAT, "indices": list(map(asdict, origins))}))


def read_again(corpus: Corpus, origin: Origin, progress: Progress) -> str:
    """Take up the labels that were given, changed or removed in the index, and say how many.

    Corrections stay, and so does the page of a deleted document.
    """
    index, before = origin.open(corpus.engine), _given_labels(corpus)
    stored: dict[tuple[str | None, str | None], list[Page]] = defaultdict(list)
    fields = ("id", "source", "source_id", "digest", "labelled_in_index")
    for page in corpus.metadata(fields, _FROM_A_SOURCE):
        stored[page.source, page.id_in_source].append(page)

    def changed() -> Iterator[Page]:
        pages = read_index(index, parse_query(origin.query), origin.fields, SourceSummary())
        for page in counting(pages, progress, f"Reading {origin.name} again"):
            if isinstance(page, Page) and page.labels.given is not None:
                known = stored.pop((page.source, page.id_in_source), [])
                have = [(p.digest, p.labels.given) for p in known if p.labelled_in_index]
                # Only all of its pages tell what a source means by a name that has been reused.
                if corpus.relabellings or (content_digest(page), page.labels.given) not in have:
                    yield page

    changes: Counter[str] = Counter()
    if first := next(pages := changed(), None):
        skipped = load_pages(corpus, chain([first], pages), progress).skipped
        changes["skipped"] = skipped.counts.total()
    unseen = [page for page in chain.from_iterable(stored.values()) if page.labelled_in_index]
    _remove_labels(corpus, index, origin.fields, unseen)
    after = _given_labels(corpus)
    changes.update(
        "new" if key not in before else "changed" if key in after else "removed"
        for key in before | after
        if before.get(key) != after.get(key)
    )
    return f"Labels in {origin}, since it was last read: {by_reason(+changes) or 'no change'}."


def _remove_labels(corpus: Corpus, index: ExternalIndex, fields: Fields, pages: list[Page]) -> None:
    """From those whose document is still there, and has none."""
    keys: list[str] = []
    for batch in batched(pages, 1000):
        query = {"ids": {"values": [page.id_in_source for page in batch]}}
        bare = {
            (page.source, page.id)
            for page in read_documents(index, index.scan(query, fields.paths), fields)
            if not isinstance(page, Skip) and page.labels.given is None
        }
        keys += (page.key for page in batch if (page.source, page.id_in_source) in bare)
    if keys:
        nothing = dict.fromkeys(("category", "score", "labelled_in_index"))
        update_pages(corpus, ((key, nothing) for key in keys))
        update_disagreements(corpus)


def _given_labels(corpus: Corpus) -> dict[str, Label | float]:
    return {p.key: p.labels.given for p in corpus.metadata(()) if p.labels.given is not None}
