"""Writing pages to a corpus: the pages index first, then its variants."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import STORED_LABELS, Labels
from classificoogle.domain.page import Page, Skip, Skips
from classificoogle.engine.connection.bulk import UNCONDITIONAL, Action, BulkWriter, Outcome
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.documents import content_fields, record_fields
from classificoogle.engine.corpus.relabelling import apply_late_relabellings
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import ensure_variants, variant_actions, variant_texts
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.reading.cleaning import FirstRecords, clean
from classificoogle.reading.document import Document


class Stored(NamedTuple):
    """What became of a page. `code` says why it was skipped or, if it is `kept`, set aside."""

    id: str | None
    kept: bool
    code: str | None = None
    message: str = ""


OnStored = Callable[[Stored], None]


@dataclass(slots=True)
class LoadSummary:
    added: int = 0
    updated: int = 0
    # Records whose category the corpus has given another name.
    relabelled: int = 0
    skipped: Skips = field(default_factory=Skips)
    # In the whole corpus: pages set aside for one with the same text and another label.
    conflicts: Skips = field(default_factory=Skips)
    # Pages that were stored, but not in the way that their record would suggest.
    # A report has its lines, and a job stores only what is shown.
    surprises: SourceSummary = field(default_factory=SourceSummary, repr=False)


class Ready(NamedTuple):
    page: Page  # Its content is in `fields`.
    fields: Json
    variants: dict[str, dict[str, str]]
    # Whether its record gave the site.
    has_site: bool


class Loader:
    """Within one loader, the first record of a page wins."""

    def __init__(self, corpus: Corpus, on_skip: Callable[[Skip], object] | None = None) -> None:
        self.summary = LoadSummary()
        self.read = partial(_read, corpus.weights, corpus.variants)
        self.first = FirstRecords()
        self._corpus = corpus
        self._on_skip = on_skip
        self._writer = BulkWriter(corpus.engine)

    async def __aenter__(self) -> Self:
        ensure_variants(self._corpus, self._corpus.variants)
        await self._writer.__aenter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        await self._writer.__aexit__(kind, *details)
        if kind is None:
            await asyncio.to_thread(apply_late_relabellings, self._corpus, self.first.labels())

    async def add(
        self, page: Page | Skip, on_stored: OnStored | None = None, read: Document | None = None
    ) -> None:
        """Queue a page. `on_stored` is called once every index has acknowledged it."""
        await self.write(self.read(page, read), on_stored)

    async def write(
        self,
        ready: Ready | Skip,
        on_stored: OnStored | None = None,
        on_taken: Callable[[], None] | None = None,
    ) -> None:
        """For what `read` returned. With `on_taken`, that is called if the page's id is in use."""
        if isinstance(ready, Ready):
            ready = self.first.refusal(ready.page) or ready
        if isinstance(ready, Skip):
            self._skip(ready, on_stored)
            return
        page, index = ready.page, self._corpus.index
        document = ready.fields | record_fields(page)
        if on_taken:
            action = Action("create", index, page.key, document, by_alias=True)
        else:
            # The reply tells the labels that the page now has, which its variants must show.
            body = {"doc": document, "doc_as_upsert": True, "_source": STORED_LABELS}
            action = Action("update", index, page.key, body, UNCONDITIONAL, by_alias=True)

        def on_done(outcome: Outcome) -> None:
            if on_taken and outcome.error and outcome.error.status == 409:
                self.first.forget(page.key)
                on_taken()
            else:
                self._write_variants(ready, on_stored, outcome)

        await self._writer.add(action, on_done)

    async def flush(self) -> None:
        await self._writer.flush()

    def _write_variants(self, ready: Ready, on_stored: OnStored | None, outcome: Outcome) -> None:
        page, variants = ready.page, ready.variants
        if error := outcome.error:
            self._skip(Skip(page.origin, error.code, error.message, page.id), on_stored)
            return
        if outcome.item["result"] == "created":
            self.summary.added += 1
        else:
            self.summary.updated += 1
        stored = Stored(page.id, True, page.set_aside)
        left = len(variants)

        def count_down(outcome: Outcome) -> None:
            nonlocal left
            if outcome.error:
                raise outcome.error
            left -= 1
            if on_stored and not left:
                on_stored(stored)

        if "get" in outcome.item:
            page = replace(page, labels=Labels.of(outcome.item["get"].get("_source", {})))
        for action in variant_actions(self._corpus, page, variants):
            self._writer.add_nowait(action, count_down)
        if on_stored and not variants:
            on_stored(stored)

    def _skip(self, skip: Skip, on_stored: OnStored | None) -> None:
        self.summary.skipped.add(skip)
        if self._on_skip:
            self._on_skip(skip)
        if on_stored:
            on_stored(Stored(skip.id, False, skip.code, skip.message))


def _read(
    weights: Mapping[str, int],
    variants: Sequence[str],
    page: Page | Skip,
    read: Document | None = None,
) -> Ready | Skip:
    if isinstance(page, Skip):
        return page
    has_site = bool(page.labels.site)
    try:
        page, text = clean(page, read)
    except ClassificoogleError as error:
        return Skip(page.origin, error.code, error.message, page.id)
    outline = replace(page, html=None, text=None)
    fields, texts = content_fields(page, text, weights), variant_texts(text, weights, variants)
    return Ready(outline, fields, texts, has_site)
