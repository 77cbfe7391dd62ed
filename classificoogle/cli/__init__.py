"""The command line. Options in, a workflow called, its result formatted."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from classificoogle.cli.checks import check_arguments
from classificoogle.cli.console import say
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.compiled import ADVICE, is_compiled
from classificoogle.runtime.cores import limit_library_threads

# By job, the module of each command. Its function there is `<command>_command`.
_BY_JOB = {
    "Run the service": {
        **dict.fromkeys(("demo", "serve"), "serve"),
        "engine": "engine",
        **dict.fromkeys(("setup", "kibana"), "deploy"),
    },
    "Build a corpus": {
        "load": "load",
        "crawl": "crawl",
        "discover": "discover",
        "label": "label",
        "relabel": "relabel",
        **dict.fromkeys(("aside", "restore", "configure"), "corpus"),
    },
    "Train and test": {
        **dict.fromkeys(("train", "retrain"), "train"),
        "fit": "fit",
        "evaluate": "evaluate",
        "test": "test",
    },
    "Classify": {"classify": "classify", "annotate": "annotate"},
    "Choose what serves": dict.fromkeys(("activate", "rollback", "history", "default"), "versions"),
    "Manage what is stored": dict.fromkeys(("list", "export", "import", "delete"), "stored"),
}
COMMANDS = {name: module for commands in _BY_JOB.values() for name, module in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"classificoogle.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, COMMANDS))
        for job, names in _BY_JOB.items():
            rows = [
                (name.ljust(longest), command.get_short_help_str(limit=200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(job):
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            check_arguments(command, arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        limit_library_threads()
        atexit.register(gc.freeze)  # Looking for garbage at exit would take a tenth of a second.
        try:
            return super().invoke(ctx)
        except ClassificoogleError as error:
            say(f"Error ({error.code}): {error.message}")
            sys.exit(1)


@click.group(
    "classificoogle", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(
    package_name="classificoogle",
    message=f"%(prog)s, version %(version)s\n{'compiled' if is_compiled() else ADVICE}",
)
def main() -> None:
    """Learn your categories from labelled web pages, and classify any HTML or URL."""
