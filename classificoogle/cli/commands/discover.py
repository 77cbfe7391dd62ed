from pathlib import Path

import click

from classificoogle.cli.console import counted, print_table, say, working
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.summaries import say_corpus
from classificoogle.domain.names import MOST_GROUPS


@click.command("discover")
@click.argument("corpus")
@click.option(
    "--groups",
    type=click.IntRange(2, MOST_GROUPS),
    metavar="N",
    help="How many groups to make.  [default: as suits the pages, up to 20]",
)
@click.option(
    "--encoder",
    metavar="NAME|FOLDER",
    help="As for `train`, or none to go by words alone.  [default: the usual one, if installed]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the groups, with their pages' ids.")
@click.option(
    "--output",
    type=PathOrUrl(),
    metavar="FILE",
    help="Write each page and its group to a .csv, .xlsx or .jsonl file.",
)
@click.option(
    "--accept",
    is_flag=True,
    help="Label the more typical half of each group with its name. `relabel` renames and merges.",
)
def discover_command(
    corpus: str,
    groups: int | None,
    encoder: str | None,
    as_json: bool,
    output: Path | None,
    accept: bool,
) -> None:
    """Group a corpus's unlabelled pages by subject, and suggest a name for each group.

    On one machine, the same pages give the same groups. Only --accept changes the corpus.
    """
    import orjson

    from classificoogle.workflows.accepting import accept_groups
    from classificoogle.workflows.discovery import discover

    if as_json and output:
        raise click.UsageError("Give --json or --output, not both.")
    with working() as context:
        found = discover(context, corpus, groups, encoder, output)
        typical = ((group.name, found.typical_ids(group)) for group in found.groups)
        accepted = accept_groups(context, corpus, typical) if accept else None
    if as_json:
        click.echo(orjson.dumps(found.to_dict()))
    else:
        rows = [
            (
                name,
                f"{len(pages):,}",
                ", ".join(terms[:6]),
                (pages[0].title or pages[0].file or pages[0].id or "")[:50],
            )
            for name, terms, pages in found.groups
        ]
        print_table(("group", "pages", "terms", "example"), rows)
    for note in found.notes:
        say(f"Note: {note}")
    if output:
        say(f"Wrote {output}.")
    if accepted:
        say(f"Labelled {counted(accepted.labelled, 'page')}.")
        say_corpus(accepted.corpus)
