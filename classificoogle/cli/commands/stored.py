"""The commands that manage stored corpora and models."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from classificoogle.cli.console import counted, print_table, say, show_progress
from classificoogle.cli.options.common import open_corpus, open_engine, open_model
from classificoogle.runtime.files import check_writable

if TYPE_CHECKING:
    from classificoogle.engine.connection.client import Engine

Row = dict[str, Any]


@click.command("list")
@click.argument("kind", type=click.Choice(["corpora", "models"]), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_command(kind: str | None, as_json: bool) -> None:
    """List the corpora, and every version of every model."""
    engine = open_engine()
    listings = {"corpora": _corpora, "models": _models}
    found = {name: rows(engine) for name, rows in listings.items() if kind in (None, name)}
    if as_json:
        click.echo(json.dumps(found))
        return
    for position, (name, rows) in enumerate(found.items()):
        gap = "\n" if position else ""
        if rows:
            header = [column.replace("_", " ") for column in rows[0]]
            print_table(header, ([*map(_cell, row.values())] for row in rows), gap + name.title())
        else:
            click.echo(f"{gap}No {name} yet.")


def _corpora(engine: "Engine") -> list[Row]:
    from classificoogle.engine.corpus.store import Corpus, list_corpora

    summaries = (Corpus.open(engine, name).summary() for name in list_corpora(engine))
    return [s._asdict() | {"set_aside": sum(s.set_aside.values())} for s in summaries]


def _models(engine: "Engine") -> list[Row]:
    from classificoogle.engine.models import ModelStore

    store = ModelStore(engine)
    return [
        {
            "name": name,
            "version": info.version,
            "active": info.version == active,
            "method": info.method,
            "corpus": info.corpus,
            "pages": sum(info.pages.values()),
            "categories": info.categories,
            "held_out_accuracy": info.evaluation and info.evaluation["accuracy"],
        }
        for name, active in sorted(store.active().items())
        for info in store.versions(name)
    ]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return len(value) if isinstance(value, list | dict) else value


@click.command("export")
@click.argument("kind", type=click.Choice(["corpus", "model"]))
@click.argument("name")
@click.argument("file", type=click.Path(path_type=Path))
def export_command(kind: str, name: str, file: Path) -> None:
    """Write a corpus or a model to one file.

    A corpus becomes JSON Lines (compressed if FILE ends in .gz or .xz), which `load` reads back
    with its corrections. A model, NAME or NAME@VERSION, becomes a file that needs no engine.
    """
    check_writable(file)
    if kind == "model":
        from classificoogle.methods.file import save_model

        model = open_model(name)
        save_model(model, file)
        say(f"Wrote {model.info.reference} to {file}.")
        return
    from classificoogle.indexer.outputs.corpus import export_corpus

    corpus = open_corpus(name)
    with show_progress() as progress:
        count = export_corpus(corpus, file, progress)
    say(f"Wrote {counted(count, 'page')} to {file}.")


@click.command("delete")
@click.argument("kind", type=click.Choice(["corpus", "model"]))
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def delete_command(kind: str, name: str, yes: bool) -> None:
    """Delete a corpus with its corrections, or a model.

    A model's NAME deletes all its versions, and NAME@VERSION one that is not active. Deleting a
    corpus leaves the models that were trained on it.
    """
    from classificoogle.engine.corpus.store import delete_corpus
    from classificoogle.engine.models import ModelStore

    if not yes:
        click.confirm(
            f"Delete the {kind} {name} for good (--yes skips this)?", abort=True, err=True
        )
    if kind == "corpus":
        delete_corpus(open_engine(), name)
    else:
        ModelStore(open_engine()).delete(name)
    say(f"Deleted the {kind} {name}.")


@click.command("activate")
@click.argument("reference", metavar="NAME@VERSION")
def activate_command(reference: str) -> None:
    """Make a version the one that its name serves.

    Running services switch to it with no restart. `list models` shows the versions.
    """
    from classificoogle.workflows.training import activate

    if "@" not in reference:
        raise click.UsageError("Name a version too, as NAME@VERSION. `list models` shows them.")
    engine = open_engine()
    with show_progress() as progress:
        active = activate(engine, reference, progress)
    say(f"{active.name} now serves version {active.version}.")
