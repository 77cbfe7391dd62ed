"""A release's answers, commands and routes hold in every later one.

`record.py` had each release write its folder here. Never change or remake those files.
"""

import json
from pathlib import Path

import pytest

from classificoogle import load_model
from tests.released.record import METHODS, command_line, starter_inputs
from tests.support.service import running_service

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/commands.json"))
# Prose, and the names of click's classes.
FREE_TO_CHANGE = {"description", "summary", "title", "tags", "info", "param_type"}

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def lost(before, now, path=""):
    """Where `now` lacks or contradicts something in `before`. It may have more."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before.keys() - FREE_TO_CHANGE:
            yield from lost(before[key], now.get(key, "missing"), f"{path}/{key}")
    elif isinstance(before, list) and isinstance(now, list):
        for item in before:
            if all(list(lost(item, other)) for other in now):
                yield f"{path} lacks {item}"
    elif before != now:
        yield f"{path} was {before} and is {now}"


@pytest.mark.parametrize("method", METHODS)
def test_every_starter_page_gets_the_answer_that_it_got(release, method):
    if method == "semantic":
        pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    model, inputs = load_model(release / f"{method}.model"), dict(starter_inputs())
    for name, before in recorded(release, method).items():
        now = model.classify(**inputs[name])
        assert (now.category, now.uncertain) == (before["category"], before["uncertain"]), name
    assert model.classify(**inputs[name], explain=True).evidence


def with_arguments_in_order(commands):
    """Their recorded places count the options before them, on which no script depends."""
    for parameters in commands.values():
        places = sorted(int(name.split()[1]) for name in parameters if name.startswith("argument "))
        arguments = [parameters.pop(f"argument {place}") for place in places]
        parameters |= {f"argument {at}": each for at, each in enumerate(arguments)}
    return commands


def test_every_command_takes_what_it_took(release):
    before, now = map(with_arguments_in_order, (recorded(release, "commands"), command_line()))
    takes_more = ("/required was True and is False", "/multiple was False and is True")
    assert [each for each in lost(before, now) if not each.endswith(takes_more)] == []
    for command, parameters in before.items():
        added = now[command].keys() - parameters.keys()
        assert [name for name in added if now[command][name]["required"]] == []


def test_every_route_takes_and_gives_what_it_did(release):
    with running_service(release / "linear.model") as service:
        now = service.get("/openapi.json").json()
    before = recorded(release, "openapi")
    meant = (
        "/TrainRequest/properties/activate/default",  # A worse version is now held back.
        "/TrainRequest/properties/corpus/",  # The same names, or null beside `categories`.
        "/TrainRequest/required",
        # Only a model of scores, which no release had, gives null for these.
        "/Result/properties/category/type",
        "/Result/properties/confidence/type",
        "/LabelledPage/required",  # It may have a score instead.
    )
    assert [each for each in lost(before, now) if not any(it in each for it in meant)] == []
    for path, methods in before["paths"].items():
        for method in methods:
            assert demands(now, path, method) <= demands(before, path, method), (method, path)


def demands(document, path, method):
    """What a request must have: parameters, fields of its body, and the token."""
    operation = document["paths"][path][method]
    found = {each["name"] for each in operation["parameters"] if each["required"]}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        name = body["schema"].get("$ref", "").rpartition("/")[2]
        found.update(document["components"]["schemas"].get(name, {}).get("required", []))
    return found | (operation.keys() & {"security"})
