"""The docs name the commands, settings and error codes that exist, and their recipes run."""

import ast
import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from classificoogle.cli import main
from tests.support.cli_reference import commands, reference
from tests.support.corpora import ROOT
from tests.support.manual import code_blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NODES = [
    node
    for folder in ("classificoogle", "indexer", "service")
    for path in (ROOT / folder).rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text()))
]
STRINGS = {
    node.value for node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)
}


def literal_arguments(function_pattern, position=0):
    return {
        node.args[position].value
        for node in NODES
        if isinstance(node, ast.Call)
        and re.fullmatch(function_pattern, ast.unparse(node.func).rpartition(".")[2])
        and len(node.args) > position
        and isinstance(node.args[position], ast.Constant)
    }


def first_column(page):
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def test_the_command_reference_is_current():
    assert (ROOT / "docs/cli.md").read_text() == reference(), "run `make docs`"


def test_every_option_has_help():
    for context in commands(click.Context(main)):
        for option in context.command.params:
            assert not isinstance(option, click.Option) or option.help, option.name


def test_every_setting_is_documented():
    documented = first_column("settings.md")
    read = literal_arguments("setting|secret|number|flag")
    assert "ES_URL" in read
    assert read - documented == set()
    # The engine's settings are spelled from a group and a field.
    assert {name for name in documented - STRINGS if "ES_" not in name} == set()


def test_every_error_code_is_documented():
    documented = first_column("errors.md")
    raised = literal_arguments("(Classificoogle|Engine|Fetch|Teacher)Error") | literal_arguments(
        "Skip", 1
    )
    assert "no_text" in raised
    assert raised - documented == set()
    assert documented - STRINGS == set()


def test_links_between_pages_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {f"docs/{page.name}" for page in PAGES[1:]}


def test_examples_use_only_commands_and_options_that_exist():
    options = {
        name: {flag for option in command.params for flag in option.opts + option.secondary_opts}
        for name, command in ((c.info_name, c.command) for c in commands(click.Context(main)))
    }
    calls = [
        call
        for page in PAGES
        for code in code_blocks(page, "(?:sh|console)")
        for call in re.findall(r"\bclassificoogle (\w+)([^#|\n]*)", code)
    ]
    assert calls
    for name, arguments in calls:
        assert set(re.findall(r"--[\w-]+", arguments)) <= options[name], name + arguments


def run_in(folder, *command):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


def opening_recipe(guide):
    return code_blocks(f"docs/{guide}.md", "sh")[0]


@pytest.mark.slow
@pytest.mark.usefixtures("with_encoder")
def test_the_tutorial_runs_and_gives_what_it_says(module_engine, tmp_path):
    said = run_in(tmp_path, "bash", "-ec", "".join(code_blocks("docs/tutorial.md", "sh")))
    assert "page.html: Robotics (" in said
    with (tmp_path / "labelled.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["category"] for row in rows[:2]] == ["Linux", "Security"]
    assert rows[2]["uncertain"] == "true"


def test_the_data_recipe_loads_its_four_pages(module_engine, tmp_path):
    said = run_in(tmp_path, "bash", "-ec", opening_recipe("your-data"))
    assert re.search(r"^shop +4 +2 ", said, re.MULTILINE)


@pytest.mark.slow
def test_the_training_recipe_tests_on_held_out_pages(module_engine, tmp_path):
    said = run_in(tmp_path, "bash", "-ec", opening_recipe("training"))
    held_out = (tmp_path / "test.jsonl").read_text().splitlines()
    labelled = sum("category" in json.loads(line) for line in held_out)
    assert f"On {labelled} pages" in said


@pytest.mark.slow
def test_the_classifying_recipe_writes_a_sheet_and_filters(module_engine, tmp_path):
    run_in(tmp_path, "bash", "-ec", opening_recipe("classifying"))
    assert (tmp_path / "labelled.xlsx").exists()
    kept = (tmp_path / "robotics.jsonl").read_text().splitlines()
    assert any(json.loads(line).get("category") == "Robotics" for line in kept)


@pytest.mark.slow
def test_the_index_recipe_finds_its_document_by_category(cluster, module_engine, tmp_path):
    url = cluster.url.split(",")[0]
    if cluster.username:
        url = url.replace("://", f"://{cluster.username}:{cluster.password}@")
    recipe = opening_recipe("your-index").replace("$(classificoogle engine start)", url)
    said = run_in(tmp_path, "bash", "-ec", recipe.replace("articles", f"{module_engine.prefix}-a"))
    assert '"category":"Robotics"' in said


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run_and_print_what_their_comments_say(page, tmp_path):
    # tests/pipelines runs the examples for Spark and datatrove.
    blocks = code_blocks(page, "python")
    code = "".join(block for block in blocks if not re.search("pyspark|datatrove", block))
    (tmp_path / "example.py").write_text(code)
    printed = run_in(tmp_path, sys.executable, "example.py").splitlines()
    promised = re.findall(r"^ *print\(.*\)  # (.*)", code, re.MULTILINE)
    assert promised
    assert [line for line in promised if line not in printed] == []
