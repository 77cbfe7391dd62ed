"""The commands that look after one corpus."""

import json
from collections.abc import Sequence

import click

from classificoogle.cli.console import counted, print_table, say, working
from classificoogle.cli.options.common import variants_option
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.domain.labels import label_text


def _parse_weights(
    ctx: click.Context, param: click.Parameter, pairs: Sequence[str]
) -> dict[str, int]:
    try:
        return {tag.strip().lower(): int(weight) for tag, weight in (p.split("=") for p in pairs)}
    except ValueError:
        raise click.BadParameter("write it as TAG=NUMBER, such as title=8") from None


@click.command("configure", cls=SectionedCommand)
@click.argument("name", metavar="CORPUS")
@click.option(
    "--weight",
    "weights",
    metavar="TAG=N",
    multiple=True,
    callback=_parse_weights,
    help="The weight of title, h1 to h6, a, b or strong, for search and for paper models that "
    "are trained from now on. May be repeated.",
)
@variants_option
@click.option(
    "--model",
    metavar="NAME",
    help="The model that classifies the corpus's pages for search and review.",
)
@click.option(
    "--forget-indices",
    is_flag=True,
    help="No longer read the indices that it was loaded from, or take documents from them.",
)
def configure_command(
    name: str,
    weights: dict[str, int],
    variants: list[str] | None,
    model: str | None,
    forget_indices: bool,
) -> None:
    """Show or change the settings of a corpus."""
    from classificoogle.workflows.corpora import configure

    with working() as context:
        corpus = configure(context, name, weights, variants, model, forget_indices)
    click.echo("weights: " + " ".join(f"{tag}={weight}" for tag, weight in corpus.weights.items()))
    click.echo(f"variants: {','.join(corpus.variants) or 'none'}")
    click.echo(f"model: {corpus.model or 'none'}")
    for index in corpus.indices:
        click.echo(f"index: {index}")


@click.command("aside")
@click.argument("corpus")
@click.option(
    "--reason", metavar="CODE", help="Only pages set aside for this reason, such as bot_wall."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each page.")
def aside_command(corpus: str, reason: str | None, as_json: bool) -> None:
    """List the pages that stay out of training, and why.

    `restore` lets them back in.
    """
    from classificoogle.engine.corpus.set_aside import SetAsidePage
    from classificoogle.workflows.corpora import list_set_aside

    with working() as context:
        pages = list_set_aside(context, corpus, reason)
    if as_json:
        for page in pages:
            click.echo(json.dumps(page._asdict()))
    elif pages:
        rows = (page._replace(category=label_text(page.category)) for page in pages)
        print_table([column.replace("_", " ") for column in SetAsidePage._fields], rows)
    say(f"{counted(len(pages), 'page')} set aside.")


@click.command("restore")
@click.argument("name", metavar="CORPUS")
@click.argument("pages", metavar="[ID|URL]...", nargs=-1)
@click.option("--reason", metavar="CODE", help="Every page that is set aside for this reason.")
@click.option("--undo", is_flag=True, help="Set restored pages aside again.")
def restore_command(name: str, pages: Sequence[str], reason: str | None, undo: bool) -> None:
    """Let pages that were set aside count in training.

    The choice outlives a reload of their source.
    """
    from classificoogle.workflows.corpora import restore

    if not pages and not reason:
        raise click.UsageError("Name pages by id or URL, or give --reason. `aside` lists both.")
    with working() as context:
        count = restore(context, name, pages, reason, undo)
    say(f"{counted(count, 'page')} {'set aside' if undo else 'restored'} for later trainings.")
