from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, working
from classificoogle.cli.options.methods import method_options
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.cli.options.sources import NO_SOURCE, source_options
from classificoogle.cli.options.teacher import Teaching, teacher_options
from classificoogle.cli.summaries import say_examples, say_model, say_preview, say_source_summary

if TYPE_CHECKING:
    from classificoogle.methods.registry import Choices
    from classificoogle.workflows.sources import Files, Index


@click.command("fit", cls=SectionedCommand)
@click.option(
    "--output",
    required=True,
    type=PathOrUrl(),
    metavar="FILE",
    help="The model file to write. Its stem names the model.",
)
@method_options(default="semantic for few pages, else linear")
@teacher_options
@source_options
def fit_command(
    output: Path, choices: "Choices", teaching: Teaching | None, source: "Files | Index | None"
) -> None:
    """Make a model file from labelled pages, category names or a teacher, with no engine.

    A SOURCE is anything that `load` reads, and its pages are cleaned as `load` cleans them. They
    are held in memory. With --categories, no page needs a label, and SOURCE may be left out.
    With --teacher, a language model labels some pages of a sample, and SOURCE may be of any size.
    """
    from classificoogle.workflows.fitting import fit_source
    from classificoogle.workflows.sources import Files

    if source is None and (teaching or not choices.descriptions):
        raise click.UsageError(NO_SOURCE)
    fit = None
    if source and teaching:
        from classificoogle.teaching.teacher import Teacher
        from classificoogle.workflows.teaching import fitting

        question = fitting.question_of(choices, teaching.rubric, teaching.multi_label)
        source = fitting.streamed(source)
        if teaching.dry_run:
            with working() as context:
                preview = fitting.preview_source(context, source, question, teaching.pages, output)
            say_preview(preview)
            return
        fit = fitting.Lesson(question, Teacher.from_settings(teaching.pages), say).fit
    with working() as context:
        info, skipped, source_summary, error = fit_source(
            context, source or Files([]), choices, output, fit
        )
    say_source_summary(source_summary)
    say_model(info)
    say_examples(skipped)
    say(f"Wrote {output}.")
    if error:
        raise error
