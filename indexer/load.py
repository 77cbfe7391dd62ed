"""Loading pages into a corpus: the pages index first, then its variants."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import LABEL_FIELDS, Labels
from classificoogle.domain.page import Page, Skip, Skips, content_size
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.domain.relabelling import Relabeller
from classificoogle.engine.connection.bulk import UNCONDITIONAL, Action, BulkWriter, Outcome
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.cleaning import mark_duplicates
from classificoogle.engine.corpus.documents import document_fields
from classificoogle.engine.corpus.predictions import update_disagreements, update_predictions
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import (
    ensure_variants,
    variant_actions,
    variant_index,
    variant_texts,
)
from classificoogle.indexer.sources.account import Account
from classificoogle.reading.cleaning import FirstRecords, Known, clean, spare_id
from classificoogle.reading.document import Document
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import batched, ordered_map


class Stored(NamedTuple):
    """What became of a page. `code` says why it was skipped or, if it is `kept`, set aside."""

    id: str | None
    kept: bool
    code: str | None = None
    message: str = ""


_LOOKED_UP_PAGES, _LOOKED_UP_CHARACTERS = 200, 4_000_000
ID_TAKEN = "Pages that are known by their URL, since another page has their id"
_KEPT_BY_ID = "Pages without a URL that got another text by their id, and keep a correction"
_KEPT_BY_CUT_URL = (
    "Pages that got another text by a URL that release 1.0.0 stored without any #/route, "
    "and keep a correction"
)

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
    surprises: Account = field(default_factory=Account, repr=False)


class _Ready(NamedTuple):
    page: Page  # Its content is in `fields`.
    fields: Json
    variants: dict[str, dict[str, str]]


class Loader:
    """Writes pages to a corpus. Within one loader, the first record of a page wins."""

    def __init__(self, corpus: Corpus, on_skip: Callable[[Skip], object] | None = None) -> None:
        self.summary = LoadSummary()
        self.read = partial(_read, corpus.weights, corpus.variants)
        self._corpus = corpus
        self._on_skip = on_skip
        self._writer = BulkWriter(corpus.engine)
        self._first = FirstRecords()

    async def __aenter__(self) -> Self:
        ensure_variants(self._corpus, self._corpus.variants)
        await self._writer.__aenter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        await self._writer.__aexit__(kind, *details)

    async def add(
        self, page: Page | Skip, on_stored: OnStored | None = None, read: Document | None = None
    ) -> None:
        """Queue a page. `on_stored` is called once every index has acknowledged it."""
        await self._add(self.read(page, read), on_stored)

    async def add_many(self, read: Iterable[_Ready | Skip]) -> None:
        """For what `read` returned, perhaps in another process. An id must not be another's."""
        corpus = self._corpus
        corpus.engine.refresh(corpus.index)
        has_pages = corpus.has_pages
        for batch in batched(read, _LOOKED_UP_PAGES, _LOOKED_UP_CHARACTERS, _size):
            pages = (each.page for each in batch if isinstance(each, _Ready))
            stored = corpus.known(pages) if has_pages else {}
            for each in batch:
                await self._add(each if isinstance(each, Skip) else self._identified(each, stored))

    def _identified(self, ready: _Ready, stored: Mapping[str, Known]) -> _Ready:
        page = self._first.identified(ready.page, stored)
        if page.id != ready.page.id and page.url and page.id in (page.url, spare_id(page.url)):
            self.summary.surprises.note(ID_TAKEN, page.origin)
        if (old := stored.get(page.key)) and (doubt := _doubt_of_correction(page, old)):
            self.summary.surprises.note(doubt, page.origin)
        return ready._replace(page=page, fields=ready.fields | {"id": page.id})

    async def _add(self, ready: _Ready | Skip, on_stored: OnStored | None = None) -> None:
        if isinstance(ready, _Ready):
            ready = self._first.refusal(ready.page) or ready
        if isinstance(ready, Skip):
            self._skip(ready, on_stored)
            return
        self._corpus.make_room_for(ready.page.labels)
        # The reply tells the labels that the page now has, which its variants must show.
        body = {"doc": ready.fields, "doc_as_upsert": True, "_source": LABEL_FIELDS}
        action = Action(
            "update", self._corpus.index, ready.page.key, body, UNCONDITIONAL, by_alias=True
        )
        await self._writer.add(action, partial(self._write_variants, ready, on_stored))

    async def flush(self) -> None:
        await self._writer.flush()

    def _write_variants(self, ready: _Ready, on_stored: OnStored | None, outcome: Outcome) -> None:
        page, _, variants = ready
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


def load_pages(
    corpus: Corpus,
    pages: Iterable[Page | Skip],
    progress: Progress = silent,
    on_skip: Callable[[Skip], object] | None = None,
) -> LoadSummary:
    """Load a stream of pages to the end, and then `finish_load`."""

    relabeller = Relabeller(corpus.relabellings)

    async def load() -> LoadSummary:
        async with Loader(corpus, on_skip) as loader:
            workers = max(1, core_count() // 2)  # The engine has as much to do.
            read = ordered_map(loader.read, relabeller(pages), workers=workers, size=content_size)
            await loader.add_many(counting(read, progress, "Loading pages"))
        return loader.summary

    summary = asyncio.run(load())
    summary.relabelled = relabeller.changed
    finish_load(corpus, summary.conflicts, progress)
    return summary


def finish_load(corpus: Corpus, conflicts: Skips, progress: Progress = silent) -> None:
    """Set duplicates aside, classify the new pages, and make all of it searchable."""
    progress("Looking for duplicates")
    for conflict in mark_duplicates(corpus):
        conflicts.add(conflict)
    update_disagreements(corpus)
    update_predictions(corpus, progress)
    for variant in corpus.variants:
        corpus.engine.refresh(variant_index(corpus, variant))


def _doubt_of_correction(page: Page, old: Known) -> str | None:
    """What to say if it gets a correction with no whole URL to show that it is the same page."""
    if not old.is_corrected or page.labels.correction or old.digest == page.digest:
        return None
    if None in (old.url, page.url):
        return _KEPT_BY_ID
    return _KEPT_BY_CUT_URL if old.may_lack_route else None


def _size(ready: _Ready | Skip) -> int:
    if isinstance(ready, Skip):
        return 0
    return sum(len(value) for value in ready.fields.values() if isinstance(value, str))


def _read(
    weights: Mapping[str, int],
    variants: Sequence[str],
    page: Page | Skip,
    read: Document | None = None,
) -> _Ready | Skip:
    if isinstance(page, Skip):
        return page
    try:
        page, text = clean(page, read)
    except ClassificoogleError as error:
        return Skip(page.origin, error.code, error.message, page.id)
    outline = replace(page, html=None, text=None)
    return _Ready(
        outline, document_fields(page, text, weights), variant_texts(text, weights, variants)
    )
