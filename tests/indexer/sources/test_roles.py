"""Which column holds the page, its URL and its label, in any format."""

import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.page import as_html
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from classificoogle.reading.decoding.encoding import decode
from tests.support.corpora import write_jsonl
from tests.support.readers import labels, links, pages, refusal, summary_of, to_classify
from tests.support.sources import brief, write_workbook

LONG = "Knead the dough and let it rise. " * 40


def in_each_format(folder, rows):
    names = list(rows[0])
    table = [names, *(list(row.values()) for row in rows)]
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    write_workbook(folder / "a.xlsx", table)
    write_jsonl(folder / "a.jsonl", rows)
    pq.write_table(pa.Table.from_pylist(rows), folder / "a.parquet")
    return [folder / f"a.{suffix}" for suffix in ("csv", "xlsx", "jsonl", "parquet")]


# Each kind of column: names that users give it, and its value in a row.
KINDS = {
    "page": (
        ("text", "Plain Text", "content", "Body", "cleaned_website_text"),
        lambda n, word: f"{LONG}{word} {n}",
    ),
    "markup": (("html", "raw_html", "content", "Seite"), lambda n, word: f"<html><p>{word} {n}"),
    "url": (("url", "Link", "page_url"), lambda n, word: f"http://a.test/{n}"),
    "category": (("category", "Label", "class", "topic", "Tier 1"), lambda n, word: f"é{word}"),
    "id": (("id", "ID"), lambda n, word: 7 * n),
    "split": (("split",), lambda n, word: ("train", "test")[n % 2]),
    "image": (("image", "thumbnail"), lambda n, word: f"http://b.test/{n}.jpg"),
    "note": (("Remark", "Author"), lambda n, word: f"About {word}"),
}


@st.composite
def corpora(draw):
    """Rows, and the same rows by the kind of each column."""
    extras = st.sets(st.sampled_from(["url", "id", "split", "image", "note"]))
    kinds = [draw(st.sampled_from(["page", "markup"])), "category", *sorted(draw(extras))]
    names = {kind: draw(st.sampled_from(KINDS[kind][0])) for kind in draw(st.permutations(kinds))}
    words = draw(
        st.lists(st.from_regex(r'[a-z ,;"\n]{0,6}ß', fullmatch=True), min_size=1, max_size=5)
    )
    meant = [{kind: KINDS[kind][1](n, word) for kind in names} for n, word in enumerate(words)]
    return [{names[kind]: cell for kind, cell in row.items()} for row in meant], meant


@given(corpora())
def test_the_same_records_give_the_same_pages_in_every_format(tmp_path, corpus):
    rows, meant = corpus
    expected = [
        (row.get("markup"), row.get("page"), row.get("url"), str(row.get("id", "")) or None)
        for row in meant
    ]

    for path in in_each_format(tmp_path, rows):
        assert pages(path, "html", "text", "url", "id") == expected
        assert pages(path, "category", "split") == [(r["category"], r.get("split")) for r in meant]
        classified = [record.entry for record in read_records(path)]
        assert [(p.html and decode(p.html), p.text, p.url, p.id) for p in classified] == expected


def test_a_long_name_for_the_text_shows_the_header(write):
    assert pages(write("cleaned_text,Tier 1\nKnead it,Baking\n")) == [("Knead it", "Baking")]


@pytest.mark.parametrize(
    ("row", "option"),
    [
        ({"content": LONG, "body": LONG}, "text"),
        ({"text": "a", "label": "A", "class": "B"}, "category"),
        ({"text": "a", "link": "http://a.test/", "href": "http://b.test/"}, "url"),
    ],
)
def test_two_columns_that_could_be_meant_are_refused_in_every_format(tmp_path, row, option):
    for path in in_each_format(tmp_path, [row]):
        assert f"`{option}_column`" in refusal(read_pages, path)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"text": "a", "label": "A", "categories": ""}, ("a", None, None, "A")),
        ({"_id": "x", "id": "7", "text": "a"}, ("a", None, "7", None)),
        ({"text": "a", "old": "http://a.test/", "new": "http://b.test/"}, ("a", None, None, None)),
        ({"text": "a", "label": "http://a.test/"}, ("a", None, None, "http://a.test/")),
    ],
    ids=["empty column", "exact name", "two unnamed links", "label like a link"],
)
def test_some_columns_are_no_rivals_in_any_format(tmp_path, row, expected):
    for path in in_each_format(tmp_path, [row]):
        assert pages(path, "text", "url", "id", "category") == [expected]


def test_a_name_with_a_dot_is_not_fetched_in_the_place_of_a_short_text(tmp_path):
    for path in in_each_format(tmp_path, [{"body": "Sold out", "user": "ann.lee"}]):
        assert to_classify(path) == [(None, "Sold out")]


def test_an_id_may_be_the_link(tmp_path):
    for path in in_each_format(tmp_path, [{"id": "http://a.test/", "label": "A"}]):
        assert links(path) == [("http://a.test/", "A")]


def test_a_record_that_lacks_its_page_does_not_fetch_a_file_name(write):
    path = write([{"text": "a", "file": "a.md"}, {"file": "b.md"}])

    assert to_classify(path) == [(None, "a"), "bad_url"]


@pytest.mark.parametrize("name", ["website", "domain", "source"])
def test_only_a_table_guesses_the_url_that_a_page_is_stored_under(tmp_path, name):
    paths = in_each_format(tmp_path, [{"text": "a", name: "http://a.test/"}])

    assert [pages(path, "url") for path in paths] == [[("http://a.test/",)]] * 2 + [[(None,)]] * 2
    assert [to_classify(path) for path in paths] == [[("http://a.test/", "a")]] * 4


def test_a_domain_that_repeats_late_costs_no_page(write):
    path = write("domain,text\n" + "".join(f"s{n % 300}.test,{n}\n" for n in range(301)))

    assert pages(path, "url", "text")[::300] == [("s0.test", "0"), (None, "300")]


def test_a_key_is_judged_once_it_has_values(write):
    path = write([{"url": "a.test", "body": body} for body in [None, ""] * 150 + [LONG]])

    assert to_classify(path)[-1] == ("a.test", LONG)


@pytest.fixture(params=["csv", "jsonl"])
def write_column(request, write):
    def write_column(name, cells, beside="url"):
        rows = [{beside: f"http://a.test/{n}", name: cell} for n, cell in enumerate(cells)]
        lines = [(beside, name), *(row.values() for row in rows)]
        return write(rows if request.param == "jsonl" else "\n".join(map(",".join, lines)))

    return write_column


def test_a_sites_own_categories_do_not_outrank_a_label(write_row):
    path = write_row(text="a", categories="News", label="Baking")

    assert "`category_column`" in refusal(read_pages, path)
    assert labels(path, category="label") == ["Baking"]
    assert to_classify(path) == [(None, "a")]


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


@pytest.mark.parametrize(
    ("header", "flag", "choice"),
    [
        ("url,label,class", "`category_column`", {"category": "CLASS"}),
        ("url,notes,Rubrik", "`category_column`", {"category": "Rubrik"}),
        ("url,url,category", "`url_column`", {"url": "1"}),
        ("", "`category_column`", {"category": "3"}),
    ],
)
def test_an_ambiguous_column_is_asked_for(write, header, flag, choice):
    rows = [(f"a{n}.test", "xy"[n % 2]) for n in range(4)]
    path = write(header + "".join(f"\n{url},about {url},{name}" for url, name in rows))

    assert flag in refusal(read_links, path)
    assert links(path, **choice) == rows


def test_links_need_no_category(write):
    assert links(write("url,title\na.test,A\nb.test,B")) == [("a.test", None), ("b.test", None)]
    assert links(write("url,category\na.test,A"), category="") == [("a.test", None)]


@pytest.mark.parametrize("name", ["site", "domain", "file"])
def test_what_pages_share_never_becomes_their_identity(write, name):
    path = write(f"{name},text,label\na.test,one,x\na.test,two,y\n")

    assert brief(read_pages(path), "url", "text") == [(None, "one"), (None, "two")]


@pytest.mark.parametrize(
    ("name", "cell", "is_page"),
    [
        ("content", "blog", False),
        ("content", "many words " * 20, True),
        ("description", "<b>Fine</b> shop", False),
        ("source", "<html><p>Shop", True),
    ],
)
def test_a_note_beside_a_link_is_not_classified_in_its_place(write, name, cell, is_page):
    [record] = read_records(write(f"url,{name}\na.test,{cell}\n"))

    assert (record.entry.html or record.entry.text) == (cell if is_page else None)


def classified(path, **columns):
    found = (record.entry for record in read_records(path, Columns(**columns)))
    return [(page.html and decode(page.html), page.text) for page in found]


@pytest.mark.parametrize(
    ("row", "columns", "expected"),
    [
        ({"Title": "Rye <3", "text": "a<b"}, {}, (as_html("Rye <3", "a<b"), None)),
        ({"title": "", "text": "Knead"}, {}, (None, "Knead")),
        ({"title": "Rye", "text": "Knead"}, {"title": ""}, (None, "Knead")),
        ({"Betreff": "Rye", "text": "a"}, {"title": "Betreff"}, (as_html("Rye", "a"), None)),
        ({"title": "Rye", "html": "<p>Knead"}, {}, ("<title>Rye</title><p>Knead", None)),
        ({"title": "Rye", "html": "<html><p>Knead"}, {}, ("<html><p>Knead", None)),
        ({"title": "Rye", "lead": "Knead"}, {"text": ("title", "lead")}, (None, "Rye\n\nKnead")),
        ({"q": "", "a": "Knead", "n": 7}, {"text": ("q", "a", "n")}, (None, "Knead\n\n7")),
    ],
)
def test_a_title_and_several_texts_make_one_page(tmp_path, row, columns, expected):
    for path in in_each_format(tmp_path, [row | {"label": "A"}]):
        assert pages(path, "html", "text", **columns) == classified(path, **columns) == [expected]


def test_the_summary_names_the_title_and_the_joined_columns(write):
    path = write("title,q,a,Baking,Garden\nRye,How?,Knead,1,0")

    assert summary_of(path, text=("q", "a")) == [
        "Read 1 record from table.csv: text from 'q', 'a'; title from 'title'; "
        "categories from 'Baking', 'Garden'."
    ]
    assert "no column 'b'" in refusal(read_pages, path, text=("q", "b"))


def test_a_links_title_and_anchor_words_are_not_its_page(tmp_path):
    row = {"Link": "http://a.test/", "Text": "Read more", "Title": "Rye", "Clicks": 7}
    for path in in_each_format(tmp_path, [row]):
        assert to_classify(path) == [("http://a.test/", None)]
        assert to_classify(path, text="Text", title="") == [("http://a.test/", "Read more")]
    for path in in_each_format(tmp_path, [{"Link": "http://a.test/", "Text": LONG[:70]}]):
        assert to_classify(path) == [("http://a.test/", LONG[:70])]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["A", "B"] * 2, [(None,)] * 4),
        (["test", "control"], [(None,)] * 2),
        (["Test", ""], [("test",), (None,)]),
        (["train", "tset"], [("train",), "bad_record"]),
    ],
)
def test_a_split_column_may_be_the_users_own(tmp_path, cells, expected):
    for path in in_each_format(tmp_path, [{"text": "a", "Split": cell} for cell in cells]):
        assert pages(path, "split") == expected


def test_a_post_in_an_unspaced_script_is_no_anchor(write_row):
    link, post = (
        "http://a.test/",
        "今日は朝からライ麦のパンを焼いて家族と一緒に公園でゆっくり食べました",
    )

    assert to_classify(write_row(Text=post, Link=link)) == [(link, post)]
    assert to_classify(write_row(Text="続きを読む", Link=link)) == [(link, None)]
