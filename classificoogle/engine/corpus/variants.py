"""The paper's six indices. Each is made from the pages index, and checked against it before use."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import VARIANTS
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus, variant_kind
from classificoogle.engine.models import ModelStore
from classificoogle.features.terms.variants import variant_fields, weighted_words
from classificoogle.reading.document import Document
from classificoogle.reading.reader import read_page


def variant_index(corpus: Corpus, variant: str) -> str:
    return corpus.engine.index_name(variant_kind(variant), corpus.name)


def ensure_variants(corpus: Corpus, variants: Iterable[str]) -> None:
    for variant in variants:
        corpus.ensure_index(variant_kind(variant))


def keep_variants(corpus: Corpus, variants: Sequence[str]) -> None:
    """Make these the variants that the corpus keeps, and delete the others."""
    corpus.configure(variants=[variant for variant in VARIANTS if variant in variants])
    for variant in set(VARIANTS).difference(variants):
        index = variant_index(corpus, variant)
        corpus.engine.client.indices.delete(index=index, ignore_unavailable=True)


def variant_texts(
    text: Document | None, weights: Mapping[str, int], variants: Sequence[str]
) -> dict[str, dict[str, str]]:
    """By variant, the fields that the engine analyses."""
    words = weighted_words(text, weights) if text and variants else []
    return {variant: variant_fields(words, variant) if text else {} for variant in variants}


def variant_actions(
    corpus: Corpus, page: Page, texts: Mapping[str, Mapping[str, str]]
) -> Iterator[Action]:
    """The writes that put a page into variants."""
    stamp = _stamp(page, corpus.weights)
    shared = {"url": page.url, "title": page.title, "category": page.labels.label, "stamp": stamp}
    for variant, fields in texts.items():
        index = variant_index(corpus, variant)
        yield Action("index", index, page.key, {**shared, **fields}, by_alias=True)


def rewrite(corpus: Corpus, pages: Iterable[Page], variants: Sequence[str]) -> None:
    """Write stored pages into variants."""
    ensure_variants(corpus, variants)

    def actions(page: Page) -> Iterator[Action]:
        text = None
        with suppress(ClassificoogleError):  # An unreadable page has a document with no terms.
            text = read_page(page.html, page.text)
        return variant_actions(corpus, page, variant_texts(text, corpus.weights, variants))

    write_all(corpus.engine, (action for page in pages for action in actions(page)))


def repair(corpus: Corpus, variant: str, progress: Progress = silent) -> None:
    """Create the variant if it is missing, and rewrite each page that it lacks or has outdated."""
    engine, index, weights = corpus.engine, variant_index(corpus, variant), corpus.weights
    ensure_variants(corpus, [variant])
    engine.refresh(index)
    stamps = {key: page.get("stamp") for key, page in engine.scan_values(index, ["stamp"])}
    pages = corpus.metadata(("digest", "url"))
    stale = [page.key for page in pages if stamps.get(page.key) != _stamp(page, weights)]
    pages = counting(corpus.pages(stale), progress, f"Building index {variant}", len(stale))
    if stale:
        rewrite(corpus, pages, [variant])
        engine.refresh(index)


def _stamp(page: Page, weights: Mapping[str, int]) -> str:
    """A hash of all that a variant's document depends on."""
    facts = (page.digest, page.url, page.labels.label, sorted(weights.items()))
    return hashlib.blake2b(ascii(facts).encode(), digest_size=8).hexdigest()


def create_corpus(engine: Engine, name: str, variants: Sequence[str] | None) -> Corpus:
    """The corpus to load into, which is created if it is new."""
    corpus, models = Corpus.create(engine, name), ModelStore(engine)
    # A model that was made from category names alone has waited for these pages.
    is_unused = not (corpus.model or corpus.has_pages)
    if is_unused and name in models.active() and not models.info(name).page_count:
        corpus.configure(model=name)
    if variants is not None:
        keep_variants(corpus, variants)
    return corpus
