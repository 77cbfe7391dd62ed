import base64
import quopri
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.encoding import decode
from classificoogle.reading.decoding.mhtml import MAX_NESTING, MAX_PARTS
from classificoogle.reading.decoding.sniffing import has_markup
from classificoogle.reading.reader import read_page
from tests.support.browser import chromium
from tests.support.sites import Reply, Sites

TEXT = " ".join(["Наборы для сборки роботов, x=3D."] * 8)
PAGE = f'<html><title>Роботы</title><p class="a">{TEXT}</p></html>'
ENCODERS = {"quoted-printable": quopri.encodestring, "base64": base64.encodebytes, "8bit": bytes}
EXPLORER = b'From: "Saved by Windows Internet Explorer 8"\nSubject: Robots\nMIME-Version: 1.0\n'
IMAGE = b"Content-Type: image/gif\nContent-Transfer-Encoding: base64\n\nR0lGODlhAQABAAAAADs="


def part(html=PAGE, encoding="quoted-printable", charset="windows-1251", name="page"):
    return (
        f'Content-Type: text/html;\n\tcharset="{charset}"\nContent-ID: <{name}>\n'
        f"Content-Transfer-Encoding: {encoding}\n\n"
    ).encode() + ENCODERS[encoding.lower().strip()](html.encode(charset))


def multipart(*parts, kind="related", boundary="----=_Next(Part)", parameters=""):
    headers = f'Content-Type: multipart/{kind};{parameters}\n\tboundary="{boundary}"\n\n'
    line = f"\n--{boundary}".encode()
    body = b"".join(line + b"\n" + each for each in parts) + line + b"--\n"
    return headers.encode() + b"This is a multi-part message in MIME format.\n" + body


def nested(levels):
    inner = part()
    for level in range(levels):
        inner = multipart(inner, boundary=f"level{level}")
    return inner


def code_of(archive):
    with pytest.raises(ClassificoogleError) as caught:
        decode(archive)
    return caught.value.code


@pytest.mark.parametrize("charset", ["utf-8", "windows-1251"])
def test_a_page_that_chromium_saved(charset):
    framed = PAGE.replace("</html>", '<img src="/a.gif"><iframe src="/advert"></iframe>')
    routes = {
        "/": Reply(framed.encode(charset), content_type=f"text/html; charset={charset}"),
        "/advert": "<p>Buy now",
        "/a.gif": Reply(base64.b64decode(IMAGE.split()[-1]), content_type="image/gif"),
    }
    with Sites() as sites, chromium() as browser:
        tab = browser.new_page()
        tab.goto(sites.add(routes).url())
        saved = tab.context.new_cdp_session(tab).send("Page.captureSnapshot")["data"]

    assert "Buy now" in saved
    for archive in (saved, saved.encode(), saved.replace("\r\n", "\n")):
        page = read_page(archive)
        assert (page.title, page.body) == ("Роботы", TEXT)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("encoding", [*ENCODERS, "Quoted-Printable "])
@pytest.mark.parametrize("wrap", [bytes, lambda page: multipart(page, IMAGE)], ids=["one", "many"])
def test_the_main_document_is_decoded(wrap, encoding, newline):
    page = part(encoding=encoding)
    if encoding == "8bit":  # Alone, this is a saved response, whose headers are not folded.
        page = page.replace(b";\n\t", b"; ")
    archive = (EXPLORER + wrap(page)).replace(b"\n", newline)

    assert decode(archive, "text/plain; charset=utf-8") == PAGE
    assert read_page(archive.decode("cp1251")).body == TEXT
    assert has_markup(archive.decode("cp1251"))


def test_a_part_in_utf16():
    assert decode(EXPLORER + multipart(part(encoding="base64", charset="utf-16"))) == PAGE


@pytest.mark.parametrize(("start", "expected"), [("<page>", PAGE), ("<gone>", "<p>Frame")])
def test_start_names_the_main_document(start, expected):
    parts = (IMAGE, part("<p>Frame", name="frame"), part())
    assert decode(multipart(*parts, parameters=f' start="{start}";')) == expected


def test_html_is_preferred_to_its_plain_alternative():
    plain = b"Content-Type: text/plain\n\nRobots"
    assert decode(multipart(multipart(plain, part(), kind="alternative", boundary="b"))) == PAGE


def test_an_archive_below_saved_headers_or_cut_short():
    headers = b"HTTP/1.1 200 OK\r\nContent-Type: multipart/related; boundary=x\r\n\r\n"
    assert decode(headers + EXPLORER + multipart(part())) == PAGE
    assert decode(multipart(part()).partition(b"</p>")[0]) == PAGE.partition("</p>")[0]


@pytest.mark.parametrize("encoding", ENCODERS)
def test_an_archive_cut_anywhere_gives_the_start_of_its_page_or_not_html(encoding):
    archive = EXPLORER + multipart(part(encoding=encoding))
    for end in range(len('From: "Saved by '), archive.rindex(b"\n--")):
        try:
            outcome = decode(archive[:end])
        except ClassificoogleError as error:
            outcome = error.code
        # Two letters of an escape may be left over.
        assert outcome == "not_html" or PAGE.startswith(outcome[:-2]), end


@pytest.mark.parametrize("encoding", ENCODERS)
def test_an_archive_that_was_saved_again_as_utf16(encoding):
    archive = EXPLORER + multipart(part(encoding=encoding), IMAGE)
    assert decode(archive.decode("cp1251").encode("utf-16")) == PAGE


def test_a_transfer_encoding_that_was_undone_already_is_ignored():
    headers = b"Content-Type: text/html\nContent-Transfer-Encoding: base64\n\n"
    assert decode(headers + PAGE.encode()) == PAGE


def test_the_search_for_the_main_document_is_bounded():
    assert code_of(multipart(IMAGE)) == "not_html"
    assert decode(nested(MAX_NESTING)) == PAGE
    assert code_of(nested(MAX_NESTING + 1)) == "not_html"
    assert decode(multipart(*[IMAGE] * (MAX_PARTS - 1), part())) == PAGE
    assert code_of(multipart(*[IMAGE] * MAX_PARTS, part())) == "not_html"


HOSTILE = {
    "deep": lambda: nested(2_000),
    "many parts": lambda: multipart(*[b""] * 400_000),
    "many lines": lambda: multipart(IMAGE + b"\n" * 9_000_000),
    "parameters": lambda: multipart(*[b'Content-Type: multipart/a;"' + b";" * 9_000] * 1_000),
    "fields": lambda: multipart(*[b"Content-ID: a\n" * 700] * 1_000),
}


@pytest.mark.parametrize("shape", HOSTILE)
def test_hostile_archives_are_refused_quickly(shape):
    archive = HOSTILE[shape]()
    started = time.process_time()
    assert code_of(archive) == "not_html"
    assert time.process_time() - started < 5


PIECES = [b"\n", b"\r", b";", b'"', b"\xff", b"\0", b"=", b"--", b";start*=a;start*0=b;", b"*"]


@given(st.lists(st.tuples(st.integers(0, 400), st.sampled_from(PIECES)), max_size=6))
def test_damage_gives_a_page_or_not_html(changes):
    archive = multipart(part(encoding="base64"), IMAGE, parameters=' start="<page>";')
    for place, piece in changes:
        archive = archive[:place] + piece + archive[place:]
    try:
        outcome = type(decode(archive))
    except ClassificoogleError as error:
        outcome = error.code
    assert outcome in (str, "not_html")
