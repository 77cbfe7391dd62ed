import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.encoding import decode
from classificoogle.reading.decoding.pdf import LIMITS, PdfLimits, pdf_to_html
from classificoogle.reading.decoding.pdf_layout import as_html
from classificoogle.reading.reader import read_page
from tests.support.browser import chromium
from tests.support.pdfs import LOCKED, pdf, printed, slow_pdf

ROBOTS = pdf(printed("Robot kits"), title="Роботы")


def refusal(content, limits=LIMITS):
    with pytest.raises(ClassificoogleError) as caught:
        pdf_to_html(content, limits)
    return caught.value


def test_a_page_that_chromium_printed():
    first = "The efficient robot follows the floor. " * 9 + "Наборы для сборки."
    with chromium() as browser:
        tab = browser.new_page()
        tab.set_content(
            f"<title>Роботы &amp; arms</title><h1>Kits</h1><p>{first}"
            '<p style="break-before: page; width: 4em">electro&shy;mechanical'
        )
        html = decode(tab.pdf())

    assert read_page(html).title == "Роботы & arms"
    assert f"<p>Kits</p>\n<p>{first}</p>\n<p>electromechanical</p>" in html


@pytest.mark.parametrize("before", [b"", b"\r\n", b"HTTP/1.1 200 OK\nContent-Type: text/html\n\n"])
@pytest.mark.parametrize("label", [None, "text/html; charset=koi8-r", "text/html; charset=utf-16"])
def test_the_bytes_decide(before, label):
    page = read_page(decode(before + ROBOTS, label))
    assert (page.title, page.body) == ("Роботы", "Robot kits")


def test_markup_in_a_pdf_is_text():
    page = read_page(pdf(printed("<script> &amp; robots"), title="</title><b>"))
    assert (page.title, page.body) == ("</title><b>", "<script> &amp; robots")


def test_words_broken_across_lines_are_joined():
    page = read_page(pdf(printed("A kit for an indus-", "trial robot and its", "arm")))
    assert (page.title, page.body) == ("", "A kit for an industrial robot and its arm")


@pytest.mark.parametrize(
    ("lines", "paragraph"),
    [
        ("ро\u2010\r\nботы", "роботы"),
        ("Anglo-\r\nSaxon", "Anglo-Saxon"),
        ("天然酵\r\n母です", "天然酵母です"),
        ("e\ufb03cient \u2f08\0a", "efficient 人 a"),
    ],
)
def test_printed_lines_become_plain_words(lines, paragraph):
    assert f"<p>{paragraph}</p>" in as_html("", [lines])


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (pdf(b"0 0 99 99 re f", title="Scan 001"), "no_text", "OCR"),
        (pdf(printed("Robots"), trailer=LOCKED), "not_html", "encrypted"),
        (ROBOTS[:100], "not_html", "damaged or cut short"),
    ],
    ids=["scan", "encrypted", "cut"],
)
def test_a_file_that_cannot_be_read_says_why(content, code, words):
    error = refusal(content)
    assert error.code == code
    assert words in error.message


def test_only_the_start_of_a_long_file_is_read():
    long = pdf(*[printed(f"page{number}") for number in range(LIMITS.pages + 1)])
    assert read_page(long).body.split() == [f"page{number}" for number in range(LIMITS.pages)]
    assert read_page(pdf_to_html(long, PdfLimits(characters=8))).body == "page0 pag"


def test_a_file_that_takes_too_long_is_given_up():
    assert refusal(slow_pdf(50), PdfLimits(seconds=1)).code == "too_large"


def test_a_file_that_takes_too_much_memory_ends_only_its_reader():
    swollen = pdf(printed("Robots") + b" " * 80 * 2**20)
    error = refusal(swollen, PdfLimits(memory=100 * 2**20))
    assert (error.code, "100 MiB" in error.message) == ("not_html", True)
    assert "Robots" in pdf_to_html(swollen)


def test_threads_read_files_side_by_side():
    words = [f"robot{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda word: read_page(pdf(printed(word))).body, words)) == words


def test_without_the_extra_the_error_names_it():
    program = (
        "import sys; sys.modules['pypdfium2'] = None\n"
        "from classificoogle.reading.decoding.encoding import decode, is_packed\n"
        "assert not is_packed(b'%PDF-1.4'); decode(b'%PDF-1.4')"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[pdf]"' in ended.stderr.splitlines()[-1]
