"""The commands that choose which version of a model serves, and which model is the default."""

import json

import click

from classificoogle.cli.console import print_table, say, working


@click.command("activate")
@click.argument("reference", metavar="NAME@VERSION")
def activate_command(reference: str) -> None:
    """Make a version the one that its name serves.

    Running services switch to it with no restart. `list models` shows the versions.
    """
    from classificoogle.workflows.models import activate

    if "@" not in reference:
        raise click.UsageError("Name a version too, as NAME@VERSION. `list models` shows them.")
    with working() as context:
        active = activate(context, reference)
    say(f"{active.name} now serves version {active.version}.")


@click.command("rollback")
@click.argument("name", metavar="MODEL")
@click.option("--if-active", metavar="VERSION", help="Refuse unless this is the version to leave.")
def rollback_command(name: str, if_active: str | None) -> None:
    """Go back to the version that served before the active one.

    Versions that never served, or that were rolled back from, are passed over.
    """
    from classificoogle.workflows.models import roll_back

    with working() as context:
        active = roll_back(context, name, if_active=if_active)
    say(f"{active.name} now serves version {active.version}.")


@click.command("history")
@click.argument("name", metavar="MODEL")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def history_command(name: str, as_json: bool) -> None:
    """List when each version of a model became the active one, newest first."""
    from classificoogle.workflows.models import list_activations

    with working() as context:
        activations = list_activations(context, name)
    if as_json:
        click.echo(json.dumps({"history": [each._asdict() for each in activations]}))
    elif activations:
        print_table(("version", "active from", "by"), activations)
    else:
        say(f"No version of {name} has been active.")


@click.command("default")
@click.argument("name", metavar="[MODEL]", required=False)
def default_command(name: str | None) -> None:
    """Choose the model that answers requests which name none, or print its name.

    Until you choose, it is the first model of your own, and before that the starter model.
    Running services follow with no restart, unless `serve` was given models.
    """
    from classificoogle.workflows.default_model import default_model, make_default

    with working() as context:
        chosen = make_default(context, name).name if name else default_model(context)
    if name:
        say(f"{chosen} now answers the requests that name no model.")
    elif chosen:
        click.echo(chosen)
    else:
        say("There is no default model.")
