"""The built-in topics, each with examples by subtopic. All of them are model-written."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    description: str
    subtopics: dict[str, list[str]]
    # Taken off its score, where a false answer does more harm than a missed one.
    caution: float = 0.0


@cache
def topics() -> list[Topic]:
    folder = files("classificoogle").joinpath("starter/topics")
    listed = (file for file in folder.iterdir() if file.name.endswith(".toml"))
    found = (Topic(**tomllib.loads(file.read_text(encoding="utf-8"))) for file in listed)
    return sorted(found, key=lambda topic: topic.name)


def general_topics() -> dict[str, str]:
    """The description of each topic, by its name."""
    return {topic.name: topic.description for topic in topics()}
