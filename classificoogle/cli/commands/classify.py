"""The `classify` command: a line for each page, and counts at the end."""

import re
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from classificoogle.cli.console import say, show_progress
from classificoogle.cli.options.common import open_model, strictness_option
from classificoogle.cli.options.fetching import crawl_options
from classificoogle.cli.options.sources import column_options
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent
from classificoogle.fetching.options import CrawlOptions
from classificoogle.runtime.files import check_writable

if TYPE_CHECKING:
    from classificoogle.indexer.sources import Columns
    from classificoogle.indexer.sources.records import Record

_OUTPUT_SUFFIXES = (".csv", ".xlsx", ".jsonl")

Answer = dict[str, Any]

# Names and URLs come from files and pages, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WORDS_SHOWN = 10


@click.command("classify")
@click.argument("model")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each page.")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the input's columns and the results to a .csv, .xlsx or .jsonl file. "
    "A list that was interrupted goes on where it stopped.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Give the N best scores.")
@click.option("--explain", is_flag=True, help="Give the words that counted most.")
@strictness_option
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes that classify pages from files.  [default: one for each core]",
)
@column_options
@crawl_options
def classify_command(
    model: str,
    inputs: tuple[str, ...],
    as_json: bool,
    output: Path | None,
    top: int | None,
    explain: bool,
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
    if output:
        _check_output(output, inputs, as_json)

    from classificoogle.indexer.outputs.journal import Journal
    from classificoogle.indexer.outputs.table import labelled_table
    from classificoogle.indexer.sources.readers import read_inputs
    from classificoogle.workflows.classifying import Classifier, label_records

    records = read_inputs(inputs, columns)
    judge = Classifier(open_model(model), top if as_json else top or 1, explain, strictness)
    show = print_json if as_json else partial(print_readable, with_scores=top is not None)
    extras = [key for key, wanted in (("scores", top), ("evidence", explain)) if wanted]
    tally = ClassifySummary()
    with ExitStack() as stack:
        # The journal is entered first, so that it goes only once the output is in place.
        beside = output and output.with_name(f"{output.name}.journal")
        journal = stack.enter_context(Journal(beside, judge.signature))
        progress = _progress(stack, wanted=bool(output) or not sys.stdout.isatty())
        table = output and stack.enter_context(labelled_table(output, extras))

        def emit(record: "Record", answer: Answer) -> None:
            tally.add(answer)
            if table:
                table.add(record, answer)
            else:
                show(answer)

        label_records(records, judge, emit, journal, crawling, workers, progress)
        if not tally.total:
            raise ClassificoogleError("empty_source", "The input holds no pages and no links.")
    if output or tally.total > 1 or (as_json and tally.failures):
        say(tally.summary() + (f"\nWrote {output}." if output else ""))
    sys.exit(0 if tally.classified else 1)


def _check_output(output: Path, inputs: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        raise click.UsageError("Give --json or --output, not both.")
    if output.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise click.UsageError(f"--output must end in one of {', '.join(_OUTPUT_SUFFIXES)}.")
    if output.resolve() in (Path(name).resolve() for name in inputs):
        raise click.UsageError("--output would replace an input. Name another file.")
    check_writable(output)


def _progress(stack: ExitStack, wanted: bool) -> Progress:
    """Starts with the first report, which a single page never makes and should not wait for."""
    shown: list[Progress] = []

    def report(stage: str, done: int = 0, total: int | None = None) -> None:
        if not shown:
            shown.append(stack.enter_context(show_progress()))
        shown[0](stage, done, total)

    return report if wanted else silent


def print_json(answer: Answer) -> None:
    import orjson

    if "error" in answer:
        answer = {"id": answer["id"], "error": answer["error"]}
    _write(orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE))


def print_readable(answer: Answer, with_scores: bool) -> None:
    text = "".join(_CONTROL.sub(" ", line) + "\n" for line in _lines(answer, with_scores))
    _write(text.encode(sys.stdout.encoding or "utf-8", "replace"))


def _lines(answer: Answer, with_scores: bool) -> list[str]:
    if error := answer.get("error"):
        return [f"{answer['id']}: error ({error['code']}): {error['message']}"]
    doubt = ", uncertain" if answer["uncertain"] else ""
    lines = [f"{answer['id']}: {answer['category']} ({answer['confidence']:.2f}{doubt})"]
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


@dataclass
class ClassifySummary:
    classified: int = 0
    uncertain: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.classified + self.failures.total()

    def add(self, answer: Answer) -> None:
        if error := answer.get("error"):
            self.failures[error["code"]] += 1
            where = "" if answer["id"] in error["message"] else f"{answer['id'][:200]}: "
            self.examples.setdefault(error["code"], where + error["message"])
        else:
            self.classified += 1
            self.uncertain += answer["uncertain"]

    def summary(self) -> str:
        lines = [
            f"Classified {self.classified:,} of {self.total:,} ({self.uncertain:,} uncertain)."
        ]
        for code, count in self.failures.most_common():
            lines.append(f"  {count:,} {code}. First: {_CONTROL.sub(' ', self.examples[code])}")
        return "\n".join(lines)
