"""The `classify` command: a line for each page, and counts at the end."""

import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from classificoogle.cli.console import say, with_flags, working
from classificoogle.cli.options.common import strictness_option, workers_option
from classificoogle.cli.options.fetching import crawl_options
from classificoogle.cli.options.sources import column_options
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.options import MOST_SITE_PAGES, CrawlOptions

if TYPE_CHECKING:
    from classificoogle.indexer.sources import Columns
    from classificoogle.workflows.classifier import Answer

_OUTPUT_SUFFIXES = (".csv", ".xlsx", ".jsonl")

# Names and URLs come from files and pages, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WORDS_SHOWN = 10


@click.command("classify")
@click.argument("model")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option(
    "--corpus",
    metavar="NAME",
    help="Classify the pages of this corpus. --output then has their labels and corrections too.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each page.")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the input's columns and the results to a .csv, .xlsx or .jsonl file. "
    "A list that was interrupted goes on where it stopped.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Give the N best scores.")
@click.option(
    "--runners-up",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="In --output, give the N next best categories and their scores a column each.",
)
@click.option(
    "--site-pages",
    type=click.IntRange(1, MOST_SITE_PAGES),
    default=1,
    metavar="N",
    help="Judge a link by up to N pages: its own, and others of its site that it leads to.",
)
@click.option("--explain", is_flag=True, help="Give the words that counted most.")
@click.option(
    "--evidence-for", metavar="CATEGORY", help="Give the words that speak for this category."
)
@click.option(
    "--other",
    metavar="NAME",
    help="What --output shows as reliable_category where none can be relied on, such as Other.",
)
@click.option(
    "--keep",
    metavar="CATEGORY[:MIN]",
    help="Filter: write only the records of this category or one below it, or whose score for it "
    "is at least MIN. They come out whole, as JSON Lines unless --output is given. "
    "`test --precision` finds MIN.",
)
@strictness_option
@workers_option
@column_options
@crawl_options
def classify_command(
    model: str,
    inputs: tuple[str, ...],
    corpus: str | None,
    as_json: bool,
    output: Path | None,
    top: int | None,
    runners_up: int,
    site_pages: int,
    explain: bool,
    evidence_for: str | None,
    other: str | None,
    keep: str | None,
    strictness: float | None,
    workers: int | None,
    columns: "Columns",
    crawling: CrawlOptions,
) -> None:
    """Classify pages, URLs or lists of them.

    MODEL is a name, NAME@VERSION or a model file. INPUT is an HTML file, a URL, a list of URLs,
    anything that `load` reads, or - for standard input.

    A page that fails gets an error in its place. The exit status is 1 if the command could not
    finish or no page was classified.
    """
    if bool(inputs) == bool(corpus):
        raise click.UsageError("Give either INPUT or --corpus.")
    if output:
        _check_output(output, inputs, as_json)
    elif other is not None or runners_up:
        raise click.UsageError("--other and --runners-up apply to the file that --output writes.")

    from classificoogle.workflows.classifying import classify_list, corpus_records

    readable = partial(_print_readable, with_scores=top is not None)
    show = _print_record if keep is not None else _print_json if as_json else readable
    with working(quiet=not output and sys.stdout.isatty()) as context:
        options: dict[str, Any] = {"top": top, "strictness": strictness, "workers": workers}
        options |= {"runners_up": runners_up}
        options |= {"explain": explain, "keep": keep, "evidence_for": evidence_for, "other": other}
        source = corpus_records(context, corpus) if corpus else inputs
        crawling = replace(crawling, site_pages=site_pages)
        summary = classify_list(
            context, model, source, output or show, columns, crawling, **options
        )
    if output or keep or summary.total > 1 or (as_json and summary.failures):
        share = f"{summary.classified:,} of {summary.total:,}"
        say(f"Classified {share} ({summary.uncertain:,} uncertain).")
        for code, count in summary.failures.most_common():
            say(f"  {count:,} {code}. First: {_CONTROL.sub(' ', summary.examples[code])}")
    if keep is not None:
        say(f"Kept {summary.kept:,}.")
    if output:
        say(f"Wrote {output}.")
    sys.exit(0 if summary.classified else 1)


def _check_output(output: Path, inputs: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        raise click.UsageError("Give --json or --output, not both.")
    if output.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise click.UsageError(f"--output must end in one of {', '.join(_OUTPUT_SUFFIXES)}.")
    if output.resolve() in (Path(name).resolve() for name in inputs):
        raise click.UsageError("--output would replace an input. Name another file.")


def _print_json(answer: "Answer") -> None:
    import orjson

    if error := answer.get("error"):
        answer = {"id": answer["id"], "error": error | {"message": with_flags(error["message"])}}
    _write(orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE))


def _print_record(record: "Answer") -> None:
    from classificoogle.indexer.outputs.writers import to_json

    _write(to_json(record) + b"\n")


def _print_readable(answer: "Answer", with_scores: bool) -> None:
    text = "".join(_CONTROL.sub(" ", line) + "\n" for line in _lines(answer, with_scores))
    _write(text.encode(sys.stdout.encoding or "utf-8", "replace"))


def _lines(answer: "Answer", with_scores: bool) -> list[str]:
    if error := answer.get("error"):
        return [f"{answer['id']}: error ({error['code']}): {with_flags(error['message'])}"]
    doubt = f", uncertain: {answer['uncertain_because']}" if answer["uncertain"] else ""
    lines = [f"{answer['id']}: {answer['category']} ({answer['confidence']:.2f}{doubt})"]
    if others := answer["categories"][1:]:
        lines[0] += f", and {'; '.join(others)}"
    if answer["uncertain"] and answer["reliable_category"]:
        lines[0] += f", reliably {answer['reliable_category']}"
    if answer["url"] and "://" in answer["url"] and answer["url"] != answer["id"]:
        lines[0] += f"  {answer['url']}"
    if with_scores:
        lines += [f"  {each['score']:.2f}  {each['category']}" for each in answer["scores"]]
    for each in answer.get("evidence", [])[:_WORDS_SHOWN]:
        lines.append(f"  {each['weight']:+.3f}  {each['term']} ({each['where']})")
    return lines


def _write(content: bytes) -> None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, and click ends the command without a word.
    except OSError as error:
        raise ClassificoogleError("cannot_write", f"Cannot print: {error.strerror}.") from error
