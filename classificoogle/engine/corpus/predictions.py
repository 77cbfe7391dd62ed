"""Classifying a corpus's own pages ahead of time, for search and review."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from classificoogle.domain.labels import STORED_LABELS, Label, Labels, disagrees
from classificoogle.domain.page import UNREADABLE, Page, content_size
from classificoogle.domain.progress import Progress, silent
from classificoogle.domain.relabelling import Relabelling, made_since, relabelled_answer, renamed
from classificoogle.domain.result import Result
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.queries import ASKED, LABELLED
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.engine.models import ModelStore
from classificoogle.methods.contract import Guess
from classificoogle.methods.model import Model, Options
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import map_batches

_CONFIDENCE = "predicted.confidence"


def predict_pages(
    corpus: Corpus,
    model: Model,
    progress: Progress = silent,
    held_out: Mapping[str, Guess] | None = None,
) -> None:
    """Store the model's answer on each page that lacks it, and training's `held_out` answers."""
    done = [{"term": {"predicted.model": str(model.info.reference)}}]
    query = {"bool": {"must_not": [*done, {"terms": {"set_aside": UNREADABLE}}]}}
    corpus.engine.refresh(corpus.index)
    total = corpus.count(query)
    answers = map_batches(
        partial(_predict, model.with_cache()),
        corpus.scan(query),
        workers=max(1, core_count() // 2),  # The engine, which rewrites each page, is as busy.
        size=content_size,
    )

    later = made_since(model.info.created, corpus.relabellings)

    def changes() -> Iterator[tuple[str, Json]]:
        for count, (key, label, predicted) in enumerate(answers):
            progress("Classifying the corpus's pages", count, total)
            # An update merges objects, so an earlier model's score would stay.
            answer = predicted and {"score": None} | relabelled_answer(predicted, later)
            fields = {"predicted": answer}
            if held_out is not None:
                fields["held_out"] = _held_out(held_out.get(key), label, later)
            yield key, fields

    update_pages(corpus, changes())


def store_held_out(corpus: Corpus, held_out: Mapping[str, Guess], created: str | None) -> None:
    """For a training whose model does not classify the pages."""
    pages = list(corpus.metadata((), {"bool": {"should": [LABELLED, ASKED]}}))
    later = made_since(created, corpus.relabellings)
    update_pages(
        corpus,
        ((p.key, {"held_out": _held_out(held_out.get(p.key), p.label, later)}) for p in pages),
    )


def _held_out(guess: Guess | None, label: Label, later: list[Relabelling]) -> Json | None:
    if guess is None or not guess.category:
        return None
    category = renamed(guess.category, later)
    differs = disagrees(category, label)
    return {"category": category, "confidence": guess.confidence, "disagrees": differs}


def update_predictions(corpus: Corpus, progress: Progress = silent) -> None:
    """Bring the pages up to date with the active version of the corpus's model, if it has one."""
    store = ModelStore(corpus.engine)
    if corpus.model and corpus.model in store.active():
        predict_pages(corpus, store.load(corpus.model), progress)


def count_outdated(corpus: Corpus, reference: str) -> int:
    """The pages that hold an answer of another version than this one."""
    answered = {"exists": {"field": "predicted.model"}}
    passed_over = [{"term": {"predicted.model": reference}}, {"terms": {"set_aside": UNREADABLE}}]
    return corpus.count({"bool": {"filter": answered, "must_not": passed_over}})


def update_disagreements(corpus: Corpus) -> None:
    """Hold training's held-out answers against the labels again, which a load may have changed."""
    fields = (*STORED_LABELS, "held_out.category", "held_out.disagrees")
    query = {"exists": {"field": "held_out.category"}}

    def changes() -> Iterator[tuple[str, Json]]:
        for key, page in corpus.engine.scan_values(corpus.index, fields, query):
            differs = disagrees(page["held_out.category"], Labels.of(page).label)
            if differs != page["held_out.disagrees"]:
                yield key, {"held_out": {"disagrees": differs}}

    corpus.engine.refresh(corpus.index)
    update_pages(corpus, changes())


def confidences(corpus: Corpus, keys: Sequence[str]) -> dict[str, float]:
    """Of those of these pages that a model has classified."""
    found = corpus.engine.scan_values(corpus.index, [_CONFIDENCE], {"ids": {"values": list(keys)}})
    return {key: values[_CONFIDENCE] for key, values in found if values}


def _predict(model: Model, pages: list[Page]) -> list[tuple[str, Label, Json | None]]:
    results = model.classify_pages(pages, Options(top=1))
    return [
        (page.key, page.label, result.summary() if isinstance(result, Result) else None)
        for page, result in zip(pages, results, strict=True)
    ]
