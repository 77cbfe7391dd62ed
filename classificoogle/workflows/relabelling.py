"""Renaming, moving and merging the categories of a corpus."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import NONE_OF_THESE, some_of
from classificoogle.domain.levels import is_within, with_ancestors
from classificoogle.domain.relabelling import (
    Relabelling,
    is_already_relabelled,
    made_since,
    present_name,
)
from classificoogle.domain.spellings import Spellings
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.label_kind import require_categories
from classificoogle.engine.corpus.predictions import update_disagreements
from classificoogle.engine.corpus.relabelling import count_labelled, relabel_pages
from classificoogle.engine.corpus.set_aside import mark_duplicates
from classificoogle.engine.corpus.store import Corpus, CorpusSummary, list_corpora
from classificoogle.engine.corpus.variants import repair
from classificoogle.engine.models import ModelStore
from classificoogle.jobs.control import delete_job, start_job, wait
from classificoogle.jobs.record import Job, plain
from classificoogle.jobs.running import JobContext, run_job
from classificoogle.methods.contract import Recipe
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime import clock

# A corpus of up to so many pages is relabelled in about the time that it takes to start a process.
_MOST_PAGES_AT_ONCE = 1000
_SECONDS_TO_WAIT = 10


class Relabelled(NamedTuple):
    pages: int
    # Whether a category that it led to had been there before.
    merged: bool
    corpus: CorpusSummary
    # The new name, as the corpus spells it.
    category: str


def relabel(context: Context, name: str, old: str, new: str) -> Relabelled:
    """Give the category `old`, and all below it, the name `new`, in later loads too."""
    work = partial(apply_relabelling, old=old, new=new)
    return run_job(context, _job(context.corpus(name)), work, keep=False)


def relabel_or_start(context: Context, name: str, old: str, new: str) -> Json | Job:
    """Like `relabel` if that is soon done. Otherwise the job that goes on with it."""
    corpus = context.corpus(name)
    if corpus.summary().pages <= _MOST_PAGES_AT_ONCE:
        return dict(plain(relabel(context, name, old, new)))
    job = wait(context, start_job(context, _job(corpus, old=old, new=new)), _SECONDS_TO_WAIT)
    if job.state == "running":
        return job
    delete_job(context, job.id)  # Nobody has been told of it.
    if job.error:
        raise ClassificoogleError(**job.error)
    return job.result or {}


def _job(corpus: Corpus, **arguments: str) -> Job:
    """One at a time: a name that one has freed, the next may give to other pages."""
    require_categories(corpus, "Relabelling")
    return Job("relabel", corpus.name, arguments, lock=f"relabel:{corpus.name}")


def apply_relabelling(context: JobContext, old: str, new: str) -> Relabelled:
    old, new = check_category(old), check_category(new)
    corpus = context.corpus(context.job.corpus)
    context.progress("Relabelling pages")
    pages = _finish_last(corpus)
    earlier, before = corpus.relabellings, corpus.summary().categories
    relabelling = _as_meant(corpus, list(before), old, new)
    moved = {check_category(relabelling.apply(each)): each for each in before}
    merged = len(moved) < len(before)
    if not (earlier and earlier[-1][:2] == relabelling[:2]):
        _check_known(corpus, relabelling.old, list(before))
        # A resumed run finds some pages done, and both names, which would look like a merge.
        context.checkpoint(pages=count_labelled(corpus, relabelling.old), merged=merged)
        context.commit()
        corpus.set_relabellings([*earlier, relabelling])
        pages = relabel_pages(corpus, relabelling)
    elif at_start := context.job.checkpoint:
        pages, merged = at_start["pages"], at_start["merged"]
    follow_labels(context, corpus)
    return Relabelled(pages, merged, corpus.summary(), relabelling.new)


def _as_meant(corpus: Corpus, labels: list[str], old: str, new: str) -> Relabelling:
    """`new` takes the spelling of any category but `old` itself, whose spelling it may change."""
    learned, earlier = _learned(corpus), corpus.relabellings
    old = Spellings([*labels, *learned, *(last.old for last in earlier[-1:])])(old)
    in_use = with_ancestors(labels)
    known = with_ancestors([*labels, *(present_name(name, earlier, in_use) for name in learned)])
    new = Spellings(name for name in known if not is_within(name, old))(new)
    if old == new:
        raise ClassificoogleError("bad_request", "The new name is the same as the old.")
    return Relabelling(old, new, clock.now())


def _finish_last(corpus: Corpus) -> int:
    """It may have been interrupted. Returns how many labels that had left."""
    return sum(relabel_pages(corpus, last) for last in corpus.relabellings[-1:])


def follow_labels(context: Context, corpus: Corpus) -> None:
    """Bring all that depends on the pages' labels in line with them."""
    mark_duplicates(corpus)
    update_disagreements(corpus)
    for variant in corpus.variants:
        repair(corpus, variant, context.progress)


def present_names(corpus: Corpus) -> Callable[[str], str]:
    """The category that a name means, whatever its case and spacing.

    A model that has not been retrained, or a page left open, still offers names from before a
    relabelling.
    """
    relabellings, labels = corpus.relabellings, list(corpus.summary().categories)
    learned, in_use = _learned(corpus), set(with_ancestors(labels))

    def present(name: str) -> str:
        return present_name(name, relabellings, in_use)

    then = Spellings([*labels, *learned, *(name for each in relabellings for name in each[:2])])
    now = Spellings([*labels, *map(present, learned)])
    return lambda name: now(present(then(name)))


def present_recipe(corpus: Corpus, recipe: Recipe, relabellings: Sequence[Relabelling]) -> Recipe:
    """With the names that the categories have after these relabellings."""
    labels = corpus.summary().categories
    recipe = recipe.renamed(Spellings([*labels, *(each.old for each in relabellings)]))
    if not is_already_relabelled(recipe.descriptions or recipe.ids, relabellings):
        for each in relabellings:
            recipe = recipe.renamed(each.apply)
    return recipe.renamed(Spellings(labels))


def relabelled_recipe(
    context: Context, recipe: Recipe, corpus: str | None, since: str | None = None
) -> Recipe:
    """The recipe with the names that its categories have been given since then."""
    has_names = recipe.descriptions or recipe.ids
    if not (has_names and corpus and corpus in list_corpora(context.engine)):
        return recipe
    opened = context.corpus(corpus)
    return present_recipe(opened, recipe, made_since(since, opened.relabellings))


def list_relabellings(context: Context, name: str) -> list[Relabelling]:
    return context.corpus(name).relabellings


def forget_relabellings(context: Context, name: str) -> int:
    """Later loads take categories as their source names them. Stored pages stay as they are."""

    def forget(running: Context) -> int:
        corpus = running.corpus(name)
        if count := len(corpus.relabellings):
            _finish_last(corpus)
            corpus.set_relabellings([])
        return count

    return run_job(context, _job(context.corpus(name)), forget, keep=False)


def _learned(corpus: Corpus) -> list[str]:
    """The categories of its model. One that was learned from its name alone has no page."""
    store = ModelStore(corpus.engine)
    is_stored = corpus.model is not None and corpus.model in store.active()
    return store.info(corpus.model or "").categories if is_stored else []


def _check_known(corpus: Corpus, category: str, labels: list[str]) -> None:
    # No page is stored with this name: each training gives it anew.
    if category == NONE_OF_THESE and corpus.summary().none_of_these:
        raise ClassificoogleError(
            "bad_request",
            f"{category!r} is the teacher's answer that no category fits, and keeps its name. To "
            "give those pages a category, add it to the teacher's list and run `label` again.",
        )
    if category not in with_ancestors([*labels, *_learned(corpus)]):
        raise ClassificoogleError(
            "category_not_found",
            f"The corpus {corpus.name} has no category {category!r}, only "
            f"{some_of(labels, 30) or 'unlabelled pages'}.",
        )
