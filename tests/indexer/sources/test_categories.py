from collections import Counter

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.definitions import read_category_list
from classificoogle.indexer.sources.directories import Chooser, read_categories, sample_per_category
from tests.support.messages import TYPED_LISTS
from tests.support.sources import write_workbook

EXPECTED = {"No": ["Top/A"], "Café bar": ["Top/B", "Top/C,_D"]}
FILES = {
    "a.json": '{"No": "Top/A", "Café bar": ["Top/B", "Top/C,_D"]}',
    "b.json": '[{"name": "No", "path": "Top/A"},'
    '{"name": "Café bar", "paths": ["Top/B", "Top/C,_D"]}]',
    "a.toml": '[categories]\nNo = "Top/A"\n"Café bar" = ["Top/B", "Top/C,_D"]',
    "a.yaml": "No: Top/A  # checked\nCafé bar:\n  - Top/B\n  - Top/C,_D",
    "a.csv": "Ours;\n\nPath;Category\nTop/A;No\nTop/B;Café bar\nTop/C,_D;Café bar",
    "a.tsv": "No\tTop/A\nCafé bar\tTop/B\tTop/C,_D",
    "a.txt": "# Ours\nNo: Top/A\r\nCafé bar = Top/B, Top/C,_D",
    "b.txt": "No Top/A\nCafé bar:\n  Top/B\n- Top/C,_D",
    "categories": "No,Top/A\nCafé bar,Top/B,Top/C,_D",
}
LINKS = [Page(url=f"http://{n}.test/", labels=Labels("ab"[n < 3])) for n in range(100)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_a_categories_file_in_any_usual_form(tmp_path, name, encoding):
    (tmp_path / name).write_text(FILES[name], encoding)

    assert read_categories(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(("typed", "meant"), TYPED_LISTS.items())
def test_typed_names_lose_their_list_marks(tmp_path, typed, meant):
    (tmp_path / "a.txt").write_text(typed)

    assert read_category_list(tmp_path / "a.txt").descriptions == meant


def test_only_the_names_of_a_list_need_numbers(tmp_path):
    (tmp_path / "a.txt").write_text("# Ours\n1. Travel:\n- trips\n2. Food: bread")

    assert read_categories(tmp_path / "a.txt") == {"Travel": ["trips"], "Food": ["bread"]}


def test_a_workbook_of_categories(tmp_path):
    rows = [["name", "paths"], *([name, *paths] for name, paths in EXPECTED.items())]

    assert read_categories(write_workbook(tmp_path / "a.xlsx", rows)) == EXPECTED


def test_a_path_alone_is_named_after_its_last_step(tmp_path):
    (tmp_path / "a.txt").write_text("Top/Internet/Protocols/\n")

    assert read_categories(tmp_path / "a.txt") == {"Protocols": ["Top/Internet/Protocols/"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Sport: Games, teams: all of it\nC++\n"),
        ("a.csv", 'name,description\nSport,"Games, teams: all of it"\nC++,\n'),
        ("a.yml", "Sport: >\n  Games, teams:\n  all of it\nC++:\n"),
        ("a.json", '{"Sport": "Games, teams: all of it", "C++": null}'),
    ],
)
def test_descriptions_are_optional(tmp_path, name, content):
    (tmp_path / name).write_text(content)

    assert read_category_list(tmp_path / name).descriptions == {
        "Sport": "Games, teams: all of it",
        "C++": "",
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "ID,Name\n007,Sport\n12,Sport > Golf\n,Food\n"),
        ("a.csv", "category,code\nSport, 007\nSport > Golf,12\nFood\nSport,007\n"),
        ("a.csv", "id,path\n007,Sport\n12,Sport > Golf\n,Food\n"),
        ("a.tsv", "Unique ID\tTier 1\tTier 2\n007\tSport\n12\tSport\tGolf\n\tFood\n"),
        ("a.yml", "- {id: 007, name: Sport}\n- {id: 12, name: Sport > Golf}\n- {name: Food}"),
        (
            "a.json",
            '[{"id": "007", "name": "Sport"}, {"name": "Sport > Golf","id": 12}, {"name": "Food"}]',
        ),
    ],
)
def test_ids_are_text_and_no_part_of_a_description(tmp_path, name, content):
    (tmp_path / name).write_text(content)

    descriptions, ids = read_category_list(tmp_path / name)

    assert descriptions == {"Sport": "", "Sport > Golf": "", "Food": ""}
    assert ids == {"Sport": "007", "Sport > Golf": "12"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"id": 1, "name": "A"}, {"id": 2, "name": "A"}]', "two ids"),
        ('[{"id": 1.10, "name": "A"}]', "ids as short texts"),
    ],
)
def test_an_id_that_is_in_doubt_is_refused(tmp_path, content, cause):
    (tmp_path / "a.json").write_text(content)

    with pytest.raises(ClassificoogleError, match=cause):
        read_category_list(tmp_path / "a.json")


@pytest.mark.parametrize("content", ["", "{", '{"a": 5}', '{"": "Top/A"}', "7"])
def test_a_bad_file_is_named(tmp_path, content):
    (tmp_path / "a.json").write_text(content)

    with pytest.raises(ClassificoogleError, match=r"a\.json") as raised:
        read_categories(tmp_path / "a.json")
    assert raised.value.code == "bad_categories"


def test_one_path_cannot_have_two_names():
    with pytest.raises(ClassificoogleError, match="both a and b"):
        Chooser({"a": ["Top/Arts"], "b": ["arts/"]})


def test_a_sample_has_different_urls_in_order_and_keeps_the_skips():
    skip = Skip("a:1", "bad_url", "No.")

    first, *sample = sample_per_category([*LINKS, skip, *LINKS], 10, seed=1)

    assert first is skip
    assert Counter(link.label for link in sample) == {"a": 10, "b": 3}
    assert sample == [link for link in LINKS if link in sample]


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    def sample(links, n, seed):
        return set(sample_per_category(links, n, seed))

    assert sample(LINKS, 10, 1) == sample(reversed(LINKS), 10, 1) != sample(LINKS, 10, 2)
    assert sample(LINKS, 10, 1) < sample(LINKS, 20, 1)


@pytest.mark.parametrize("text", ["path\n{}\n", "Title\nPaths\n{}\n", "count,Topic\n7,{}\n"])
def test_a_categories_file_may_have_only_paths(write, text):
    assert read_categories(write(text.format("Top/Home/Cooking"))) == {
        "Cooking": ["Top/Home/Cooking"]
    }
