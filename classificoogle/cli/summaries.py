"""What `load` and `crawl` say when they are done."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from classificoogle.cli.console import counted, say

if TYPE_CHECKING:
    from classificoogle.engine.corpus.store import Corpus
    from classificoogle.indexer.load import LoadSummary


def by_reason(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())


def say_loaded(summary: "LoadSummary") -> None:
    skipped = summary.skipped
    reasons = f" ({by_reason(skipped)})" if skipped else ""
    say(
        f"{summary.added:,} added, {summary.updated:,} updated, "
        f"{skipped.total():,} skipped{reasons}."
    )
    for skip in summary.examples:
        say(f"  {skip.origin}: {skip.code}: {skip.message}")
    if unlisted := skipped.total() - len(summary.examples):
        say(f"  ... and {unlisted:,} more; `load --skipped FILE` lists them all.")


def say_corpus(corpus: "Corpus") -> None:
    summary = corpus.summary()
    unlabelled = f" ({summary.unlabelled:,} unlabelled)" if summary.unlabelled else ""
    say(
        f"The corpus {corpus.name} has {counted(summary.pages, 'page')}{unlabelled} "
        f"and {counted(len(summary.categories), 'category', 'categories')}."
    )
    if summary.pages and len(summary.categories) < 2:
        only = "".join(f", not only {name!r}" for name in summary.categories)
        say(
            f"Training needs two categories{only}. In a folder, each subfolder is one; in a file, "
            "the `category` field names it."
        )
    if summary.set_aside:
        say(
            f"Set aside from training: {by_reason(summary.set_aside)}. "
            f"`classificoogle aside {corpus.name}` lists them."
        )
