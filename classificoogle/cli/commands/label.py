from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import counted, say, working
from classificoogle.cli.options.methods import CategoriesFile
from classificoogle.cli.options.teacher import dry_run_option, read_rubric, rubric_option
from classificoogle.cli.summaries import say_corpus, say_preview

if TYPE_CHECKING:
    from classificoogle.workflows.teaching.assignment import Assignment


@click.command("label")
@click.argument("corpus")
@click.option(
    "--categories",
    type=CategoriesFile(exists=True, dir_okay=False),
    help="A file of category names, perhaps described or in tiers. Or general, the built-in list.",
)
@rubric_option
@click.option("--multi-label", is_flag=True, help="A page may get several categories.")
@click.option(
    "--pages",
    type=click.IntRange(1),
    default=1000,
    show_default=True,
    metavar="N",
    help="The most pages to ask about in all. Earlier answers of this model to this question "
    "count, so running it again spends nothing.",
)
@dry_run_option
@click.option("--forget", is_flag=True, help="Drop the corpus's model labels, and ask nothing.")
def label_command(
    corpus: str,
    categories: Path | None,
    rubric: Path | None,
    multi_label: bool,
    pages: int,
    dry_run: bool,
    forget: bool,
) -> None:
    """Let a language model label the pages of a corpus that teach most.

    Their URLs and text are sent to CLASSIFICOOGLE_LLM_URL, for the model CLASSIFICOOGLE_LLM_MODEL.
    Its labels never replace a person's. They do replace those of another model or question.
    """
    from classificoogle.indexer.sources.definitions import read_category_list
    from classificoogle.workflows.teaching.assignment import Assignment

    if [bool(categories), bool(rubric), forget].count(True) != 1:
        raise click.UsageError("Give one of --categories, --rubric and --forget.")
    if forget and dry_run:
        raise click.UsageError(
            "--forget has no --dry-run. `classificoogle list` counts the labels."
        )
    if forget:
        _forget(corpus)
        return
    descriptions, ids = read_category_list(categories) if categories else (None, None)
    text = read_rubric(rubric) if rubric else None
    assignment = Assignment(pages, descriptions, text, multi_label, ids or {})
    (_preview if dry_run else _label)(corpus, assignment)


def _preview(corpus: str, assignment: "Assignment") -> None:
    from classificoogle.workflows.teaching.labelling import plan_labelling

    with working() as context:
        preview, replaces = plan_labelling(context, corpus, assignment)
    say_preview(preview)
    if replaces:
        say(f"It would drop {counted(replaces, 'answer')} of another model or to another question.")


def _label(corpus: str, assignment: "Assignment") -> None:
    from classificoogle.workflows.teaching.labelling import label_corpus

    with working() as context:
        labelling = label_corpus(context, corpus, assignment, say)
        summary = context.corpus(corpus).summary()
    say_corpus(summary)
    say("\n".join(filter(None, [*labelling.notes(), labelling.account.curve()])))
    if labelling.error:
        raise labelling.error
    if labelling.account.asked == assignment.pages:
        say("While agreement still rises, run this again with more --pages.")
    review = "" if summary.scores else " Review then offers the pages on which the two differ."
    say(f"Next, `classificoogle train {corpus}` makes a fast model of these answers.{review}")


def _forget(corpus: str) -> None:
    from classificoogle.workflows.teaching.labelling import forget_answers

    with working() as context:
        dropped = forget_answers(context, corpus)
        summary = context.corpus(corpus).summary()
    by = f" of {' and '.join(dropped)}" if dropped else ""
    say(f"Dropped {counted(dropped.total(), 'answer')}{by}.")
    if dropped and summary.model:
        say(f"Its model knows them until: classificoogle retrain {summary.model}")
