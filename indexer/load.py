"""Loading records into a corpus: which page each is of, and what it may change there."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip, Skips, content_size
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.engine.corpus.label_kind import LabelKind
from classificoogle.engine.corpus.predictions import update_disagreements, update_predictions
from classificoogle.engine.corpus.relabelling import relabeller_of
from classificoogle.engine.corpus.reloads import find_stored
from classificoogle.engine.corpus.set_aside import mark_duplicates
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.teacher_answers import drop_outdated_answers
from classificoogle.engine.corpus.variants import variant_index
from classificoogle.indexer.loader import Loader, LoadSummary, Ready
from classificoogle.reading.cleaning import has_own_id, is_known_by_id_alone, with_id
from classificoogle.reading.duplicates.reloads import PageIdentity
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import batched, ordered_map
from classificoogle.runtime.spool import Spool

_LOOKED_UP_PAGES, _LOOKED_UP_CHARACTERS = 200, 4_000_000
ID_TAKEN = "Pages that are known by their URL, since another page has their id"
_ID_CHANGED = "Pages that got an id such as 7~3fa9c1d20b44, since another page has theirs"
_CORRECTED_SINCE = "Pages that have been corrected since this export, and keep the later correction"
_KEPT_BY_ID = "Pages without a URL that got another text by their id, and keep a correction"
_KEPT_BY_CUT_URL = (
    "Pages that got another text by a URL that release 1.0.0 stored without any #/route, "
    "and keep a correction"
)

R = TypeVar("R", bound=Ready | Skip)


def load_pages(
    corpus: Corpus,
    pages: Iterable[Page | Skip],
    progress: Progress = silent,
    on_skip: Callable[[Skip], object] | None = None,
) -> LoadSummary:
    """Load a stream of pages to the end, and then `finish_load`."""

    async def load() -> LoadSummary:
        async with Loader(corpus, on_skip) as loader:
            workers = max(1, core_count() // 2)  # The engine has as much to do.
            read = ordered_map(loader.read, pages, workers=workers, size=content_size)
            with closing(Spool[Ready]()) as waiting:
                await _Load(corpus, loader, waiting, progress).run(read)
        return loader.summary

    summary = asyncio.run(load())
    finish_load(corpus, summary.conflicts, progress)
    return summary


def finish_load(corpus: Corpus, conflicts: Skips, progress: Progress = silent) -> None:
    """Set duplicates aside, classify the new pages, and make all of it searchable."""
    progress("Looking for duplicates")
    drop_outdated_answers(corpus)
    for conflict in mark_duplicates(corpus):
        conflicts.add(conflict)
    update_disagreements(corpus)
    update_predictions(corpus, progress)
    for variant in corpus.variants:
        corpus.engine.refresh(variant_index(corpus, variant))


class _Load:
    """A record waits if only the rest of its source can tell its page, or what its label means."""

    def __init__(
        self, corpus: Corpus, loader: Loader, waiting: Spool[Ready], progress: Progress
    ) -> None:
        corpus.engine.refresh(corpus.index)
        self._corpus, self._loader = corpus, loader
        self._waiting, self._progress = waiting, progress
        self._note = loader.summary.surprises.note
        self._relabeller = relabeller_of(corpus)
        # By name, what stands for each source on its pages.
        self._sources: dict[str, str] = defaultdict(partial(secrets.token_hex, 8))

    async def run(self, read: Iterable[Ready | Skip]) -> None:
        has_pages, kind = self._corpus.has_pages, LabelKind(self._corpus)
        for each, stored in self._with_stored(read, "Loading pages", has_pages):
            if isinstance(each, Skip):
                await self._loader.write(each)
                continue
            kind.check([each.page])
            if has_pages and self._must_wait(each.page, stored):
                self._waiting.append(each)
            else:
                await self._store(each, stored)
        await self._loader.flush()
        # A record waits again if another load has taken its id meanwhile.
        places = range(len(self._waiting))
        while places:
            await self._store_waiting(places)
            await self._loader.flush()
            places = range(places.stop, len(self._waiting))

    def _with_stored(
        self, read: Iterable[R], stage: str, look_up: bool = True
    ) -> Iterator[tuple[R, Mapping[str, PageIdentity]]]:
        counted = counting(read, self._progress, stage)
        for batch in batched(counted, _LOOKED_UP_PAGES, _LOOKED_UP_CHARACTERS, _size):
            pages = (each.page for each in batch if isinstance(each, Ready))
            stored = self._corpus.known(pages) if look_up else {}
            yield from ((each, stored) for each in batch)

    def _must_wait(self, page: Page, stored: Mapping[str, PageIdentity]) -> bool:
        if is_known_by_id_alone(page, stored):
            return True
        old = stored.get(self._loader.first.identified(page, stored).key)
        return self._relabeller.is_in_doubt(page.labels.category, old and old.labels.category)

    async def _store_waiting(self, places: range) -> None:
        matches = self._match(places)

        def matched(place: int) -> Ready:
            ready, old = self._waiting[place], matches.get(place)
            return ready._replace(page=_as_stored(ready.page, old)) if old else ready

        read = self._with_stored(map(matched, places), "Storing pages")
        for place, (each, stored) in zip(places, read, strict=True):
            await self._store(each, stored, is_identified=place in matches)

    def _match(self, places: range) -> dict[int, PageIdentity]:
        """By their places, the stored pages of the waiting records that no URL identifies."""
        records, labels = {}, {}
        read = self._with_stored((self._waiting[place] for place in places), "Matching pages")
        for place, ((page, *_), stored) in zip(places, read, strict=True):
            if is_known_by_id_alone(page, stored):
                records[place] = PageIdentity.of(page)._replace(source=self._source_of(page))
                labels[place] = page.source_name, page.labels.category
        found, earlier = find_stored(self._corpus, records, lambda at: self._waiting[at].fields)
        self._sources.update({name: earlier.get(it, it) for name, it in self._sources.items()})
        for place, given in labels.items():
            self._relabeller.note(*given, found[place].labels.category if place in found else None)
        return found

    def _source_of(self, page: Page) -> str:
        return page.source or self._sources[page.source_name]

    async def _store(
        self, given: Ready, stored: Mapping[str, PageIdentity], is_identified: bool = False
    ) -> None:
        first, summary = self._loader.first, self._loader.summary
        page = given.page if is_identified else first.identified(given.page, stored)
        old = stored.get(page.key)
        is_new = not old and page.key not in first
        if is_new and page.id != given.page.id:
            self._note(ID_TAKEN if page.url else _ID_CHANGED, page.origin)
        if page.source and page.id != given.page.id:
            page = replace(page, source_id=given.page.id_in_source)
        page = self._relabelled(page, old.labels if old else Labels())
        is_renamed = page.labels != given.page.labels
        summary.relabelled += is_renamed
        if has_own_id(page) and not page.source:
            page = replace(page, source=old.source if old and old.source else self._source_of(page))
        if old:
            page = self._sparing(page, old, given.has_site)

        def on_taken() -> None:
            summary.relabelled -= is_renamed
            self._waiting.append(given)

        may_be_taken = is_new and page.id == given.page.id and has_own_id(page)
        await self._loader.write(
            given._replace(page=page), None, on_taken if may_be_taken else None
        )

    def _relabelled(self, page: Page, stored: Labels) -> Page:
        source, given = page.source_name, page.labels
        self._relabeller.note(source, given.category, stored.category)
        name = partial(self._relabeller.label, source, relabelled_at=page.relabelled_at)
        labels = given._replace(
            category=name(given.category, stored.category),
            correction=name(given.correction, stored.correction),
        )
        if answer := given.teacher:
            category = name(answer.category, stored.teacher_category)
            labels = labels._replace(teacher=answer._replace(category=category))
        return replace(page, labels=labels)

    def _sparing(self, page: Page, old: PageIdentity, has_site: bool) -> Page:
        """The page without what would overwrite more exact or later knowledge."""
        if doubt := _doubt_of_correction(page, old):
            self._note(doubt, page.origin)
        labels = page.labels
        if not has_site and old.labels.site and page.url in (None, old.url):
            labels = labels._replace(site=None)
        if labels.correction and old.corrected_at > page.corrected_at:
            if labels.correction != old.labels.correction:
                self._note(_CORRECTED_SINCE, page.origin)
            labels = labels._replace(correction=None)
        if not labels.correction:
            page = replace(page, corrected_at="", chosen_as=None)
        return replace(page, url=page.url or old.url, labels=labels)


def _doubt_of_correction(page: Page, old: PageIdentity) -> str | None:
    """What to say if it gets a correction with no whole URL to show that it is the same page."""
    if not old.labels.correction or page.labels.correction or old.digest == page.digest:
        return None
    if None in (old.url, page.url):
        return _KEPT_BY_ID
    return _KEPT_BY_CUT_URL if old.may_lack_route else None


def _as_stored(page: Page, old: PageIdentity) -> Page:
    name = page.source_id or page.id
    if name == old.id:
        name = old.source_id if old.id.startswith(f"{old.source_id}~") else None
    return with_id(replace(page, source_id=name), old.id)


def _size(ready: Ready | Skip) -> int:
    if isinstance(ready, Skip):
        return 0
    return sum(len(value) for value in ready.fields.values() if isinstance(value, str))
