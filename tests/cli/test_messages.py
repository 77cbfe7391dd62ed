"""Messages from below the command line name options in a way that suits every entry point."""

import ast
import re

import click

from classificoogle.cli import main
from classificoogle.cli.console import with_flags
from tests.support.cli_reference import commands
from tests.support.corpora import ROOT

FLAGS = {
    flag
    for context in commands(click.Context(main))
    for option in context.command.params
    for flag in option.opts
    if flag.startswith("--")
}


def strings():
    """Every string in the source but docstrings and the CLI's own, with * for what is filled in."""
    for folder in ("classificoogle", "indexer", "service"):
        for path in (ROOT / folder).rglob("*.py"):
            nodes = (
                []
                if "cli" in path.relative_to(ROOT).parts
                else list(ast.walk(ast.parse(path.read_text())))
            )
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.JoinedStr):
                    yield "".join(
                        p.value if isinstance(p, ast.Constant) else "*" for p in node.values
                    )
                elif isinstance(node, ast.Constant) and node not in docstrings:
                    yield str(node.value)


def test_no_message_quotes_a_flag():
    for text in strings():
        assert not {*re.findall(r"--[a-z*][a-z-]*", text)} & {*FLAGS, "--*-column", "--*-field"}, (
            text
        )


def test_each_option_that_a_message_names_becomes_a_flag_that_exists():
    named = {
        flag
        for text in strings()
        if "option" in text
        for flag in re.findall(r"--[a-z-]+", with_flags(text))
    }
    assert {"--allow-private-urls", "--text-column", "--categories"} <= named <= FLAGS
