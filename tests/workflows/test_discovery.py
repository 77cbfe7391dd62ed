"""Discovering groups in a corpus, and what accepting them does to its labels."""

import csv
import json
from collections import Counter
from dataclasses import replace

from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.queries import LABELLED
from classificoogle.engine.corpus.review import is_in_random_sample
from classificoogle.exploration.subjects import NO_ENCODER
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources import read_pages
from classificoogle.workflows.accepting import accept_groups
from classificoogle.workflows.corpora import export_corpus
from classificoogle.workflows.discovery import discover
from classificoogle.workflows.relabelling import relabel
from tests.support.encoders import code_of
from tests.support.pages import TOPICS, loaded, topic_of, topic_pages, trained, unlabelled


def found_groups():
    found = discover(Context(), "pages", 3, NO_ENCODER)
    return [(topic_of(group.pages[0].id), found.typical_ids(group)) for group in found.groups]


def test_the_command_prints_writes_and_accepts_the_same_groups(engine, cli, tmp_path):
    corpus = loaded(engine, unlabelled(topic_pages()))
    command = ("discover", "pages", "--encoder", "none")
    groups = json.loads(cli(*command, "--groups", 3, "--json").stdout)["groups"]
    assert sorted(sorted(set(map(topic_of, each["pages"]))) for each in groups) == [
        [topic] for topic in sorted(TOPICS)
    ]
    assert corpus.summary().unlabelled == 18

    done = cli(*command, "--output", tmp_path / "groups.csv", "--accept")
    with (tmp_path / "groups.csv").open(encoding="utf-8-sig") as file:
        written = {row["id"]: row["category"] for row in csv.DictReader(file)}
    assert written == {page: each["name"] for each in groups for page in each["pages"]}
    assert all(each["name"] in done.stdout for each in groups)
    assert corpus.summary().categories == Counter(written.values())


def test_too_few_pages_and_too_alike_ones(engine):
    copies = [Page(text="flour and an oven", id=str(n)) for n in range(5)]
    corpus = loaded(engine, [*topic_pages(), *copies[:3]])
    assert code_of(discover, Context(), "pages") == "too_few_pages"
    load_pages(corpus, copies)
    assert code_of(discover, Context(), "pages", 6) == "too_few_pages"
    found = discover(Context(), "pages", 3, NO_ENCODER)
    assert [len(group.pages) for group in found.groups] == [5]
    assert "too alike" in found.notes[0]


def test_a_group_never_replaces_a_sources_or_a_persons_label(engine):
    pages = unlabelled(topic_pages())
    corpus = loaded(engine, [*pages[:-1], replace(pages[-1], labels=Labels(split="test"))])
    groups = found_groups()
    correct(corpus, "Robots-0", "Mine")
    load_pages(corpus, [replace(pages[1], labels=Labels("Theirs"))])
    assert accept_groups(Context(), "pages", groups, "one").labelled == 15
    load_pages(corpus, [replace(pages[2], labels=Labels("Later"))])
    accepted = accept_groups(Context(), "pages", groups, "one")
    assert (accepted.labelled, accepted.corpus.unlabelled) == (14, 1)
    assert [corpus.page(page.id).label for page in pages[:4]] == [
        "Mine",
        "Theirs",
        "Later",
        "Robots",
    ]
    assert corpus.page("Robots-2").is_representative


def test_accepting_again_changes_only_what_that_discovery_has_labelled(engine):
    corpus = loaded(engine, unlabelled(topic_pages()))
    (_, first), (_, second), (_, third) = found_groups()

    def accept(discovery, *groups):
        return accept_groups(Context(), "pages", groups, discovery).corpus.categories

    accept("old", ("A", first), ("B", second))
    correct(corpus, second[0], "Mine")
    relabel(Context(), "pages", "A", "Renamed")
    assert accept("old", ("A", first)) == {"Renamed": 6, "Mine": 1}
    correct(corpus, second[0], None)
    assert accept("new", ("X", second)) == {"Renamed": 6, "X": 6}
    assert accept("old", ("B", second), ("C", third)) == {"X": 6, "C": 6}


def test_accepted_pages_do_not_measure_accuracy_and_leave_those_that_do(engine, tmp_path):
    pages = topic_pages(30)
    given = [page for page in pages if int(page.id.partition("-")[2]) < 7]
    corpus = loaded(engine, given + unlabelled(page for page in pages if page not in given))
    assert accept_groups(Context(), "pages", found_groups()).labelled == 36
    assert not any(page.grouped and is_in_random_sample(page) for page in corpus.scan(LABELLED))

    export_corpus(Context(), "pages", tmp_path / "pages.jsonl")
    copy = loaded(engine, read_pages(tmp_path / "pages.jsonl"), name="copy")
    for each in (corpus, copy):
        info = trained(each, "linear", each.name).info
        assert (info.page_count, info.evaluation["pages"]) == (21 + 36, 21)
        assert "labelled as a group" in info.warnings[0]
