"""Corrections: storing the category that a person gives a page, and undoing that."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import (
    DOUBTFUL,
    Label,
    Labels,
    disagrees,
    label_text,
    stored_label,
)
from classificoogle.domain.page import DUPLICATES, Page
from classificoogle.domain.relabelling import made_since, relabelled
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.documents import (
    PAGE_FIELDS,
    content_fields,
    record_fields,
    stored_page,
)
from classificoogle.engine.corpus.holds import new_hold
from classificoogle.engine.corpus.relabelling import apply_late_relabellings
from classificoogle.engine.corpus.reloads import find_stored
from classificoogle.engine.corpus.review import infer_chosen_as
from classificoogle.engine.corpus.set_aside import mark_duplicates
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import rewrite
from classificoogle.reading.cleaning import (
    FirstRecords,
    check_label,
    clean,
    context_url,
    is_known_by_id_alone,
    with_id,
)
from classificoogle.reading.document import Document
from classificoogle.reading.duplicates.reloads import PageIdentity
from classificoogle.runtime import clock

# What an answer replaces. It ends a hold, and Undo gives the page back to its reviewer.
_ANSWER = ("correction", "corrected_at", "chosen_as", "confirmed", "held", "withdrawn")
_FIELDS = list({*PAGE_FIELDS, *_ANSWER, "earlier_answers", "last_change", "held_out"})
_MOST_EARLIER = 10
_TRIES = 6
_LONG_AGO = "1970-01-01"


class Seen(NamedTuple):
    """The page's revision as a person saw it. Their change is refused if another has come since.

    One of their own, by the `reviewer`'s name, is no obstacle: its reply may have been lost.
    """

    revision: str | None = None
    reviewer: str | None = None


UNSEEN = Seen()


def correct(
    corpus: Corpus,
    id_or_url: str,
    category: Label | None,
    chosen_as: str | None = None,
    seen: Seen = UNSEEN,
) -> Page:
    """Give a stored page a category that wins over its source's. None takes that back."""
    correction = None if category is None else check_label(category)

    def answer(page: Page, stored: Json, is_repeated: bool) -> Json:
        changes = _answered(corpus, page, stored, correction, chosen_as)
        return changes if is_repeated else changes | {"earlier_answers": _with_earlier(stored)}

    return _change(corpus, corpus.page(id_or_url).key, "answer", seen, answer)


def undo(corpus: Corpus, id_or_url: str, seen: Seen) -> Page:
    """Take back the answer that led to this revision, and bring back the one before it."""

    def earlier_answer(page: Page, stored: Json, is_repeated: bool) -> Json:
        hold = {"held": new_hold(seen.reviewer)} if seen.reviewer else {}
        if is_repeated:
            return hold
        if not (earlier := _earlier(stored)):
            raise ClassificoogleError("bad_request", "This page has no answer to undo.")
        answer = earlier.pop()
        replaced_at = answer.pop("replaced_at")
        later = made_since(replaced_at, corpus.relabellings)
        # The one before those may not have reached this page yet, and is safe to apply twice.
        since = corpus.relabellings[-len(later) - 1 :]
        answer["correction"] = relabelled(stored_label(answer["correction"]), since)
        answer["withdrawn"] = _withdrawn(answer, replaced_at)
        label = page.labels._replace(correction=answer["correction"]).label
        guess = (stored.get("held_out") or {}).get("category")
        doubt = {"held_out": {"disagrees": disagrees(guess, label)}} if guess else {}
        return answer | doubt | hold | {"earlier_answers": json.dumps(earlier)}

    return _change(corpus, corpus.page(id_or_url).key, "undo", seen, earlier_answer)


def find_page(corpus: Corpus, record: Page) -> Page:
    """The page that a record with an id or a URL stands for. Raises `page_not_found`."""
    named, url = corpus.page(record.id or record.url or ""), context_url(record.url)
    if url and url == named.url:
        return named
    if record.has_content and (record.id or named.url):
        page_id = _identified(corpus, *clean(record)).id or ""
        return named if page_id == named.id else corpus.page(page_id)
    if url is None:
        return named
    at_url = corpus.page_at(url) if corpus.count({"term": {"url": url}}) else None
    if not record.id or not (named.url or at_url):
        return at_url or named
    raise ClassificoogleError(
        "id_conflict",
        "The id names a page that is not at this url, and two sources may use the same id. Give "
        "only one of them, or the page's html or text too.",
    )


def _identified(corpus: Corpus, page: Page, text: Document | None) -> Page:
    """Under the id that a load would give it."""
    stored = corpus.known([page])
    if page.key in stored and is_known_by_id_alone(page, stored):
        document = content_fields(page, text, corpus.weights)
        if found := find_stored(corpus, {0: PageIdentity.of(page)}, lambda _: document)[0]:
            return with_id(page, found[0].id)
    return FirstRecords().identified(page, stored)


def add_corrected(corpus: Corpus, page: Page, category: Label, seen: Seen = UNSEEN) -> Page:
    """Correct a page that comes with its content, which is stored if the corpus lacks it."""
    is_nameless = not (page.id or page.url)
    labels = page.labels._replace(correction=check_label(category))
    page, text = clean(replace(page, labels=labels, chosen_as="feedback", corrected_at=clock.now()))
    if is_nameless and (copies := corpus.pages_with(page.digest)):
        first = min(copies, key=lambda copy: (not copy.trains, copy.key))
        return correct(corpus, first.id or "", category, seen=seen)
    page = _identified(corpus, page, text)
    document = content_fields(page, text, corpus.weights) | record_fields(page)
    document["earlier_answers"] = _with_earlier({})
    try:
        request = {"id": page.key, "document": document, "op_type": "create", "refresh": True}
        corpus.engine.write_to(corpus.index, corpus.engine.client.index, **request)
    except EngineError as error:
        if error.status != 409:
            raise
        return correct(corpus, page.id or "", category, "feedback", seen)
    return _after_writing(corpus, page)


def _answered(
    corpus: Corpus, page: Page, stored: Json, correction: Label | None, chosen_as: str | None
) -> Json:
    held_out = stored.get("held_out") or {}
    # A second answer for a page does not change how it was chosen.
    is_chosen = correction or page.chosen_as == DOUBTFUL
    chosen_as = (
        (page.chosen_as or chosen_as or infer_chosen_as(corpus, page)) if is_chosen else None
    )
    # A label that a person has kept against a model's doubt is not brought up again.
    is_kept = correction == page.labels.label and bool(
        held_out.get("disagrees") or stored.get("confirmed")
    )
    changes: Json = {
        "correction": correction,
        "corrected_at": correction and clock.now(),
        "chosen_as": chosen_as,
        "confirmed": is_kept,
        "held": None,
    }
    if page.labels.correction and not correction:
        answers = (each for each in (*_earlier(stored), stored) if each["correction"])
        changes["withdrawn"] = _withdrawn(stored, next(answers).get("corrected_at") or _LONG_AGO)
    if held_out:
        given = page.labels._replace(correction=None).label
        changes["held_out"] = {
            "disagrees": not correction and disagrees(held_out["category"], given)
        }
    return changes


def _earlier(stored: Json) -> list[Json]:
    answers: list[Json] = json.loads(stored.get("earlier_answers") or "[]")
    return answers


def _with_earlier(stored: Json) -> str:
    answer = {name: stored.get(name) for name in _ANSWER} | {"replaced_at": clock.now()}
    return json.dumps([*_earlier(stored), answer][-_MOST_EARLIER:])


def _withdrawn(answer: Json, since: str) -> list[Json]:
    """The periods in which a training would have learned an answer that has been taken back."""
    now = clock.now()
    return [*(answer.get("withdrawn") or []), {"gte": min(since, now), "lte": now}]


def _change(
    corpus: Corpus, key: str, kind: str, seen: Seen, changes_of: Callable[[Page, Json, bool], Json]
) -> Page:
    """`changes_of` is also told whether the page is as this same request has left it."""

    def receipt(changed: Page) -> str:
        return f"{kind} {seen.reviewer} {seen.revision} {changed.revision}"

    for tries_left in reversed(range(_TRIES)):
        if (found := corpus.engine.get(corpus.index, key, source_includes=_FIELDS)) is None:
            raise ClassificoogleError("page_not_found", "The page has just been deleted.")
        page = stored_page(key, stored := found["_source"])
        is_repeated = all(seen) and stored.get("last_change") == receipt(page)
        if not is_repeated and seen.revision not in (None, page.revision):
            raise _changed_meanwhile(page)
        changes = changes_of(page, stored, is_repeated)
        page = stored_page(key, stored | changes)
        changes["last_change"] = receipt(page)
        try:
            corpus.update(found, changes, refresh=True)
            break
        except EngineError as error:
            if error.status != 409 or not tries_left:
                raise
    page = _after_writing(corpus, page)
    if page.set_aside in DUPLICATES:
        mark_duplicates(corpus)
    return page


def _changed_meanwhile(page: Page) -> ClassificoogleError:
    now = f"is {label_text(page.label)!r}" if page.label else "has been taken away"
    return ClassificoogleError(
        "label_changed", f"The page’s label has changed meanwhile. It {now} now."
    )


def _after_writing(corpus: Corpus, page: Page) -> Page:
    if apply_late_relabellings(corpus, [(page.key, Labels(correction=page.labels.correction))]):
        (page,) = corpus.pages([page.key])
    # The correction is stored by now and must not be called failed. Training repairs a variant.
    with suppress(EngineError):
        rewrite(corpus, [page], corpus.variants)
    return page
