"""The workbook that a list comes back as."""

import datetime
import re
from dataclasses import replace
from zipfile import ZipFile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.evaluation.standing import accuracy_lines
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.table import Layout
from classificoogle.indexer.sources import Columns, read_records
from classificoogle.indexer.sources.records import Record
from classificoogle.methods.info import ModelInfo
from classificoogle.workflows.classifying.lists import classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from tests.support.sites import Reply
from tests.support.sources import TOPICS, topic_model, topic_page, write_workbook, zipped

OURS = ("Category", "Confidence", "Needs a check", "Why check", "What went wrong", "Page title")
ROBOTS = topic_page("Robotics")
ANSWER = {"category": "a", "categories": ["a"], "confidence": 0.5, "uncertain": False}
ANSWER |= {"reliable_category": "a"}
INFO = ModelInfo("linear", ["a"], pages={"a": 9})


@pytest.fixture(scope="module")
def classified(tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "topics.model"
    topic_model().save(model)

    def run(*paths, **options):
        output = paths[0].with_name("labelled.xlsx")
        crawling = CrawlOptions(allow_private=True, delay=0, retries=0)
        how = (Columns(), crawling, ClassifyOptions(**options), 1)
        classify_list(Context(), str(model), list(map(str, paths)), output, *how)
        return output

    return run


def answered(path, records, answers=None, model=INFO, **layout):
    with labelled_table([path], Layout(model=model, **layout)) as table:
        for at, record in enumerate(records):
            table.add(record, answers[at] if answers else ANSWER)
    return openpyxl.load_workbook(path)


def summary(book):
    return {first: tuple(rest) for first, *rest in book["Summary"].values}


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def analysts_workbook(path, links):
    book = openpyxl.Workbook()
    sheet, rates = book.active, book.create_sheet("Rates")
    sheet.title = "Ann's leads"
    sheet.append(["Leads for the third quarter"])
    sheet.merge_cells("A1:H1")
    sheet.append([])
    sheet.append(["Company", "Zip", "Website", "Category", "Share", "Value", "Seen"])
    for row, link in enumerate(links, 4):
        seen = datetime.datetime(2024, 2, row)
        sheet.append([f"# {row} Ltd", 2134, link, "mine", 0.125, f"=E{row}*Rates!$B$1", seen])
        for column, shown in zip("BEFG", ("00000", "0.0%", "#,##0 €", "d mmm yy"), strict=True):
            sheet[f"{column}{row}"].number_format = shown
    for cell in sheet[3]:
        cell.font, cell.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", "1F4E78")
    sheet["A4"].comment = Comment("Call back", "")
    sheet.column_dimensions.group("G", "Z", hidden=False)
    sheet.column_dimensions["G"].width = 12
    rates.append(["Rate", 8000])
    rates.add_chart(chart := BarChart(), "D2")
    chart.add_data(Reference(rates, 2, 1))
    book.save(path)
    # As Excel saves it, with the value of each formula.
    saved = parts(path)
    name = "xl/worksheets/sheet1.xml"
    saved[name] = saved[name].replace(b"<v></v>", b"<v/>").replace(b"<v/>", b"<v>1000</v>")
    path.write_bytes(zipped(saved))
    return path


def test_a_workbook_comes_back_with_every_cell_unchanged(classified, sites, tmp_path):
    failing = {f"/{status}": Reply(status=status) for status in (403, 404, 410, 500)}
    pages = {"/": ROBOTS, "/sheet": f"<title>=2+2</title>{TOPICS['=1+1']}", "/odd": "Zebras graze"}
    pages["/parked"] = "<title>This domain is for sale</title><p>Buy this domain. It is parked."
    site = sites.add(pages | failing)
    links = [None, *map(site.url, [*pages, *failing]), "n/a"]
    original = analysts_workbook(tmp_path / "leads.xlsx", links)

    output = classified(original)

    for data_only in (True, False):
        before, after = (openpyxl.load_workbook(p, data_only=data_only) for p in (original, output))
        for old in (cell for sheet in before for row in sheet.rows for cell in row if cell.value):
            new = after[old.parent.title][old.coordinate]
            assert (new.value, new.data_type, new._style) == (old.value, old.data_type, old._style)
        assert after.active["F4"].value == (1000 if data_only else "=E4*Rates!$B$1")
    changed = {name for name, content in parts(original).items() if parts(output)[name] != content}
    assert {name for name in changed if not name.endswith(".rels")} == {
        *("[Content_Types].xml", "xl/workbook.xml", "xl/styles.xml", "xl/worksheets/sheet1.xml")
    }
    sheet = after.active
    header, *rows = sheet.iter_rows(min_row=3, min_col=8, values_only=True)
    assert header == ("Predicted category", *OURS[1:])
    assert [row[0] for row in rows[:3]] == [None, "Robotics", "=1+1"]
    assert (rows[1][2], rows[2][5], rows[3][2]) == ("No", "=2+2", "Yes")
    assert {sheet["H6"].data_type, sheet["M6"].data_type} == {"s"}
    assert (sheet["I5"].number_format, sheet["H3"]._style) == ("0%", sheet["G3"]._style)
    assert {row[:4] for row in rows[4:]} == {(None,) * 4}
    assert [row[4] for row in rows[4:]] == [
        "The page is a parked domain or a server's placeholder",
        "The site refused access (403)",
        "The page was not found (404)",
        "The page has been removed for good (410)",
        "The site had a server error (500)",
        "No usable link",
    ]
    assert sheet.auto_filter.ref == "A3:M13"
    counts = {name: cells[0] for name, cells in summary(after).items()}
    assert (counts["All rows"], counts["No answer"], counts["No usable link"]) == (10, 7, 2)
    assert len(after["Summary"]._charts) == 1

    again = openpyxl.load_workbook(classified(output.rename(tmp_path / "again.xlsx")))
    assert again.sheetnames == ["Ann's leads", "Rates", "Summary", "Summary 2"]
    assert (again.active["N3"].value, again.active["N5"].value) == (
        "Predicted category (2)",
        "Robotics",
    )


def test_the_rows_of_a_csv_file_keep_their_text_and_their_numbers(classified, tmp_path):
    lines = [
        "Leads",
        "",
        "Zip,Staff,Share,Category,Text",
        f"02134,7,12.5%,=A1,{TOPICS['Robotics']}",
    ]
    (path := tmp_path / "a.csv").write_text("\n".join([*lines, "", "10001,,1.10,b,"]))

    sheet = openpyxl.load_workbook(classified(path)).active

    assert list(sheet.iter_rows(max_col=4, values_only=True)) == [
        ("Leads", None, None, None),
        (None,) * 4,
        ("Zip", "Staff", "Share", "Category"),
        ("02134", 7, "12.5%", "=A1"),
        (None,) * 4,
        ("10001", None, "1.10", "b"),
    ]
    assert (sheet["D4"].data_type, sheet["F4"].value) == ("s", "Robotics")
    assert (sheet["J6"].value, sheet.auto_filter.ref) == ("The page has no text", "A3:K6")


def test_a_filter_or_several_inputs_give_a_new_workbook(classified, tmp_path):
    rows = [["text"], *zip(TOPICS.values())]
    path = write_workbook(tmp_path / "a.xlsx", rows, Notes=[["Monday"]])

    twice = openpyxl.load_workbook(classified(path, path))
    kept = openpyxl.load_workbook(classified(path, keep=["Robotics"]))

    assert [row[1] for row in twice.active.values] == ["Category", *TOPICS, *TOPICS]
    assert [row[1] for row in kept.active.values] == ["Category", "Robotics"]
    assert kept.sheetnames == ["Labelled", "Summary"]


def test_a_filter_on_whole_columns_takes_ours_in(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["Name", "url"], ["A", "a.test"]])
    book = openpyxl.load_workbook(path)
    book.active.auto_filter.ref = "A:B"
    book.save(path)

    assert answered(tmp_path / "out.xlsx", read_records(path)).active.auto_filter.ref == "A1:H2"


def test_an_excel_table_takes_our_columns_in(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["Name", "url"], ["A", "a.test"]])
    book = openpyxl.load_workbook(path)
    book.active.add_table(Table(displayName="Leads", ref="A1:B2"))
    book.save(path)

    sheet = answered(tmp_path / "out.xlsx", read_records(path)).active

    table = sheet.tables["Leads"]
    assert (table.ref, table.autoFilter.ref, sheet.auto_filter.ref) == ("A1:H2", "A1:H2", None)
    assert table.column_names == ["Name", "url", *OURS]
    assert sheet.parent.sheetnames == [sheet.title, "Summary"]


@pytest.mark.parametrize("obstacle", ["note", "note that adjoins", "query", "filter"])
def test_answers_that_sorting_would_leave_behind_get_their_own_sheet(tmp_path, obstacle):
    rows = [["Leads"], ["Name", "url"], ["B", "b.test"], ["=UPPER(B4)", "a.test"]]
    book = openpyxl.load_workbook(path := write_workbook(tmp_path / "a.xlsx", rows))
    if obstacle == "filter":
        book.active.auto_filter.ref = "A1:B4"
    else:
        kind = "queryTable" if obstacle == "query" else None
        book.active.add_table(Table(displayName="Leads", ref="A2:B4", tableType=kind))
    if obstacle.startswith("note"):
        note = book.active["K3" if obstacle == "note" else "C3"]
        note.value, note.hyperlink = "Call in May", "http://diary.test/"
    book.active["B3"].hyperlink = "http://b.test/"
    book.active["A4"] = "=UPPER(B4)"
    book.save(path)
    saved, own = parts(path), "xl/worksheets/sheet1.xml"
    saved[own] = re.sub(rb"(><f>.*</f>)<v(></v| ?/)>", rb' t="str"\1<v>A.TEST</v>', saved[own])
    path.write_bytes(zipped(saved))
    answers = [ANSWER | {"categories": [name]} for name in "ba"]

    book = answered(tmp_path / "out.xlsx", read_records(path), answers)

    assert parts(tmp_path / "out.xlsx")[own] == saved[own]
    assert {table.ref for table in book.active.tables.values()} <= {"A2:B4"}
    header, *body = list(book["Results"].values)[1:]
    assert header == ("Name", "url", *OURS)
    assert [row[:3] for row in body] == [("B", "b.test", "b"), ("A.TEST", "a.test", "a")]
    assert book["Results"].auto_filter.ref == "A2:H4"
    linked = [cell for row in book["Results"] for cell in row if cell.hyperlink]
    assert [(cell.coordinate, cell.hyperlink.target) for cell in linked] == [
        ("B3", "http://b.test/")
    ]
    assert "in the sheet Results" in str(summary(book))


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ([["a.test"]], ("url", "Category")),
        ([["Prospects"], ["a.test"]], ("Prospects", "Category")),
        ([["a.test", "mine"]], ("a.test", "mine")),
    ],
)
def test_a_sheet_without_a_header(tmp_path, rows, first):
    book = answered(tmp_path / "out.xlsx", read_records(write_workbook(tmp_path / "a.xlsx", rows)))

    assert next(book.active.values)[:2] == first
    assert list(book.active.values)[-1][: len(rows[-1]) + 1] == (*rows[-1], "a")
    assert any("C: Category" in str(line) for line in summary(book)) == ("mine" in first)


def test_a_workbook_that_was_edited_meanwhile_is_refused(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["url"], ["a.test"]])
    records = list(read_records(path))
    write_workbook(path, [["url"], ["http://b.test/new"], ["a.test"]])

    with pytest.raises(ClassificoogleError, match="changed while"):
        answered(tmp_path / "out.xlsx", records)


@settings(max_examples=20)
@given(st.lists(st.sampled_from([None, "a.test", "n/a"]), max_size=8), st.integers(0, 3), st.text())
def test_each_answer_stands_beside_its_own_row(tmp_path, links, above, title):
    rows = [*[[]] * above, [None, "url"], *([None, link] for link in [*links, "b.test"])]
    records = list(read_records(write_workbook(tmp_path / "a.xlsx", rows)))
    answers = [ANSWER | {"categories": [record.cells[1]], "title": title} for record in records]

    sheet = answered(tmp_path / "out.xlsx", records, answers).active

    below = list(sheet.iter_rows(min_row=above + 2, min_col=2, max_col=3, values_only=True))
    assert below == [(link, link) for link in [*links, "b.test"]]
    assert "f" not in {cell.data_type for row in sheet.rows for cell in row}


def test_tiers_cover_all_categories_and_junk_gets_none(tmp_path):
    several = ANSWER | {"categories": ["Sports > Golf", "Sports > Hockey", "Food"]}
    junk = ANSWER | {"uncertain": True, "uncertain_because": "login_wall"}

    book = answered(tmp_path / "out.xlsx", [Record(Page())] * 2, [several, junk], depth=2)

    header, first, second = book.active.values
    assert header[:3] == ("Category", "Tier 1", "Tier 2")
    assert first[1:3] == ("Sports; Food", "Golf; Hockey")
    assert second == (*[None] * 6, "The page is a demand to log in", None)
    assert summary(book)["Food"] == (1, 1, 0)


def test_scores_are_counted_in_bands(tmp_path):
    answers = [{"score": score, "uncertain": False} for score in (-0.2, 2.5, 2.7, 5.3)]
    model, records = replace(INFO, score_range=[0, 5]), [Record(Page())] * 4

    book = answered(tmp_path / "out.xlsx", records, answers, model, gives_scores=True)

    assert [row[0] for row in book.active.values] == ["Score", -0.2, 2.5, 2.7, 5.3]
    bands = ("Below 0.5", "2 to 2.5", "2.5 to 3", "4.5 and above")
    assert [summary(book)[band][0] for band in bands] == [1, 0, 2, 1]


def test_a_workbook_without_rows_has_its_headings(tmp_path):
    assert list(answered(tmp_path / "out.xlsx", []).active.values) == [OURS]


def test_only_people_s_labels_measure_accuracy():
    agreement = {"measure": "share", "value": 0.9, "interval": [0.8, 0.95], "pages": 100}
    teacher = {"models": ["big"], "labelled": 9, "agreement": agreement, "against_people": None}
    measured = {"accuracy": 0.75, "pages": 40, "interval": [0.6, 0.86]}

    taught = " ".join(accuracy_lines(replace(INFO, teacher=teacher)))

    assert "is not accuracy" in taught
    assert "Agreement with the teacher: 0.90" in taught
    assert "was right" not in taught
    assert "right for 75% of 40" in accuracy_lines(replace(INFO, evaluation=measured))[0]
    assert "not known" in accuracy_lines(replace(INFO, pages={}))[0]
