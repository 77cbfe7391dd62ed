"""Messages from below the command line name options in a way that suits every entry point."""

import re

import click

from classificoogle.cli import main
from classificoogle.cli.console import with_flags
from tests.support.cli_reference import commands
from tests.support.messages import strings

FLAGS = {
    flag
    for context in commands(click.Context(main))
    for option in context.command.params
    for flag in option.opts
    if flag.startswith("--")
}


def test_no_message_quotes_a_flag():
    for _, text in strings():
        assert not {*re.findall(r"--[a-z*][a-z-]*", text)} & {*FLAGS, "--*-column", "--*-field"}, (
            text
        )


def test_each_option_that_a_message_names_becomes_a_flag_that_exists():
    named = {
        flag
        for _, text in strings()
        if "option" in text
        for flag in re.findall(r"--[a-z-]+", with_flags(text))
    }
    assert {"--allow-private-urls", "--text-column", "--categories"} <= named <= FLAGS
