"""Several categories, and levels, as files and folders give them."""

import json

import pytest
from openpyxl import Workbook

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import naming_notes
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.indexer.sources import Columns, read_links
from classificoogle.indexer.sources.definitions import read_category_list
from classificoogle.workflows.sources import Files, read_source
from tests.support.corpora import shared_path
from tests.support.readers import labels


def outcomes(records):
    return [each.labels.category if isinstance(each, Page) else each.code for each in records]


def read(*paths, **options):
    return outcomes(read_source(Files(paths, Columns(**options)), silent, False))


def written(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"category": ["B", " A", "B", "", None]}, ("A", "B")),
        ({"category": ["A"]}, "A"),
        ({"category": []}, None),
        ({"category": [3, 7.0]}, ("3", "7")),
        ({"category": ["A", "A > B"]}, "A > B"),
        ({"labels": ["A", "B"]}, ("A", "B")),
        ({"categories": ["A", "B"], "category": "C"}, "C"),
        ({"category": "A  >  > B"}, "A > B"),
        ({"tier1": "A"}, "A"),
        ({"labels": [{"name": "A"}]}, None),
        ({"category": [["A"], "B"]}, "bad_record"),
        ({"category": [0, 1, 0]}, "bad_record"),
        ({"category": ["A", "B" * 501]}, "bad_record"),
        ({"category": "A; B"}, "A; B"),
        ({"tier1": "A", "tier_2": "B", "Tier 3": None}, "A > B"),
        ({"tier1": "A", "tier2": "B", "category": "C"}, "C"),
    ],
)
def test_a_json_record(tmp_path, fields, label):
    assert read(written(tmp_path, "a.jsonl", json.dumps({"text": "soup", **fields}))) == [label]


def test_a_separator_parts_a_cell_and_a_written_list_needs_none(tmp_path):
    cells = ["B; A", "A;;", "A > x;B", "['A', 'B; C']", '[""A"",""B""]', "[A]; B", ""]
    rows = "".join(f'text {number},"{cell}"\n' for number, cell in enumerate(cells))
    assert read(written(tmp_path, "a.csv", f"text,category\n{rows}"), category_separator=";") == [
        *(("A", "B"), "A", ("A > x", "B"), ("A", "B; C"), ("A", "B"), ("B", "[A]"), None),
    ]


@pytest.mark.parametrize(
    ("names", "separator"),
    [
        (["A; B"], ";"),
        (["A|B", "C"], "|"),
        (["A", "A, B"], ","),
        (["['A', 'B']"], ","),
        (["Arts, Crafts and Design", "Sports > Hockey"], None),
    ],
)
def test_names_that_look_like_lists_get_a_note(names, separator):
    note = next(naming_notes(names), None)
    assert note.endswith(f"`category_separator` {separator!r}.") if separator else note is None


def test_levels_without_their_spaces_get_a_note():
    (note,) = naming_notes(["A>B", "A >C", "A >", "A > B", "<b>x</b>", ">100", "size>5"])
    assert "'A >', 'A >C', 'A>B'." in note


def test_tier_columns_are_found_in_a_sheet_and_in_a_list_of_links(tmp_path):
    book = Workbook()
    book.active.append(["Our pages"])
    book.active.append(["URL", "Tier 2", "Tier 1", "Tier 3"])
    for number, tiers in enumerate(
        [("Golf", "Sports"), (None, "Sports"), (), ("Golf",), ("A;B", "Sports"), ("A", "B;C")]
    ):
        book.active.append([f"https://example.test/{number}", *tiers])
    book.save(tmp_path / "a.xlsx")
    assert outcomes(read_links(tmp_path / "a.xlsx", Columns(category_separator=";"))) == [
        *("Sports > Golf", "Sports", None, "bad_record"),
        *(("Sports > A", "Sports > B"), "bad_record"),
    ]


def test_tier_columns_can_be_named(tmp_path):
    table = written(tmp_path, "a.csv", "text,Category,Subcategory\nsoup,Food,Soup\n")
    lines = written(tmp_path, "a.jsonl", '{"text": "a", "Category": "Food", "Subcategory": "Soup"}')
    assert read(table, lines) == ["Food"] * 2
    assert read(table, lines, tiers=("category", "subcategory")) == ["Food > Soup"] * 2
    with pytest.raises(ClassificoogleError, match="no column 'Kind'"):
        read(table, tiers=("Category", "Kind"))


def test_repeated_rows_add_up_across_files_only_on_request(tmp_path):
    first = written(tmp_path, "a.csv", "text,category\nsoup,A\nboat,B\nsoup,C\n")
    second = written(tmp_path, "b.jsonl", '{"text": "soup", "category": ["B"]}\nnot json')
    assert read(first, second) == ["A", "B", "C", "B", "bad_record"]
    added = [("A", "B", "C"), "B", "repeated", "repeated", "bad_record"]
    assert read(first, second, multi_label=True) == added


def test_rows_with_ids_of_their_own_add_up_by_their_text_and_lose_nothing(tmp_path):
    rows = [
        {"id": 1, "text": "soup", "category": "A"},
        {"id": 2, "text": "soup", "category": "B"},
        {"format": 1, "id": "1", "correction": "Arts, Crafts", "split": "test", "text": "soup"},
    ]
    path = written(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows)))
    columns = Columns(multi_label=True, category_separator=",")
    first, second, _ = read_source(Files([path], columns), silent, False)
    assert first.labels[:4] == (("A", "B"), None, "test", "Arts, Crafts")
    assert second.label == ("A", "B")


def test_repeated_links_add_up_however_they_are_spelled(tmp_path):
    rows = "id,url,category\n1,example.test,A\n2,https://EXAMPLE.test/#top,B\n"
    links = read_links(written(tmp_path, "a.csv", rows), Columns(multi_label=True))
    assert outcomes(links) == [("A", "B"), "repeated"]


def test_folders_give_levels_and_several_categories_on_request(tmp_path):
    for name, text in (("Food/Soup/a", "both"), ("Sports/b", "any"), ("Sports/Golf/c", "both")):
        written(tmp_path, f"{name}.html", f"<p>{text}")
    assert read(tmp_path) == ["Food", "Sports", "Sports"]
    assert read(tmp_path, nested_folders=True) == ["Food > Soup", "Sports", "Sports > Golf"]
    assert read(tmp_path, nested_folders=True, multi_label=True) == [
        *(("Food > Soup", "Sports > Golf"), "Sports", "repeated"),
    ]


def test_a_taxonomy_in_tiers_keeps_its_descriptions(tmp_path):
    rows = "ID,Level 1,Level 2,Description\n1,Food,,Meals\n2,Food,Soup\n3,,,\n"
    assert read_category_list(written(tmp_path, "a.csv", rows)).descriptions == {
        "Food": "Meals",
        "Food > Soup": "",
    }


def test_the_iab_taxonomy_is_read_as_it_is():
    found, ids = read_category_list(shared_path("formats/taxonomies/iab-content-3.1.tsv"))
    assert len(found) == len(ids) == 704
    assert (ids["Attractions"], ids["Attractions > Bars & Restaurants"]) == ("150", "179")
    assert {"Attractions", "Attractions > Bars & Restaurants"} < found.keys()
    assert set(found.values()) == {""}


def test_names_that_differ_only_in_case_get_a_note():
    (note,) = naming_notes(["Baking", "baking", "Garden", "1", "1.0"])
    assert "'1' and '1.0'; 'Baking' and 'baking'." in note


@pytest.mark.parametrize("marks", [[1, 0], [0.0, 1.0], [True, False], "[1, 0]", "[0. 1. 0.]"])
def test_marks_for_each_category_are_no_names(write, marks):
    rows = [{"text": "a", "labels": each} for each in (marks, ["1", "0"], [1], [1, 2])]

    assert labels(write(rows)) == ["bad_record", ("0", "1"), "1", ("1", "2")]
