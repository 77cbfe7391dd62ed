"""What holds for the options and paths of every command."""

import json
import re

import click
import pytest
from click.testing import CliRunner

from classificoogle.cli import main
from classificoogle.cli.options.paths import PathOrUrl
from tests.support.cli import run_cli
from tests.support.cli_reference import commands
from tests.support.corpora import write_jsonl
from tests.support.sources import TOPICS, topic_model, topic_page

PARAMETERS = [
    (context.command_path.split()[1:], param)
    for context in commands(click.Context(main, info_name="classificoogle"))
    for param in context.command.params
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topic_model().save("topics.model")
    write_jsonl(tmp_path / "pages.jsonl", [{"html": topic_page(topic)} for topic in TOPICS])
    return tmp_path


def test_filters_add_up_in_any_order(folder):
    first, second, _ = TOPICS
    classify = ("classify", "topics.model", "pages.jsonl")
    kept = run_cli(*classify, "--keep", first, "--keep", second).stdout.splitlines()
    assert [json.loads(line)["category"] for line in kept] == [first, second]

    def to_shards(*categories):
        return run_cli(*classify, "--output", "out/", *(f"--keep={c}" for c in categories)).stderr

    assert "Kept 1." in to_shards(second)
    assert "Kept 2." in to_shards(first, second)
    assert "skipped 1" in to_shards(second, first)


def test_every_option_with_one_value_refuses_a_second():
    options = [
        (command, param.opts[0])
        for command, param in PARAMETERS
        if isinstance(param, click.Option) and not (param.multiple or param.is_flag)
    ]
    assert len(options) > 100
    for command, flag in options:
        # With --help, a command that takes both does not run.
        done = CliRunner().invoke(main, [*command, flag, "1", f"{flag}=2", "--help"])
        assert (done.exit_code, f"{flag} takes one value" in done.stderr) == (2, True), command


def test_every_path_takes_a_url():
    paths = [pair for pair in PARAMETERS if isinstance(pair[1].type, click.Path)]
    others = {(*path, param.name) for path, param in paths if not isinstance(param.type, PathOrUrl)}
    # The first is read as text, for its last slash. The second stays on this machine.
    assert (len(paths) > 10, others) == (True, {("classify", "output"), ("setup", "token_file")})


@pytest.mark.parametrize(
    "arguments",
    [
        "classify topics.model pages.jsonl --output dbfs:/out/",
        "classify topics.model pages.jsonl --output s3://key:hunter2/x@bucket/out/",
        "classify topics.model s3://key:hunter2@bucket/pages.jsonl",
        "classify s3://bucket/topics.model?signature=hunter2 pages.jsonl",
        "classify topics.model nowhere://bucket/pages.jsonl",
        "test topics.model --on s3://bucket/a/../*.parquet",
    ],
)
def test_a_bad_url_makes_no_local_folder_and_shows_no_secret(folder, arguments):
    done = CliRunner().invoke(main, arguments.split())
    assert (done.exit_code, "bad_storage_url" in done.stderr) == (1, True)
    assert "hunter2" not in done.output
    assert sorted(path.name for path in folder.iterdir()) == ["pages.jsonl", "topics.model"]


@pytest.mark.parametrize("command", ["configure", "crawl", "evaluate", "fit", "load", "train"])
def test_the_help_lists_every_option_once_and_the_papers_apart(command):
    usual, papers = CliRunner().invoke(main, [command, "--help"]).output.split("paper's methods:")
    listed = [re.findall(r"^  (?:-h, )?(--[\w-]+)", part, re.MULTILINE) for part in (usual, papers)]
    taken = {param.opts[0] for path, param in PARAMETERS if path == [command]}
    options = {name for name in taken if name.startswith("--")} | {"--help"}
    assert sorted(listed[0] + listed[1]) == sorted(options)
    assert set(listed[1]) == options & {"--index", "--similarity", "--variants", "--paper"}
