"""The `classify` command: a line for each page, and counts at the end."""

import gc
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import counted, say, with_flags, working
from classificoogle.cli.options.common import strictness_option, workers_option
from classificoogle.cli.options.fetching import crawl_options
from classificoogle.cli.options.sections import SectionedCommand, fetch_option
from classificoogle.cli.options.sources import column_options
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.scores import score_text
from classificoogle.fetching.options import MOST_SITE_PAGES, CrawlOptions
from classificoogle.runtime.paths import as_path, exists, is_folder

if TYPE_CHECKING:
    from classificoogle.indexer.sources import Columns
    from classificoogle.workflows.classifying.options import ClassifyOptions
    from classificoogle.workflows.classifying.page import Answer
    from classificoogle.workflows.classifying.shards import ShardsSummary
    from classificoogle.workflows.classifying.summary import ClassifySummary

# Names and URLs come from files and pages, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WORDS_SHOWN = 10
_SHARDS_SHOWN = 10
# Above a batch's number of objects, so that the collector does not look through each many times.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def _parse_share(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    with suppress(ArithmeticError):
        share = float(Decimal(value.removesuffix("%")) / (100 if value.endswith("%") else 1))
        if 0 < share <= 1:
            return share
    raise click.BadParameter(
        f"{value!r} is not a share above 0 and up to 1. For the best tenth, give 0.1 or 10%."
    )


@click.command("classify", cls=SectionedCommand)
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
    type=click.Path(),  # As a string, which keeps the slash that marks a folder.
    metavar="FILE|FOLDER",
    help="Write the input's columns and the results to a .csv, .xlsx, .parquet or .jsonl file, "
    "perhaps with .gz or .zst; or to a folder, one shard for each of the input. "
    "Running it again after an interruption skips finished links and shards.",
)
@click.option(
    "--format",
    "form",
    metavar="FORMAT",
    help="The format of the shards in an --output folder, such as parquet or jsonl.gz.  "
    "[default: the input's, or else jsonl]",
)
@click.option(
    "--all-columns",
    is_flag=True,
    help="Write each record whole: every column under its own name, the HTML too. "
    "As JSON Lines unless --output is given.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Give the N best scores.")
@click.option(
    "--runners-up",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="In --output, give the N next best categories and their scores a column each.",
)
@fetch_option(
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
    multiple=True,
    help="Filter: write only the records of this category or one below it, or whose score for it "
    "is at least MIN. They come out whole, as JSON Lines unless --output is given. "
    "Repeat it to keep several categories. `test --precision` finds MIN.",
)
@click.option(
    "--min-score",
    type=float,
    metavar="X",
    help="Filter with a model of scores: write only the records that score at least X, and are "
    "not junk. They come out as with --keep.",
)
@click.option(
    "--top-share",
    metavar="P",
    callback=_parse_share,
    help="Likewise, write only the best share of all the input together: 0.1 or 10% is the best "
    "tenth. The summary gives the cut, to use as --min-score.",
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
    output: str | None,
    form: str | None,
    all_columns: bool,
    top: int | None,
    runners_up: int,
    site_pages: int,
    explain: bool,
    evidence_for: str | None,
    other: str | None,
    keep: tuple[str, ...],
    min_score: float | None,
    top_share: float | None,
    strictness: float | None,
    workers: int | None,
    columns: "Columns",
    crawling: CrawlOptions,
) -> None:
    """Classify pages, URLs or lists of them.

    MODEL is a name, NAME@VERSION or a model file. INPUT is an HTML file, a URL, a list of URLs,
    a folder or a quoted glob of shards, anything else that `load` reads, or - for standard input.

    A page that fails gets an error in its place. The exit status is 1 if the command could not
    finish, an input was cut short, or no page was classified.
    """
    if bool(inputs) == bool(corpus):
        raise click.UsageError("Give either INPUT or --corpus.")
    if output and as_json:
        raise click.UsageError("Give --json or --output, not both.")
    if not output and (other is not None or runners_up or form):
        raise click.UsageError("--other, --runners-up and --format apply to what --output writes.")

    from classificoogle.indexer.outputs.overlap import OverlapError
    from classificoogle.workflows.classifying.corpus import corpus_records
    from classificoogle.workflows.classifying.lists import classify_list
    from classificoogle.workflows.classifying.options import ClassifyOptions

    options = ClassifyOptions(
        top,
        runners_up,
        explain,
        strictness,
        keep,
        evidence_for,
        other,
        all_columns,
        min_score,
        top_share,
    )
    crawling = replace(crawling, site_pages=site_pages)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if output and _is_folder(output, form, inputs):
        from classificoogle.workflows.classifying.shards import classify_shards

        with working() as context:
            how = (columns, crawling, options, form, workers)
            shards = classify_shards(context, model, inputs, as_path(output), *how)
        _say_counts(shards.pages, options)
        _say_rendering(shards.pages, crawling)
        _say_shards(shards, output)
        sys.exit(0 if shards.is_complete else 1)

    readable = partial(_print_readable, with_scores=top is not None)
    is_whole = all_columns or options.is_filter
    show = _print_record if is_whole else _print_json if as_json else readable
    with working(quiet=not output and sys.stdout.isatty()) as context:
        source = corpus_records(context, corpus) if corpus else inputs
        to = as_path(output) if output else show
        try:
            summary = classify_list(context, model, source, to, columns, crawling, options, workers)
        except OverlapError as error:
            raise click.UsageError(error.message) from error
    if output or is_whole or summary.total > 1 or summary.unread or (as_json and summary.failures):
        _say_counts(summary, options)
    _say_rendering(summary, crawling)
    if output:
        say(f"Wrote {output}.")
    sys.exit(0 if summary.is_complete else 1)


def _is_folder(output: str, form: str | None, inputs: tuple[str, ...]) -> bool:
    """Else it is a file that can be written."""
    from classificoogle.indexer.outputs.files import FORMATS, format_in

    if form is not None and form not in FORMATS:
        raise click.UsageError(f"--format must be one of {', '.join(FORMATS)}.")
    path = as_path(output)
    is_bare = not path.suffix and output != "-" and not exists(path)
    if is_bare or output.endswith(("/", os.sep)) or is_folder(path):
        if not inputs:
            raise click.UsageError("With --corpus, --output is a file, such as labelled.parquet.")
        return True
    if format_in(output) is None:
        endings = ", ".join(f".{each}" for each in FORMATS)
        raise click.UsageError(f"--output must end in one of {endings}, or in / for a folder.")
    if form not in (None, format_in(output)):
        raise click.UsageError("--format is for a folder. End --output with / to name one.")
    return False


def _say_counts(summary: "ClassifySummary", options: "ClassifyOptions") -> None:
    say(
        f"Classified {summary.classified:,} of {summary.total:,} ({summary.uncertain:,} uncertain)."
    )
    for code, count in summary.failures.most_common():
        say(f"  {count:,} {code}. First: {_CONTROL.sub(' ', summary.examples[code])}")
    if options.is_filter:
        junk = 0 if options.keep else summary.junk
        left_out = f", and left out {junk:,} as junk" if junk else ""
        say(f"Kept {summary.kept:,}{left_out}.")
    if summary.cut is not None:
        tied = summary.ties_left_out
        more = f", which would also keep {tied:,} more with that very score" if tied else ""
        say(f"The cut is --min-score {summary.cut!r}{more}.")
    _say_files("Not read", [f"{each.origin}: {each.message}" for each in summary.unread])


def _say_rendering(summary: "ClassifySummary", crawling: CrawlOptions) -> None:
    for note in crawling.notes(summary.rendered, summary.failures["loading_shell"]):
        say(note)


def _say_shards(summary: "ShardsSummary", output: str) -> None:
    earlier = f", and skipped {summary.skipped:,} finished before" if summary.skipped else ""
    say(f"Wrote {counted(summary.written, 'shard')} to {output}{earlier}.")
    if summary.links_to_retry:
        links = counted(summary.links_to_retry, "link")
        say(f"Run again to retry {links} that may only be down now.")
    _say_files("Failed", [f"{it.origin} ({it.code}): {it.message}" for it in summary.failed])
    stale = list(map(str, summary.leftovers))
    _say_files("Left from another model, options or input; delete", stale)


def _say_files(heading: str, lines: list[str]) -> None:
    if lines:
        say(f"{heading}: {counted(len(lines), 'file')}.")
    for line in lines[:_SHARDS_SHOWN]:
        say(f"  {_CONTROL.sub(' ', line)}")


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
    lines = [f"{answer['id']}: {_score(answer) if 'score' in answer else _categories(answer)}"]
    if answer["url"] and "://" in answer["url"] and answer["url"] != answer["id"]:
        lines[0] += f"  {answer['url']}"
    if with_scores:
        lines += [f"  {each['score']:.2f}  {each['category']}" for each in answer["scores"]]
    for each in answer.get("evidence", [])[:_WORDS_SHOWN]:
        lines.append(f"  {each['weight']:+.3f}  {each['term']} ({each['where']})")
    return lines


def _score(answer: "Answer") -> str:
    doubt = f" (uncertain: {answer['uncertain_because']})" if answer["uncertain"] else ""
    return score_text(answer["score"]) + doubt


def _categories(answer: "Answer") -> str:
    doubt = f", uncertain: {answer['uncertain_because']}" if answer["uncertain"] else ""
    best = _with_id(answer["category"], answer.get("category_id"))
    text = f"{best} ({answer['confidence']:.2f}{doubt})"
    every = zip_longest(answer["categories"], answer.get("category_ids", ()))
    if others := [_with_id(*each) for each in every][1:]:
        text += f", and {'; '.join(others)}"
    if answer["uncertain"] and answer["reliable_category"]:
        reliable = _with_id(answer["reliable_category"], answer.get("reliable_category_id"))
        text += f", reliably {reliable}"
    return text


def _with_id(category: str, its_id: str | None) -> str:
    return f"{category} [{its_id}]" if its_id else category


def _write(content: bytes) -> None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, and click ends the command without a word.
    except OSError as error:
        raise ClassificoogleError("cannot_write", f"Cannot print: {error.strerror}.") from error
