"""The paper's six indices. Each is made from the pages index, and checked against it before use."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import VARIANTS
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Json, all_answered
from classificoogle.engine.connection.failures import unavailable
from classificoogle.engine.corpus.documents import StoredPage
from classificoogle.engine.corpus.store import Corpus, Labelled, variant_kind
from classificoogle.methods.contract import TermVector
from classificoogle.reading.page import PageText, read_page
from classificoogle.runtime.parallel import batched


def variant_index(corpus: Corpus, variant: str) -> str:
    return corpus.engine.index_name(variant_kind(variant), corpus.name)


def ensure_variants(corpus: Corpus, variants: Iterable[str]) -> None:
    for variant in variants:
        corpus.engine.ensure_index(variant_kind(variant), corpus.name)


def keep_variants(corpus: Corpus, variants: Sequence[str]) -> None:
    """Make these the variants that the corpus keeps, and delete the others."""
    corpus.configure(variants=[variant for variant in VARIANTS if variant in variants])
    for variant in set(VARIANTS).difference(variants):
        index = variant_index(corpus, variant)
        corpus.engine.client.indices.delete(index=index, ignore_unavailable=True)


def variant_texts(text: PageText | None, variants: Iterable[str]) -> dict[str, dict[str, str]]:
    """By variant, the fields that the engine analyses."""
    return {variant: text.variant_fields(variant) if text else {} for variant in variants}


def variant_actions(
    corpus: Corpus, key: str, page: Json, texts: Mapping[str, Mapping[str, str]]
) -> Iterator[Action]:
    """The writes that put a page, given by its fields in the pages index, into variants."""
    shared = {
        "url": page.get("url"),
        "title": page.get("title"),
        "category": page.get("correction") or page.get("category"),
        "stamp": _stamp(page, corpus.weights),
    }
    for variant, fields in texts.items():
        yield Action("index", variant_index(corpus, variant), key, {**shared, **fields})


def rewrite(corpus: Corpus, pages: Iterable[StoredPage], variants: Sequence[str]) -> None:
    """Write stored pages into variants."""
    ensure_variants(corpus, variants)

    def actions(page: StoredPage) -> Iterator[Action]:
        text = None
        with suppress(ClassificoogleError):  # An unreadable page has a document with no terms.
            text = read_page(page.html, page.text, corpus.weights)
        fields = {
            "url": page.url,
            "title": page.title,
            "category": page.label,
            "digest": page.digest,
        }
        return variant_actions(corpus, page.key, fields, variant_texts(text, variants))

    write_all(corpus.engine, (action for page in pages for action in actions(page)))


def repair(corpus: Corpus, variant: str, progress: Progress = silent) -> None:
    """Create the variant if it is missing, and rewrite each page that it lacks or has outdated."""
    engine, index, weights = corpus.engine, variant_index(corpus, variant), corpus.weights
    ensure_variants(corpus, [variant])
    engine.refresh(f"{corpus.index},{index}")
    stamps = {key: page.get("stamp") for key, page in engine.scan_values(index, ["stamp"])}
    fields = ("digest", "url", "category", "correction")
    stale = [
        key
        for key, page in engine.scan_values(corpus.index, fields)
        if stamps.get(key) != _stamp(page, weights)
    ]

    def pages() -> Iterator[StoredPage]:
        for done, page in enumerate(corpus.pages(stale)):
            progress(f"Building index {variant}", done, len(stale))
            yield page

    if stale:
        rewrite(corpus, pages(), [variant])
        engine.refresh(index)


def term_vectors(
    corpus: Corpus, variant: str, labelled: Sequence[Labelled], progress: Progress = silent
) -> Iterator[TermVector]:
    """The term vectors that the engine holds for these pages, in their order.

    They come without statistics: the engine's are per shard, and count replaced and test pages.
    """
    repair(corpus, variant, progress)
    index, done = variant_index(corpus, variant), 0
    for batch in batched(labelled, 200):
        progress(f"Reading term vectors of index {variant}", done, len(labelled))
        reply = corpus.engine.client.mtermvectors(
            index=index,
            ids=[page.key for page in batch],
            field_statistics=False,
            offsets=False,
            payloads=False,
            positions=False,
        )
        # The reply is not in the order of the request.
        documents = {document["_id"]: document for document in all_answered(reply["docs"])}
        for page in batch:
            document = documents[page.key]
            if not document["found"]:
                raise unavailable(f"{index} has lost the page {page.id!r}.")
            fields = {
                field: {term: about["term_freq"] for term, about in vector["terms"].items()}
                for field, vector in document.get("term_vectors", {}).items()
            }
            yield TermVector(page.key, page.label, page.site, fields)
        done += len(batch)


def _stamp(page: Json, weights: Mapping[str, int]) -> str:
    """A hash of all that a variant's document depends on."""
    label = page.get("correction") or page.get("category")
    facts = (page["digest"], page.get("url"), label, sorted(weights.items()))
    return hashlib.blake2b(ascii(facts).encode(), digest_size=8).hexdigest()
