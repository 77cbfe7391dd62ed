"""What several commands say when they are done."""

from typing import TYPE_CHECKING, Any

from classificoogle.cli.console import counted, say
from classificoogle.domain.page import Skips, by_reason

if TYPE_CHECKING:
    from classificoogle.engine.corpus.store import CorpusSummary
    from classificoogle.methods.info import ModelInfo

_RECALLS_SHOWN = 12


def reasons(skipped: Skips) -> str:
    """As in "3 skipped (2 no_text, 1 repeated)"."""
    which = f" ({by_reason(skipped.counts)})" if skipped.counts else ""
    return f"{skipped.counts.total():,} skipped{which}"


def say_examples(skipped: Skips, advice: str = "") -> None:
    for skip in skipped.examples:
        say(f"  {skip.origin}: {skip.code}: {skip.message}")
    if unlisted := skipped.counts.total() - len(skipped.examples):
        say(f"  ... and {unlisted:,} more{advice}")


def say_model(info: "ModelInfo") -> None:
    pages = counted(sum(info.pages.values()), "page")
    say(f"Trained {info.method} on {pages} in {len(info.categories):,} categories.")
    if info.evaluation:
        say(f"Accuracy on held-out folds of those pages: {info.evaluation['accuracy']:.3f}.")
        say_recalls(info.evaluation["categories"])
    for note in info.notes:
        say(f"Note: {note}")
    for warning in info.warnings:
        say(f"Warning: {warning}")


def say_recalls(categories: dict[str, Any]) -> None:
    lowest = sorted(categories.items(), key=lambda each: each[1]["accuracy"])[:_RECALLS_SHOWN]
    listed = (f"{name} {each['accuracy']:.2f} (of {each['pages']:,})" for name, each in lowest)
    end = ", ..." if len(categories) > len(lowest) else "."
    say(f"Recall by category, lowest first: {', '.join(listed)}{end}")


def say_conflicts(conflicts: Skips) -> None:
    if conflicts.counts:
        say(f"The same text has different labels on {counted(conflicts.counts.total(), 'page')}:")
        say_examples(conflicts)


def say_corpus(summary: "CorpusSummary") -> None:
    unlabelled = f" ({summary.unlabelled:,} unlabelled)" if summary.unlabelled else ""
    say(
        f"The corpus {summary.name} has {counted(summary.pages, 'page')}{unlabelled} "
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
            f"`classificoogle aside {summary.name}` lists them."
        )
