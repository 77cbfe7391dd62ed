"""Files from real tools that a reader could take for something else, and say nothing."""

import csv
import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import naming_notes
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from classificoogle.indexer.sources.directories import read_categories
from classificoogle.indexer.sources.summary import SourceSummary
from tests.support.corpora import records
from tests.support.sources import brief, write_workbook

LONG = "Knead the dough and let it rise. " * 40


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        if isinstance(content, list):
            content, name = "".join(json.dumps(row) + "\n" for row in content), "pages.jsonl"
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def pages(path, *fields, **columns):
    return brief(read_pages(path, Columns(**columns)), *(fields or ("text", "category")))


def labels(path, **columns):
    return [
        each if isinstance(each, str) else each[0] for each in pages(path, "category", **columns)
    ]


def to_classify(path, **columns):
    return brief((each.entry for each in read_records(path, Columns(**columns))), "url", "text")


def refusal(read, path, **columns):
    with pytest.raises(ClassificoogleError) as raised:
        next(iter(read(path, Columns(**columns))))
    return f"{raised.value.code}: {raised.value}"


def account_of(path, **columns):
    summary = SourceSummary()
    list(read_pages(path, Columns(**columns), summary=summary))
    return [line.replace(f"{path.parent}/", "") for line in summary.lines]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Best rye loaf', "Servo arms", 'Pots, 12"'],
        ['"Best rye loaf', "Servo arms", "Pots"],
        ['"Best" rye loaf', 'Servo "arms"', '"Pots'],
        ['"Best rye loaf', 'A 3" servo', '"Pots" and "pans'],
    ],
)
def test_tab_separated_text_need_not_be_quoted(write, texts, step):
    rows = list(zip(texts, ("Baking", "Robotics", "Garden"), strict=True))
    lines = ("\t".join(row[::step]) + "\n" for row in [("text", "category"), *rows])

    assert pages(write("".join(lines), "a.tsv")) == rows


def test_a_quoted_cell_of_a_tab_separated_file_may_have_lines_and_tabs(write):
    html = "<ul>\n\t<li>One\n\t<li>Two"

    assert pages(write(f'category\thtml\nA\t"{html}"\n', "a.tsv"), "html") == [(html,)]


@given(st.lists(st.text('ab"\\,\n<', min_size=1, max_size=8), max_size=4))
def test_what_spark_writes_is_read_back(write, texts):
    texts = ['<meta name="description" content="rye">', *(f"x{text}" for text in texts)]
    path = write("category,text\n" + "".join(f"Baking,{spark_cell(text)}\n" for text in texts))

    assert pages(path) == [(text, "Baking") for text in texts]


def spark_cell(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"' if set(text) & set('",\n') else text


@pytest.mark.parametrize(
    "first", ["C:\\a, C:\\b", "a,\nb\\", 'a 12"', 'x",\ny', 'a" b\n' * 300_000], ids=range(5)
)
def test_sparks_rows_are_read_alike_before_and_after_one_that_shows_it(write, first):
    texts = [first, *["plain"] * 300, 'say "hi" now', first]
    path = write("category,text\n" + "".join(f"A,{spark_cell(text)}\n" for text in texts))

    assert pages(path, "text") == [(text,) for text in texts]


@pytest.mark.parametrize("rows", [['"a ""b"""', "{}", '"c,\\\\"'], ["{}", '"a ""b"""', '"c,\\\\"']])
def test_one_row_with_backslashes_does_not_change_how_others_are_read(write, rows):
    path = write("\n".join(["text,label", *(f"{row},A" for row in rows)]).format('"x \\"y\\" z"'))
    expected = [('a "b"',), ("c,\\\\",)]
    expected.insert(rows.index("{}"), "bad_record")

    assert pages(path, "text") == expected


def test_a_windows_path_long_before_an_escaped_quote_settles_nothing(write):
    rows = ['"C:\\\\a,b",A', *[f"{'a' * 1000},A"] * 1100, *['"say \\"hi\\", now",B'] * 2]

    assert pages(write("\n".join(["text,label", *rows])))[-2:] == [('say "hi", now', "B")] * 2


def test_sparks_file_may_be_cut_short(write):
    rows = "".join(f'A,"say \\"{n**5}\\" now"\n' for n in range(3000))
    packed = gzip.compress(f"category,text\n{rows}".encode())

    *found, last = pages(write(packed[: len(packed) // 2]), "text")

    assert found == [(f'say "{n**5}" now',) for n in range(max(len(found), 1000))]
    assert last == "damaged_source"


@pytest.mark.parametrize("count", [2, 199, 300])
@pytest.mark.parametrize("total", [["Total", 2], ["Grand Total:"], [None, "TOTAL", 2.5]])
def test_a_closing_total_is_no_page(tmp_path, total, count):
    rows = [["text", "label", "visits"], *[["Total", 1]] * count, ["a", "A"], total]
    path = write_workbook(tmp_path / "a.xlsx", rows)

    assert pages(path) == [*[("Total", "1")] * count, ("a", "A")]
    assert account_of(path)[1].startswith("Closing totals passed over: 1.")


def test_backslashes_in_ordinary_csv_stay(write):
    texts = ['say(\\"hi\\")', "C:\\pages\\", "a,\\\\b\\"]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("text", "category"), *((text, "A") for text in texts)])

    assert pages(write(buffer.getvalue()), "text") == [(text,) for text in texts]


@pytest.mark.parametrize("text", ["café", 'it\'s "café"\n\\', "it's café"])
def test_bytes_that_python_printed_are_decoded(write, text):
    row = {"text": repr(text.encode()), "category": "b'Caf\\xc3\\xa9'"}
    buffer = io.StringIO()
    csv.writer(buffer).writerows([row, row.values()])

    assert pages(write(buffer.getvalue())) == pages(write([row])) == [(text, "Café")]
    assert pages(write([{"html": repr(text.encode())}]), "html") == [(text.encode(),)]
    assert pages(write([{"text": "b'a' or 'b'"}]), "text") == [("b'a' or 'b'",)]


@pytest.mark.parametrize("rows_before", [1, 300])
@pytest.mark.parametrize(
    "second",
    [
        "category,text\nGarden,Prune the roses",
        "\ufeffText,Category\nPrune the roses,Garden",
        "id,label,notes,text\n7,Garden,,Prune the roses",
    ],
)
def test_columns_follow_a_second_header(write, second, rows_before):
    path = write("text,category\n" + "Knead it,Baking\n" * rows_before + second)

    assert pages(path) == [*[("Knead it", "Baking")] * rows_before, ("Prune the roses", "Garden")]


def test_a_row_of_words_that_name_columns_is_data(write):
    assert pages(write("text,label,tag\nOur list,Links,Website\n")) == [("Our list", "Links")]


@pytest.mark.parametrize("mark", ["NA", "NaN", "<NA>", "NULL", "\\N", "#N/A", "#REF!"])
def test_a_mark_for_a_missing_value_is_no_value(write, mark):
    path = write(f"html,text,category,site,split\n{mark},One,{mark},{mark},{mark}\n,Two,Baking,,")

    assert pages(path, "text", "category", "site", "split") == [
        *(("One", None, None, None), ("Two", "Baking", None, None))
    ]
    assert any(f"category is {mark!r}, taken for none" in line for line in account_of(path))


def test_na_is_a_name_among_codes_in_json_and_on_request(write):
    def table(*names):
        return write("text,category\n" + "".join(f"t{n},{name}\n" for n, name in enumerate(names)))

    assert labels(table("NA", "IN", "OP", "NULL")) == ["NA", "IN", "OP", None]
    assert labels(table("NA", "NA;OP"), category_separator=";") == ["NA", ("NA", "OP")]
    assert labels(table("NA", "IN"), missing="NA") == [None, "IN"]
    assert labels(table("NA", "Baking"), missing="") == ["NA", "Baking"]
    assert labels(table("NA", "?"), missing="?") == ["NA", None]
    assert labels(lines := write([{"text": "a", "category": "NA"}])) == ["NA"]
    assert labels(lines, missing="NA") == [None]
    assert "`missing` 'NA'" in next(naming_notes(["NA", "Baking"]))
    assert not list(naming_notes(["NA", "IN", "OP"]))


def test_one_and_one_point_zero_are_one_category_unless_others_have_fractions(write):
    assert labels(write("text,label\na,1\nb,1.0\nc,\nd,20.0")) == ["1", "1", None, "20"]
    assert labels(write("text,label\na,1.0\nb,1.1\nc,1.10")) == ["1.0", "1.1", "1.10"]


@pytest.mark.parametrize("other", ["1.1", "1.10", "1.0.1", "beta", "01"])
@pytest.mark.parametrize("count", [1, 1100])
def test_a_version_keeps_its_zero_wherever_the_other_names_stand(write, other, count):
    for names in (["1.0"] * count + [other], [other] + ["1"] * count + ["1.0"]):
        path = write("url,text,label\n" + "".join(f"a.test,a,{name}\n" for name in names))

        assert labels(path) == names == [name for (name,) in brief(read_links(path), "category")]


def test_whole_numbers_are_judged_over_all_shards_and_for_each_tier(write, tmp_path):
    write("text,tier1,tier2\na,1.0,3.0\nb,2.0,", "a.csv")
    write("text,tier1,tier2\nc,1.1,4.0", "b.csv")

    assert labels(tmp_path) == ["1.0 > 3", "2.0", "1.1 > 4"]


@pytest.mark.parametrize(("last", "expected"), [("2", ["1", "2"]), ("1.1", ["1.0", "1.1"])])
def test_whole_numbers_are_judged_in_a_pipe_too(monkeypatch, last, expected):
    content = io.BytesIO(f"text,label\na,1.0\nb,{last}".encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(content))

    assert labels(Path("-")) == expected


def test_numbers_in_json_are_read_by_their_value(write):
    def lines(*names):
        return write("".join(f'{{"text": "a", "label": {name}}}\n' for name in names), "a.jsonl")

    assert labels(lines("1.0", "null", "[2.0, 3]")) == ["1", None, ("2", "3")]
    assert labels(lines('"1.0"', '"2.0"')) == ["1.0", "2.0"]
    assert labels(path := lines("1.0", "1.1", "1.10")) == ["1", "1.1", "1.1"]
    assert "1.1 and 1.10 are the same" in account_of(path)[1]


def test_names_that_differ_only_in_case_get_a_note():
    (note,) = naming_notes(["Baking", "baking", "Garden", "1", "1.0"])
    assert "'1' and '1.0'; 'Baking' and 'baking'." in note


@pytest.mark.parametrize("marks", [[1, 0], [0.0, 1.0], [True, False], "[1, 0]", "[0. 1. 0.]"])
def test_marks_for_each_category_are_no_names(write, marks):
    rows = [{"text": "a", "labels": each} for each in (marks, ["1", "0"], [1], [1, 2])]

    assert labels(write(rows)) == ["bad_record", ("0", "1"), "1", ("1", "2")]


@pytest.fixture(params=["csv", "jsonl"])
def write_row(request, write):
    def write_row(**row):
        return write(
            [row] if request.param == "jsonl" else "\n".join(map(",".join, (row, row.values())))
        )

    return write_row


def test_a_sites_own_categories_do_not_outrank_a_label(write_row):
    path = write_row(text="a", categories="News", label="Baking")

    assert "`category_column`" in refusal(read_pages, path)
    assert labels(path, category="label") == ["Baking"]
    assert to_classify(path) == [(None, "a")]


@pytest.mark.parametrize(
    ("row", "label", "used"),
    [
        (
            {"Topic": "x", "Tier1": "A", "Tier2": "B"},
            "A > B",
            "'Tier1', 'Tier2'. Not used: 'Topic'.",
        ),
        ({"categories": "x", "category": "A"}, "A", "from 'category'. Not used: 'categories'."),
        ({"label": "A", "tier1": "x", "tier2": "y"}, "A", "Not used: 'tier1', 'tier2'."),
        ({"kind": "x"}, None, "text from 'text'; no category."),
    ],
)
def test_the_account_names_the_columns_that_were_and_were_not_used(write_row, row, label, used):
    path = write_row(text="a", **row)

    assert labels(path) == [label]
    assert account_of(path)[0].endswith(used)


def test_the_account_has_every_row(write):
    path = write("Our pages\ntext,label\na,A\n# Checked\ntext,label\nb,B,C\n")

    assert account_of(path) == [
        "Read 2 records from table.csv: text from 'text'; category from 'label'.",
        "Title rows passed over: 1. The first is table.csv:1.",
        "Remarks passed over: 1. The first is table.csv:4.",
        "Repeated headers passed over: 1. The first is table.csv:5.",
    ]


@pytest.mark.parametrize(
    "own",
    [
        {"correction": "We misspelt a name."},
        {"format": 3},
        {"id": "a", "format": 7},
        {"format": 1, "correction": "We misspelt a name.", "restored": True, "grouped": True},
        {"id": "a", "format": 1, "correction": "We misspelt a name.", "author": "Ann"},
    ],
)
def test_keys_named_like_an_exports_are_the_users_own(write, own):
    path = write([{"text": "a", "category": "A", **own}])

    assert pages(path, "label", "restored", "grouped") == [("A", False, False)]


@pytest.mark.parametrize("own", [{"format": 3, "author": "Ann"}, {"format": 2024, "pages": 2}])
def test_a_record_may_open_as_an_export_does(write, own):
    path = write([{"format": None, "id": "a", "text": "a", "category": "A", **own}])

    assert labels(path) == ["A"] == [label for (label,) in pages(path, "label")]


@pytest.mark.parametrize(
    "own",
    [
        {"format": 1, "label": "A", "correction": "We misspelt a name.", "text": "a"},
        {"format": 1, "text": "a", "category": "A", "correction": "We misspelt a name."},
        {"format": 2, "category": "A", "correction": "We misspelt a name.", "text": "a"},
    ],
)
def test_a_correction_is_a_label_only_as_an_export_writes_it(write, own):
    assert pages(write([{"format": None, "id": "a", **own}]), "label") == [("A",)]


def test_an_export_may_have_keys_added(write):
    row = {"format": 1, "id": "a", "category": "A", "correction": "B", "text": "a", "seen": True}
    row["corrected_at"] = "2026-01-01T00:00:00.000+00:00"

    assert pages(write([row]), "label") == [("B",)]
    assert "unsupported_format" in refusal(read_pages, write([row | {"format": 3}]))
    appended = {key: row[key] for key in ("format", "id", "category", "text")} | row
    assert pages(write([appended]), "label") == [("B",)]


def test_a_later_export_is_refused_from_its_first_record(write):
    path = write([{"format": 3, "id": "a", "category": "A", "text": "a"}])

    assert "unsupported_format" in refusal(read_pages, path)


def test_one_key_may_hold_html_and_text(write):
    cells = ["Knead it if a<b", "Let it rise", "<html><p>Bake it</p></html>"]
    path = write([{"content": cell, "category": "A"} for cell in cells])

    assert pages(path, "text", "html") == [(cells[0], None), (cells[1], None), (None, cells[2])]


@pytest.mark.parametrize(
    ("lead", "others"),
    [
        ("\ufeff", "Let it rise"),
        ("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", "Let it rise"),
        ("Warning: no cache\n", "<p>Let it rise</p>"),
    ],
)
def test_html_is_known_after_what_a_server_put_before_it(write, lead, others):
    cells = [f"{lead}<html><p>Bake it</p></html>", others, others]
    path = write([{"content": cell, "category": "A"} for cell in cells])

    assert pages(path, "text", "html")[0] == (None, cells[0])


def test_an_unread_file_among_shards_is_no_record_and_a_failure(write, tmp_path):
    write([{"text": "a", "category": "A"}])
    write("?", "more.avro")
    summary = SourceSummary()

    list(read_pages(tmp_path, Columns(), None, summary))

    assert summary.lines[0].startswith("Read 1 record ")
    assert "more.avro" in summary.failure.message


@pytest.mark.parametrize("is_sorted", [False, True])
def test_an_export_is_read_exactly(write, is_sorted):
    row = {"format": 1, "id": "a", "category": "1.0", "correction": "NA", "text": "b'a'"}
    path = write(json.dumps(row, sort_keys=is_sorted), "corpus.jsonl")

    assert pages(path, "category", "correction", "text", missing="NA") == [("1.0", "NA", "b'a'")]


@pytest.mark.parametrize(
    ("name", "text"), [("raw_content", "Knead it"), ("Inhalt", LONG), ("Scraped body", LONG[:300])]
)
def test_links_are_not_fetched_while_their_pages_may_be_beside_them(write_row, name, text):
    path = write_row(url="a.test", **{name: text})

    for read in (read_records, read_pages):
        assert "bad_columns" in (message := refusal(read, path))
        assert name in message
        assert "`text_column`" in message
    assert to_classify(path, text=name) == [("a.test", text)]
    assert to_classify(path, text="") == [("a.test", None)]
    assert brief(read_links(path), "url") == [("a.test",)]


def test_a_description_beside_a_link_is_a_note(write_row):
    path = write_row(url="a.test", description=LONG[:300], anchor_text="Our shop", content="blog")

    assert to_classify(path) == [("a.test", None)]


@pytest.fixture(params=["csv", "jsonl"])
def write_column(request, write):
    def write_column(name, cells, beside="url"):
        rows = [{beside: f"http://a.test/{n}", name: cell} for n, cell in enumerate(cells)]
        lines = [(beside, name), *(row.values() for row in rows)]
        return write(rows if request.param == "jsonl" else "\n".join(map(",".join, lines)))

    return write_column


@pytest.mark.parametrize("name", ["body", "content"])
def test_a_column_holds_pages_or_notes_throughout(write_column, name):
    bodies = ["Sold out", "<3 rye", "", *[LONG] * 150, *["Closed"] * 300]
    notes = [LONG, "blog", "shop"]

    assert [text for _, text in to_classify(write_column(name, bodies))] == bodies
    assert [text for _, text in to_classify(write_column(name, notes))] == [None] * 3


def test_a_column_may_hold_unnamed_pages_or_not_throughout(write_column):
    assert "`text_column`" in refusal(read_records, write_column("Inhalt", ["Zu", LONG, LONG]))
    assert to_classify(write_column("about", [LONG, "a", "b"]))[0] == ("http://a.test/0", None)


def test_a_column_holds_links_throughout(write_column):
    path = write_column("remark", ["http://b.test/", "new", "old"], beside="Address")

    assert to_classify(path) == [(f"http://a.test/{n}", None) for n in range(3)]


def test_a_key_that_turns_up_late_is_judged_by_its_values_too(write):
    bodies = ["Sold out", LONG, LONG]
    path = write([{"url": "a.test"}] * 250 + [{"url": "a.test", "body": b} for b in bodies])

    assert [text for _, text in to_classify(path)] == [None] * 250 + bodies


def test_a_later_record_with_an_unnamed_page_costs_only_itself(write):
    path = write([{"url": "a.test"}, {"url": "b.test", "page": {"raw_content": LONG}}])

    assert to_classify(path) == [("a.test", None), "bad_columns"]


@pytest.mark.parametrize("count", [1, 1500])
@pytest.mark.parametrize("option", [{"category": "lable"}, {"tiers": ("lable",)}, {"id": "lable"}])
def test_a_misspelt_key_is_refused_before_any_page(write, option, count):
    path = write([{"text": "a", "label": "A"}] * count)

    assert "no key 'lable'" in (message := refusal(read_pages, path, **option))
    assert "Did you mean 'label'?" in message


def test_a_chosen_key_may_turn_up_late_but_must_turn_up(write):
    path = write([*[{"text": "a"}] * 1500, {"text": "b", "kind": "B"}])

    assert labels(path, category="kind") == [*[None] * 1500, "B"]
    with pytest.raises(ClassificoogleError, match="no key 'section'"):
        labels(path, category="section")


def test_a_dotted_path_reaches_a_nested_field(write):
    row = {"doc": {"Body": "a"}, "meta": {"warc.url": "a.test", "tags": [{"name": "A"}]}, "x.y": 7}
    path = write([row, {"doc": {"body": "b"}, "meta": None}])
    paths = {
        "text": "doc.body",
        "url": "meta.warc.url",
        "category": "meta.tags.0.name",
        "id": "x.y",
    }

    assert pages(path, *paths, **paths) == [("a", "a.test", "A", "7"), ("b", None, None, None)]
    assert next(read_records(path, Columns(**paths))).cells == list(row.values())
    assert "Did you mean 'doc.Body'?" in refusal(read_pages, path, text="Body")


@given(st.integers(-(10**30), 10**30))
def test_an_integer_is_read_exactly_wherever_it_stands(write, number):
    row = {"text": "a", "category": number, "hash": number, "meta": {"ids": [number]}}

    assert labels(path := write([row])) == [str(number)]
    assert repr(next(read_records(path)).cells) == repr(list(row.values()))


def test_a_site_crawlers_export_is_a_list_of_links(write):
    path = write("Address,Content,Category\nhttp://a.test/,text/html; charset=UTF-8,Baking\n")

    assert "holds links, not pages" in refusal(read_pages, path)
    assert brief(read_links(path), "url", "category") == [("http://a.test/", "Baking")]
    assert to_classify(path) == [("http://a.test/", None)]


def test_a_record_of_such_an_export_is_a_link_too(write):
    path = write([{"Address": "http://a.test/", "Content": "text/html", "Category": "Baking"}])

    assert brief(read_links(path), "url", "category") == [("http://a.test/", "Baking")]
    assert to_classify(path) == [("http://a.test/", None)]


def test_the_figures_of_a_report_are_no_categories(write):
    rows = "".join(f"http://a.test/{n},{n % 2},{n % 3},{n % 2}.5%,1.{n % 2}\n" for n in range(8))
    path = write("Top pages,Clicks,Impressions,CTR,Position\n" + rows)

    assert brief(read_links(path), "url", "category") == [
        (f"http://a.test/{n}", None) for n in range(8)
    ]


def test_a_data_frames_index_and_a_long_name_for_the_text(write):
    path = write(",website_url,cleaned_website_text,Category\n0,http://a.test/,rye loaf,Food\n")

    assert pages(path, "url", "text", "category") == [("http://a.test/", "rye loaf", "Food")]
    assert to_classify(path) == [("http://a.test/", "rye loaf")]


@pytest.mark.parametrize("text", ["path\n{}\n", "Title\nPaths\n{}\n", "count,Topic\n7,{}\n"])
def test_a_categories_file_may_have_only_paths(write, text):
    assert read_categories(write(text.format("Top/Home/Cooking"))) == {
        "Cooking": ["Top/Home/Cooking"]
    }


def test_a_formula_that_was_never_worked_out_is_accounted_for(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", '=UPPER("b")']])

    assert labels(path) == [None]
    assert account_of(path)[1].startswith("Formulas without a saved value")
    assert account_of(path)[1].endswith(": 1. The first is a.xlsx:Sheet!B2.")


def test_bytes_in_parquet_may_be_pages_and_ids(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    ids, contents = [b"\xff\x01", b"\xfe\x01"], [b"<p>" + LONG.encode(), b"<p>caf\xe9"]
    table = {"id": ids, "url": ["a.test", "b.test"], "icon": [b"\x89PNG " * 999] * 2}
    pq.write_table(pa.table(table | {"content": contents}), path := tmp_path / "a.parquet")
    pq.write_table(pa.table(table), links := tmp_path / "links.parquet")

    found = brief((record.entry for record in read_records(path)), "id", "html")

    assert found == pages(path, "id", "html") == [("ff01", contents[0]), ("fe01", contents[1])]
    assert to_classify(links) == [("a.test", None), ("b.test", None)]


def test_a_workbook_has_the_same_conventions(tmp_path):
    rows = [["text", "label"], ["a", "#N/A"], ["b", "1.0"], ["label", "text"], [1, "c"]]

    assert pages(write_workbook(tmp_path / "a.xlsx", rows)) == [("a", None), ("b", "1"), ("c", "1")]


@pytest.mark.parametrize(
    ("name", "parts", "codes"),
    [
        ("a.jsonl", (b'{"text":"a","b":[', b"{},", b"{}]}"), ["too_large"]),
        ("a.json", (b'[{"text":"a","b":[', b"{},", b"{}]}]"), ["bad_source"]),
        ("a.csv", (b"text,label\n", b",,,", b"\na,A"), ["too_large", ()]),
    ],
)
def test_a_small_file_of_countless_values_is_not_built_in_memory(write, name, parts, codes):
    content = parts[0] + parts[1] * 5_000_000 + parts[2]
    path = write(gzip.compress(content, 1), name)
    tracemalloc.start()
    try:
        found = brief(read_pages(path))
    except ClassificoogleError as error:
        found = [error.code]
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    assert found == codes
    assert peak < 7 * len(content)


def test_swecore_keeps_its_category_na_as_json_and_as_a_table(shared, write):
    rows = [(row["html"][:100], ";".join(row["category"])) for row in records("swecore")]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("html", "category"), *rows])

    expected = labels(shared / "corpora/swecore.jsonl.xz")

    assert "NA" in expected
    assert labels(write(buffer.getvalue()), category_separator=";") == expected
