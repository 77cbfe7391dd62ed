import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.indexer.sources import read_links, read_pages, read_records
from tests.support.readers import links, pages, refusal
from tests.support.sources import brief

LINKS = [("http://a.test/x", "Café"), ("b.test", "News/World"), ("http://c.test/", "Café")]
DATA = "".join(f"{url},{category}\n" for url, category in LINKS)
CLEAN = "url,category\n" + DATA


SAVED = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "  "),
    "excel hint": "sep=~\n" + CLEAN.replace(",", "~"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "windows": CLEAN.encode("cp1252"),
    "excel for mac": CLEAN.encode("mac-roman"),
    "titles": "Links,\nSource,https://s.test/\n,\n" + CLEAN.replace("\n", "\n\n"),
    "no header": DATA,
    "title but no header": "Links\n" + DATA.replace(",", ";"),
    "numbered, no header": "".join(f"{n},{row}" for n, row in enumerate(DATA.splitlines(True))),
    "other names": " Website ,LABEL\n" + DATA,
    "swapped": "Class,Domain\n" + "".join(f"{name},{url}\n" for url, name in LINKS),
    "unknown url name": "Adresse,category\n" + DATA,
    "company named website": "website,link,label\n" + "".join(f"Acme,{u},{c}\n" for u, c in LINKS),
    "joined files": CLEAN.replace("b.test", "\ufeffurl,category\nb.test"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "remarks": f"# Checked, twice\n{CLEAN}# Done\n",
    "unseen characters": CLEAN.replace("é\n", "e\u0301\xa0\0\n").replace("b.", "\u200bb."),
}


@pytest.mark.parametrize("name", ["table.csv", "table.txt"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_list_reads_the_same_however_it_was_saved(write, saved, name):
    assert links(write(SAVED[saved], name)) == LINKS


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Новости и политика", "Спорт", "Путешествия"]),
        ("cp932", ["ニュースと政治", "スポーツ", "旅行のブログ"]),
        ("gb18030", ["新闻和政治", "体育运动", "旅游的文章"]),
    ],
)
def test_other_scripts_in_legacy_encodings(write, encoding, names):
    rows = [(f"a{n}.test", name) for n, name in enumerate(names * 4)]

    assert links(write("\n".join(map(";".join, rows)).encode(encoding))) == rows


def test_an_encoding_can_be_named(write):
    path = write("a.test,Żywność\n".encode("cp1250"))

    assert links(path, encoding="cp1250") == [("a.test", "Żywność")]
    assert "not an encoding" in refusal(read_links, path, encoding="rot13")


@pytest.mark.parametrize("before", [0, 3000], ids=["early", "late"])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Książki"]),
        ("cp1250", ["Počítače", "Zprávy a počasí"]),
        ("cp1254", ["Sağlık", "Alışveriş", "Eğitim ve öğretim"]),
        ("cp1257", ["Ceļojumi", "Veselība", "Grāmatas"]),
        ("cp1251", ["Новости и политика"]),
        ("cp1252", ["Café"]),
        ("cp1252", ["Música", "Crème brûlée", "Under £40"]),
    ],
)
def test_a_code_page_is_guessed_wherever_its_first_letter_stands(write, encoding, names, before):
    rows = [("a.test", "x" * 100)] * before + [("b.test", name) for name in names]
    path = write("\n".join(map(",".join, [("url", "category"), *rows])).encode(encoding))

    assert links(path)[before:] == rows[before:]


def test_rows_in_a_code_page_may_follow_rows_in_utf8(write):
    path = write(b"url,category\n" + "a.test,Żółć\n".encode() * 3 + b"b.test,Ksi\xb9\xbfki")

    assert links(path)[-2:] == [("a.test", "Żółć"), ("b.test", "Książki")]


@pytest.mark.parametrize("stray", [b"Caf\xe9", b"Cut short \xe2\x80"])
@pytest.mark.parametrize("between", [0, 400, 3000])
def test_one_stray_row_does_not_garble_the_utf8_below_it(write, stray, between):
    above = b"url,category\na.test," + stray + b"\n" + b"b.test,%s\n" % (b"x" * 100) * between
    path = write(above + "c.test,São Paulo\n".encode())

    assert links(path)[-1] == ("c.test", "São Paulo")


def test_a_cell_of_undecoded_japanese_mail_leaves_a_file_utf8(write):
    path = write("url,category\na.test,São Paulo\nb.test,\x1b$B$3$s\x1b(B\n".encode())

    assert links(path)[0] == ("a.test", "São Paulo")


def test_a_plain_list_keeps_commas_and_reports_what_is_no_url(write):
    path = write("htp:/typo\nhttp://a.test/?q=1,2\n# Later\nb.test\nn/a\nउदाहरण.भारत\n", "urls.txt")

    assert links(path) == [
        *("bad_url", ("http://a.test/?q=1,2", None), ("b.test", None)),
        *("bad_url", ("उदाहरण.भारत", None)),
    ]


def test_a_bad_first_row_is_not_taken_for_a_header(write):
    assert links(write("none,Café\n" + DATA)) == ["bad_url", *LINKS]


@pytest.mark.parametrize("row", ['"http://x.test/,Open', "http://x.test/a,b,Shifted"])
def test_a_bad_row_costs_only_itself(write, row):
    path = write(f"url,category\n{row}\n{DATA}")

    assert links(path) == ["bad_record", *LINKS]
    assert next(read_links(path)).origin == f"{path}:2"


def test_a_wrong_table_says_what_it_holds(write):
    assert "'name', 'age'" in refusal(read_links, write("name,age,label\nAda,36,x"))
    assert "no column 'href'" in refusal(read_links, write(CLEAN), url="href")
    assert "classificoogle crawl" in refusal(read_pages, write(CLEAN))
    assert "classificoogle crawl" in refusal(read_pages, write(DATA))
    assert ".xlsx or .csv" in refusal(read_links, write(b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls"))


@pytest.mark.parametrize("header", ["html,category\n", "Seite,label\n", ""])
def test_a_page_in_a_cell_may_be_huge(write, header):
    html = '<p class="a">one, two; three</p>\n' * 50_000
    quoted = html.replace('"', '""')

    pages = read_pages(write(f'{header}"{quoted}",x\n<p>b</p>,y\n'))

    assert brief(pages, "html", "category") == [(html, "x"), ("<p>b</p>", "y")]


def test_a_header_of_one_column_means_no_separator(write):
    assert links(write("URL\nhttp://a.test/1,2\n")) == [("http://a.test/1,2", None)]


def test_a_text_may_open_like_a_remark(write):
    path = write("text,label\n# Heading,x\n# A remark\n#tag,y\n")

    assert brief(read_pages(path), "text") == [("# Heading",), ("#tag",)]


def test_an_apostrophe_that_guards_a_formula_is_not_part_of_the_name(write):
    assert links(write("url,label\na.test,'=1+1\nb.test,=x")) == [
        ("a.test", "=1+1"),
        ("b.test", "=x"),
    ]


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\ufeff"), max_size=12)


@given(
    notes=st.lists(CELLS, min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_csv_writes_is_read_back(write, notes, separator, encoding):
    rows = [[f"a{n}.test", note] for n, note in enumerate(notes)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([["url", "notes"], *rows])

    records = list(read_records(write(buffer.getvalue().encode(encoding))))

    assert [record.entry.url for record in records] == [url for url, _ in rows]
    assert [record.cells[1].strip() for record in records] == [note.strip() for note in notes]


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        (
            "http://a.test/x,y http://b.test/",
            [("http://a.test/x,y", None), ("http://b.test/", None)],
        ),
        ("a.test, b.test; c.test\n\nd.test", [(f"{name}.test", None) for name in "abcd"]),
        ("http://a.test/my page.html", [("http://a.test/my page.html", None)]),
    ],
)
def test_links_may_be_pasted_several_to_a_line(write, pasted, expected):
    assert links(write(pasted, "pasted.txt")) == expected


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


def test_a_row_that_shares_no_name_with_the_header_is_data(write):
    assert pages(write("text,category\nKnead,Baking\nHTML,Class\n"))[1] == ("HTML", "Class")


@pytest.mark.parametrize("heading", ["Landing page", "Netz"])
@pytest.mark.parametrize("first", ["Alpha,Leeds,n/a", "Alpha,Hull,", "# 1 Taxis,York,no website"])
def test_rows_without_a_link_stay_under_their_headings(write, heading, first):
    rows = [first, '"Beta\nLtd",Bath,http://b.test/', "", "# 2,Ely,n/a", "Delta,Rye,http://d.test/"]
    path = write("\n".join(["Leads", f"Company,City,{heading}", *rows]), "leads.csv")

    records = list(read_records(path))

    assert {tuple(record.names) for record in records} == {("Company", "City", heading)}
    assert [record.cells for record in records] == list(filter(None, csv.reader(rows)))
    assert [record.row for record in records] == [3, 4, 6, 7]
    assert (records[0].table.header_row, records[0].table.titles) == (2, {1: ["Leads"]})


@pytest.mark.parametrize("notes", ["", "Leads\n", "Prepared by,Jane\n\n"])
@pytest.mark.parametrize(
    ("remark", "spacing"),
    [("none yet", 1), ("N/A", 1), ("-", 1), ("ask Ann", 1), ("none yet", 2), ("Keine", 2)],
)
def test_a_row_without_a_link_after_a_blank_one_is_no_header(write, notes, remark, spacing):
    rows = [["Alpha", remark], ["Beta", "http://b.test/"], ["Gamma", "http://c.test/"]]
    body = "\n".join(map(",".join, rows))
    text = f"{notes}Company,Online shop\n" + "\n" * (spacing == 1) + body

    records = list(read_records(write(text.replace("\n", "\n" * spacing))))

    assert [record.cells for record in records] == rows
    assert records[0].names == ["Company", "Online shop"]


@pytest.mark.parametrize(
    ("notes", "header"),
    [
        ("Prepared by,Jane\n\n", "Company,Online shop"),
        ("Prepared by,Jane\n,\n", "Company,Online shop"),
        ("Report,Website audit\n", "Company,Landing page,City"),
    ],
)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_notes_above_a_table_are_not_its_header(write, notes, header, gap):
    names = header.split(",")
    row = ",".join(["Alpha", "http://a.test/", "Leeds"][: len(names)])

    (record,) = read_records(write(f"{notes}{header}\n{gap}{row}"))

    assert (record.names, record.entry.url) == (names, "http://a.test/")
