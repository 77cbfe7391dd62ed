"""The commands that manage stored corpora and models."""

import json
from pathlib import Path
from typing import Any

import click

from classificoogle.cli.console import counted, print_table, say, working
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.context import Context
from classificoogle.domain.scores import score_text

Row = dict[str, Any]

# A table has these columns only if they hold something.
_OPTIONAL = ("scores", "held_out_spearman", "model_labelled", "none_of_these")


@click.command("list")
@click.argument("kind", type=click.Choice(["corpora", "models"]), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_command(kind: str | None, as_json: bool) -> None:
    """List the corpora, and every version of every model."""
    listings = {"corpora": _corpora, "models": _models}
    with working() as context:
        found = {name: rows(context) for name, rows in listings.items() if kind in (None, name)}
    if as_json:
        click.echo(json.dumps(found))
        return
    for position, (name, rows) in enumerate(found.items()):
        gap = "\n" if position else ""
        if rows:
            keys = [key for key in rows[0] if key not in _OPTIONAL or any(r[key] for r in rows)]
            cells = ([_cell(key, row[key]) for key in keys] for row in rows)
            print_table([key.replace("_", " ") for key in keys], cells, gap + name.title())
        else:
            click.echo(f"{gap}No {name} yet.")


def _corpora(context: Context) -> list[Row]:
    from classificoogle.workflows.corpora import list_corpora

    return [s._asdict() | {"set_aside": sum(s.set_aside.values())} for s in list_corpora(context)]


def _models(context: Context) -> list[Row]:
    from classificoogle.workflows.models import list_models

    return [
        {
            "name": info.name,
            "version": info.version,
            "active": is_active,
            "method": info.method,
            "corpus": info.corpus,
            "pages": info.page_count,
            "categories": info.categories,
            "held_out_accuracy": (info.evaluation or {}).get("accuracy"),
            "held_out_spearman": (info.evaluation or {}).get("spearman"),
        }
        for info, is_active in list_models(context)
    ]


def _cell(key: str, value: Any) -> object:
    if key == "scores" and value:
        return f"{score_text(value['least'])} to {score_text(value['most'])}"
    if key == "model_labelled":
        return ", ".join(f"{pages:,} by {model}" for model, pages in value.items())
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return len(value) if isinstance(value, list | dict) else value


@click.command("export")
@click.argument("kind", type=click.Choice(["corpus", "model"]))
@click.argument("name")
@click.argument("file", type=PathOrUrl())
def export_command(kind: str, name: str, file: Path) -> None:
    """Write a corpus or a model to one file.

    A corpus becomes JSON Lines (packed if FILE ends in .gz, .zst, .xz or .bz2), which `load` reads
    back with its corrections. A model, NAME or NAME@VERSION, becomes a file that needs no engine.
    """
    from classificoogle.workflows.corpora import export_corpus
    from classificoogle.workflows.models import export_model

    with working() as context:
        if kind == "model":
            written = str(export_model(context, name, file))
        else:
            written = counted(export_corpus(context, name, file), "page")
    say(f"Wrote {written} to {file}.")


@click.command("import")
@click.argument("kind", type=click.Choice(["model"]))
@click.argument("file", type=PathOrUrl())
@click.option("--name", metavar="MODEL", help="The name to serve it under.  [default: its own]")
def import_command(kind: str, file: Path, name: str | None) -> None:
    """Store a model file in the engine, and make it the active version of its name.

    It keeps the file's version, so results tell which file gave them.
    """
    from classificoogle.methods.registry import load_model
    from classificoogle.workflows.models import import_model

    model = load_model(file)
    with working() as context:
        active = import_model(context, model, name)
    say(f"{active.name} now serves version {active.version}.")
    click.echo(active)


@click.command("delete")
@click.argument("kind", type=click.Choice(["corpus", "model"]))
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option(
    "--keep",
    type=click.IntRange(0),
    metavar="N",
    help="Of a model, keep the N newest versions and the active one.",
)
def delete_command(kind: str, name: str, yes: bool, keep: int | None) -> None:
    """Delete a corpus with its corrections, or a model.

    A model's NAME deletes all its versions, and NAME@VERSION one that is not active. Deleting a
    corpus leaves the models that were trained on it.
    """
    from classificoogle.workflows.corpora import delete_corpus
    from classificoogle.workflows.models import delete_model, prune_model

    if keep is not None and (kind != "model" or "@" in name):
        raise click.UsageError("--keep applies to a model's NAME.")
    what = f"the {kind} {name}" if keep is None else f"the older versions of {name}"
    if not yes:
        click.confirm(f"Delete {what} for good (--yes skips this)?", abort=True, err=True)
    with working() as context:
        if keep is None:
            (delete_corpus if kind == "corpus" else delete_model)(context, name)
        else:
            what = f"{counted(len(prune_model(context, name, keep)), 'version')} of {name}"
    say(f"Deleted {what}.")
