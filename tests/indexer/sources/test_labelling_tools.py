"""Labels as Prodigy, Label Studio, doccano, Annif and Hugging Face export them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.labels import label_of
from classificoogle.indexer.sources import Columns, read_pages
from classificoogle.indexer.sources.preview import preview
from tests.indexer.sources.test_roles import in_each_format
from tests.support.readers import labels, links, pages, refusal, summary_of, to_classify
from tests.support.sources import zipped

BOTH = ("Baking", "Robotics")


def rows_of(**columns):
    rows = zip(*columns.values(), strict=True)
    return [
        {"text": f"Page {n}", **dict(zip(columns, row, strict=True))} for n, row in enumerate(rows)
    ]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"label": ["A"] * 3, "answer": ["accept", "reject", "ignore"]}, ["A", None, None]),
        ({"label": ["A", "B"], "answer": ["reject", "Knead it"]}, ["A", "B"]),
        ({"label": ["Baking", json.dumps({"choices": BOTH})]}, ["Baking", BOTH]),
        ({"label": [str(list(BOTH)), "[]", "[draft]", "{x}"]}, [BOTH, None, "[draft]", "{x}"]),
        ({"label": [0, 1, 2, -1]}, ["0", "1", "2", None]),
        ({"label": [-1, -1]}, [None, None]),
        ({"label": [-1, 0, 1]}, ["-1", "0", "1"]),
        ({"label": [-2, -1, 0, 1, 2]}, ["-2", "-1", "0", "1", "2"]),
        ({"label": [0, 1], "label_text": list(BOTH)}, list(BOTH)),
        ({"category": [0, 1], "category_name": list(BOTH)}, list(BOTH)),
        ({"label": ["A", "B"], "label_text": ["About A", "About B"]}, ["A", "B"]),
        ({"is_new": [1, 0], "hasImage": [0, 1]}, [None, None]),
        ({"label": ["A", "B"], "new": [1, 0], "paid": [0, 1]}, ["A", "B"]),
        (
            {"subject_uris": ["<http://v.test/a> <http://v.test/b>"]},
            [("http://v.test/a", "http://v.test/b")],
        ),
    ],
)
def test_labels_mean_the_same_in_every_format(tmp_path, columns, expected):
    for path in in_each_format(tmp_path, rows_of(**columns)):
        assert labels(path) == expected, path.suffix


def test_prodigys_answers(write):
    path = write(
        rows_of(accept=[list(BOTH), [], ["Baking"]], answer=["accept", "accept", "ignore"])
    )

    assert labels(path) == [BOTH, None, None]
    assert "not 'accept', read without their label: 1." in summary_of(path)[1]
    assert labels(path, category="answer") == ["accept", "accept", "ignore"]


def test_label_studios_json(write):
    assert labels(write(rows_of(label=[{"choices": BOTH}, {"choices": BOTH[:1]}]))) == [
        BOTH,
        "Baking",
    ]
    task = {"annotations": [{"result": [{"value": {"choices": BOTH}}]}], "data": {"text": "Rye"}}
    path = write(json.dumps([task]), "project.json")

    assert "'data.text' may hold the pages" in refusal(read_pages, path)
    assert pages(path, text="data.text", category="annotations.0.result.0.value") == [("Rye", BOTH)]


@pytest.mark.parametrize("between", [0, 300])
def test_doccanos_joined_labels_are_known_by_their_parts(write, between):
    def table(*names):
        return "text,label\n" + "a,C#\n" * between + "".join(f"a,{name}\n" for name in names)

    joined = table("Baking#Robotics", "Baking", "Robotics", "Baking#Rye", "Team #1")
    expected = ["C#"] * between + [BOTH, *BOTH, ("Baking", "Rye"), "Team #1"]

    assert labels(write(joined)) == expected
    assert labels(write(zipped({"ann.csv": joined, "bo.csv": joined}), "a.zip")) == expected * 2
    assert labels(write(joined), category_separator=";")[between] == "Baking#Robotics"
    assert labels(write(table("Issue#1", "Issue")))[between:] == ["Issue#1", "Issue"]


def test_minus_one_is_kept_or_dropped_on_request(write):
    assert labels(path := write("text,label\na,-1.0\nb,0.0\nc,1.0\nd,2.0")) == [None, "0", "1", "2"]
    assert "Labels -1, taken for none" in summary_of(path)[1]
    assert labels(path, missing="") == ["-1", "0", "1", "2"]
    assert labels(write(rows_of(label=[-1, 0, 1])), missing="-1") == [None, "0", "1"]


@pytest.mark.parametrize("name", ["-1", "['A']", "<http://v.test/a>"])
def test_our_own_export_is_exact(write, name):
    assert labels(write([{"format": 2, "id": "1", "category": name, "text": "a"}])) == [name]


@given(st.lists(st.lists(st.booleans(), min_size=3, max_size=3), min_size=1, max_size=5))
def test_indicators_give_the_categories_that_they_mark(write, rows):
    rows = [[True, False, False], *rows]
    lines = [",".join(["a", *(str(int(mark)) for mark in row)]) for row in rows]
    expected = [label_of(n for n, mark in zip("XYZ", row, strict=True) if mark) for row in rows]

    assert labels(write("\n".join(["text,X,Y,Z", *lines]))) == expected


@pytest.mark.parametrize("page", ["text", "html"])
def test_indicators_are_found_beside_any_page_in_any_format(tmp_path, page):
    marks = [{"Baking": 1, "Robotics": 0}, dict.fromkeys(BOTH, 1), dict.fromkeys(BOTH, 0)]
    own = [{page: f"<p>Page {year}", "year": year} for year in (2020, 2021, 2022)]

    for path in in_each_format(tmp_path, list(map(dict.__or__, own, marks))):
        assert labels(path) == labels(path, indicators=BOTH) == ["Baking", BOTH, None]
        assert labels(path, category="") == [None] * 3
    for path in in_each_format(tmp_path, list(map(dict.__or__, marks, own))):
        assert "`indicator_column`" in refusal(read_pages, path)


@pytest.mark.parametrize("last", [{}, {"year": 2020}])
@pytest.mark.parametrize("flags", [("depth", "retries"), ("from_cache", "paywalled")])
def test_what_a_crawler_notes_is_no_category(tmp_path, flags, last):
    rows = [{"html": f"<p>Page {n}", flags[0]: 1, flags[1]: n, **last} for n in (0, 1)]

    for path in in_each_format(tmp_path, rows):
        assert labels(path) == [None, None]
        assert labels(path, indicators=flags)[0] == flags[0]


def test_a_category_may_be_named_like_a_crawlers_note(write):
    assert labels(write("text,Errors,Billing,Login\na,1,0,0\nb,0,1,0")) == ["Errors", "Billing"]


@pytest.mark.parametrize("last", [{}, {"year": 2020}])
def test_an_object_without_the_others_category_is_unlabelled(write, last):
    rows = [row | last for row in rows_of(new=[1, 0, 1], paid=[0, 1, 1])]
    rows[1]["label"] = "A"

    assert labels(write(rows)) == [None, "A", None]


def test_flags_beside_links_are_no_categories(write):
    unlabelled = [("a.test", None), ("b.test", None)]

    assert links(write("url,https,indexed,visits\na.test,1,0,70\nb.test,1,1,8")) == unlabelled
    assert links(path := write("url,nofollow,sponsored\na.test,1,0\nb.test,0,0")) == unlabelled
    assert links(path, indicators=("nofollow",))[0] == ("a.test", "nofollow")


def test_indicators_can_be_named_or_declined(write):
    path = write("Baking,Robotics,text,source\nTRUE,,a,x\n1,1,b,y\n0,maybe,c,z")

    assert labels(path, indicators=BOTH) == ["Baking", BOTH, "bad_record"]
    path = write("text,Baking,Robotics\na,1,0")
    assert labels(path, category="") == [None]
    shown = preview(path, Columns(), with_labels=True)
    assert [column.role for column in shown.columns] == ["text", "indicator", "indicator"]


def test_an_odd_cell_or_column_does_not_hide_the_indicators(write):
    table = "text,Baking,Robotics\na,1,0\nb,1,1\nc,n/a,1\nd,about 1,0\nTotal,2,2"

    assert labels(write(table)) == ["Baking", BOTH, "Robotics", "bad_record"]
    assert "`indicator_column`" in refusal(read_pages, write("text,A,B,note\na,1,0,x\nb,0,1,y"))


@pytest.mark.parametrize("name", ["corpus.tsv", "corpus.txt"])
def test_annifs_lines(write, name):
    path = write(
        '"Knead" it\t<http://v.test/a>\r\nBoth, too\t<http://v.test/a> <http://v.test/b>\nNone',
        name,
    )

    assert pages(path) == [
        ('"Knead" it', "http://v.test/a"),
        ("Both, too", ("http://v.test/a", "http://v.test/b")),
        ("None", None),
    ]
    assert to_classify(path)[0] == (None, '"Knead" it')
