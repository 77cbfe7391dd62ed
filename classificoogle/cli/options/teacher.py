"""The options that let a language model label pages. A command gets them as `teaching`."""

from pathlib import Path
from typing import NamedTuple

import click

from classificoogle.cli.options.common import bundle
from classificoogle.cli.options.paths import PathOrUrl


class Teaching(NamedTuple):
    pages: int
    rubric: str | None
    multi_label: bool
    dry_run: bool


def read_rubric(path: Path) -> str:
    from classificoogle.reading.decoding.encoding import decode

    return decode(path.read_bytes())


def _teaching(teacher: int | None, rubric: Path | None, dry_run: bool) -> Teaching | None:
    if teacher is None:
        if rubric or dry_run:
            raise click.UsageError(f"{'--rubric' if rubric else '--dry-run'} needs --teacher N.")
        return None
    multi_label = click.get_current_context().params["multi_label"]
    return Teaching(teacher, read_rubric(rubric) if rubric else None, multi_label, dry_run)


rubric_option = click.option(
    "--rubric",
    type=PathOrUrl(exists=True, dir_okay=False),
    help="A text file that tells the teacher how to score a page, in place of --categories.",
)
dry_run_option = click.option(
    "--dry-run",
    is_flag=True,
    help="Show a real prompt and the number of tokens, and send nothing.",
)
teacher_options = bundle(
    "teaching",
    _teaching,
    teacher=click.option(
        "--teacher",
        type=click.IntRange(1),
        metavar="N",
        help="Send at most N pages to the language model in CLASSIFICOOGLE_LLM_URL, and learn "
        "from its answers. Those of earlier runs count. With --multi-label, it may give a page "
        "several categories.",
    ),
    rubric=rubric_option,
    dry_run=dry_run_option,
)
