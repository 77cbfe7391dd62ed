"""What several commands say when they are done."""

from typing import TYPE_CHECKING, Any

import click

from classificoogle.cli.console import counted, say
from classificoogle.domain.labels import naming_notes
from classificoogle.domain.page import Skips, by_reason
from classificoogle.domain.scores import score_text

if TYPE_CHECKING:
    from classificoogle.engine.corpus.store import CorpusSummary
    from classificoogle.methods.info import ModelInfo
    from classificoogle.teaching.interview import Preview

_RECALLS_SHOWN = 12


def reasons(skipped: Skips) -> str:
    """As in "3 skipped (2 no_text, 1 repeated)"."""
    which = f" ({by_reason(skipped.counts)})" if skipped.counts else ""
    return f"{skipped.counts.total():,} skipped{which}"


def say_source_summary(lines: list[str]) -> None:
    for line in lines:
        say(line)


def say_examples(skipped: Skips, advice: str = "") -> None:
    for skip in skipped.examples:
        say(f"  {skip.origin}: {skip.code}: {skip.message}")
    if unlisted := skipped.counts.total() - len(skipped.examples):
        say(f"  ... and {unlisted:,} more{advice}")


def say_model(info: "ModelInfo") -> None:
    pages = counted(info.page_count, "page")
    if unlabelled := info.settings.get("unlabelled_pages"):
        pages = f"{info.page_count:,} labelled and {counted(unlabelled, 'unlabelled page')}"
    if info.score_range:
        least, most = map(score_text, info.score_range)
        say(f"Trained {info.method} on {pages} with scores from {least} to {most}.")
    elif not (info.page_count or unlabelled):
        say(f"Trained {info.method} on the names of {len(info.categories):,} categories.")
    else:
        say(f"Trained {info.method} on {pages} in {len(info.categories):,} categories.")
    if info.evaluation and info.gives_scores:
        _say_score_evaluation(info.evaluation)
    elif info.evaluation:
        _say_evaluation(info.evaluation, info.multi_label)
    if info.teacher:
        from classificoogle.evaluation.agreement import teacher_lines

        say("\n".join(teacher_lines(info.teacher)))
    for note in info.notes:
        say(f"Note: {note}")
    for warning in info.warnings:
        say(f"Warning: {warning}")


def _say_score_evaluation(found: dict[str, Any]) -> None:
    say(
        f"Rank correlation on held-out folds of those pages: {found['spearman']:.3f} "
        "(95% interval {:.2f} to {:.2f}).".format(*found["interval"])
    )
    error, baseline = score_text(found["mean_error"], 3), score_text(found["baseline_error"], 3)
    say(f"Mean error: {error}, against {baseline} for always giving the median.")


def _say_evaluation(found: dict[str, Any], multi_label: bool) -> None:
    if multi_label:
        say(
            f"On held-out folds of those pages: micro-F1 {found['micro_f1']:.3f}, macro-F1 "
            f"{found['macro_f1']:.3f}. The best guess is right for {found['accuracy']:.3f}."
        )
    else:
        say(
            f"Accuracy on held-out folds of those pages: {found['accuracy']:.3f} "
            "(95% interval {:.2f} to {:.2f}).".format(*found["interval"])
        )
    for level, folded in enumerate(found["levels"], 1):
        measure, key = ("Micro-F1", "micro_f1") if multi_label else ("Accuracy", "accuracy")
        say(f"{measure} on level {level}: {folded[key]:.3f}.")
    _say_recalls(found["categories"])


def _say_recalls(categories: dict[str, Any]) -> None:
    lowest = sorted(categories.items(), key=lambda each: each[1]["accuracy"])[:_RECALLS_SHOWN]
    listed = (f"{name} {each['accuracy']:.2f} (of {each['pages']:,})" for name, each in lowest)
    end = ", ..." if len(categories) > len(lowest) else "."
    say(f"Recall by category, lowest first: {', '.join(listed)}{end}")


def say_preview(preview: "Preview") -> None:
    click.echo(preview.prompt)
    say(
        f"Nothing was sent. It would ask about {counted(preview.pages, 'page')} like this one, in "
        f"about {preview.input_tokens:,} input tokens."
    )


def say_conflicts(conflicts: Skips) -> None:
    if conflicts.counts:
        say(f"The same text has different labels on {counted(conflicts.counts.total(), 'page')}:")
        say_examples(conflicts)


def say_relabelled(count: int, corpus: str) -> None:
    if count:
        say(
            f"{counted(count, 'record')} got another category, as listed by "
            f"`classificoogle relabel {corpus}`."
        )


def say_corpus(summary: "CorpusSummary") -> None:
    unlabelled = f" ({summary.unlabelled:,} unlabelled)" if summary.unlabelled else ""
    start = f"The corpus {summary.name} has {counted(summary.pages, 'page')}{unlabelled}"
    if scores := summary.scores:
        least, most = score_text(scores["least"]), score_text(scores["most"])
        mean = score_text(scores["mean"], 3)
        say(f"{start} and scores from {least} to {most}, with a mean of {mean}.")
    else:
        say(
            f"{start} and {counted(len(summary.categories), 'category', 'categories')}."
            + (" Some pages have several." if summary.multi_label else "")
        )
        _advise_on_categories(summary)
    for model, pages in summary.model_labelled.items():
        say(f"Model-labelled by {model}: {counted(pages, 'page')}.")
    if summary.set_aside:
        say(
            f"Set aside from training: {by_reason(summary.set_aside)}. "
            f"`classificoogle aside {summary.name}` lists them."
        )


def _advise_on_categories(summary: "CorpusSummary") -> None:
    for note in naming_notes(summary.categories):
        say(f"Note: {note}")
    if summary.pages and len(summary.categories) < (1 if summary.unlabelled else 2):
        only = "".join(f", not only {name!r}" for name in summary.categories)
        say(
            f"Training needs two categories{only}. In a folder, each subfolder is one; in a file, "
            "the `category` field names it. "
            f"`classificoogle discover {summary.name}` suggests some, and `train --categories` "
            "learns from their names."
        )
