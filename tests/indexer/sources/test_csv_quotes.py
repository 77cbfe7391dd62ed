"""Quotes as RFC 4180, Spark and plain tab-separated text have them."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.readers import pages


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
    "first", ["C:\\a, C:\\b", "a,\nb\\", 'a 12"', 'x",\ny', 'a" b\n' * 50_000], ids=range(5)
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


def test_a_windows_path_long_before_an_escaped_quote_decides_nothing(write):
    rows = ['"C:\\\\a,b",A', *[f"{'a' * 1000},A"] * 1100, *['"say \\"hi\\", now",B'] * 2]

    assert pages(write("\n".join(["text,label", *rows])))[-2:] == [('say "hi", now', "B")] * 2


def test_sparks_file_may_be_cut_short(write):
    rows = "".join(f'A,"say \\"{n**5}\\" now"\n' for n in range(3000))
    packed = gzip.compress(f"category,text\n{rows}".encode())

    *found, last = pages(write(packed[: len(packed) // 2]), "text")

    assert found == [(f'say "{n**5}" now',) for n in range(max(len(found), 1000))]
    assert last == "damaged_source"


def test_backslashes_in_ordinary_csv_stay(write):
    texts = ['say(\\"hi\\")', "C:\\pages\\", "a,\\\\b\\"]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("text", "category"), *((text, "A") for text in texts)])

    assert pages(write(buffer.getvalue()), "text") == [(text,) for text in texts]


def test_an_indented_line_of_a_quoted_cell_is_no_row(write):
    path = write('category\ttext\nBaking\t"Steps:\n\tknead"\nGarden\tPrune\n', "a.tsv")

    assert pages(path) == [("Steps:\n\tknead", "Baking"), ("Prune", "Garden")]


def test_an_inch_mark_may_be_the_only_quote_that_spark_escapes(write):
    texts = ['Pots, 12"', "Servo arms", 'Tins, 9"']
    path = write("category,text\n" + "".join(f"A,{spark_cell(text)}\n" for text in texts))

    assert pages(path, "text") == [(text,) for text in texts]
