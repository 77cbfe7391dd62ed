import bz2
import codecs
import gzip
import io
import lzma
import random
import re
import tarfile
import zipfile

import pytest
import webencodings

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.charsets import declared_charset
from classificoogle.reading.decoding.encoding import decode
from classificoogle.reading.reader import read_page
from tests.support.corpora import shared_path
from tests.support.languages import LEGACY_TEXTS

LEGACY = [(text, codec) for text, names in LEGACY_TEXTS for codec in names]
PAGE = "<title>Роботы</title><p>Наборы для сборки"


def test_the_bom_beats_the_header_which_beats_the_meta():
    page = '<meta charset="koi8-r">' + PAGE
    assert decode(codecs.BOM_UTF8 + page.encode(), "text/html; charset=windows-1251") == page
    assert decode(page.encode("cp1251"), 'text/html; Charset="windows-1251"') == page
    assert decode(page.encode("koi8_r"), "text/html; charset=nonsense") == page


@pytest.mark.parametrize(
    "stale", ['<meta charset="windows-1251">', '<?xml version="1.0" encoding="shift_jis"?>']
)
def test_valid_utf8_beats_a_stale_declaration_but_not_the_header(stale):
    data = (stale + PAGE).encode()
    assert decode(data) == stale + PAGE
    assert decode(data[:-1]) == stale + PAGE[:-1] + "\ufffd"
    assert decode(data, "text/html; charset=koi8-r") == data.decode("koi8_r")


@pytest.mark.parametrize("text", ["café", "Ã© is how UTF-8 writes é."])
def test_a_declaration_holds_for_bytes_that_only_resemble_utf8(text):
    page = f"<meta charset=windows-1252>{text}"
    assert decode(page.encode("cp1252")) == page


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("bom", "header"), [("\ufeff", False), ("", True), ("", False)])
def test_utf16(codec, bom, header):
    label = f"text/html; charset={codec.replace('16-', '16')}" if header else None
    assert decode((bom + PAGE).encode(codec), label) == PAGE


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("latin1", b"\x93caf\xe9\x94", "“café”"),
        ("us-ascii", b"\x80", "€"),
        ("gb2312", "镕𠀀".encode("gb18030"), "镕𠀀"),
        ("shift_jis", "①髙".encode("cp932"), "①髙"),
        ("euc-kr", "똠".encode("cp949"), "똠"),
        ("iso-2022-jp", "日本".encode("iso2022_jp"), "日本"),
        ("utf-16", "é".encode(), "é"),
        ("utf-8", b"caf\xe9 ok", "caf\ufffd ok"),
    ],
)
def test_labels_mean_what_they_mean_to_browsers(label, data, text):
    meta = f"<meta charset={label}>"
    assert decode(meta.encode() + data) == meta + text


def test_every_label_gives_readable_text():
    for label in webencodings.LABELS:
        assert "robot" in decode(f"<meta charset={label}><p>robot ".encode() + b"\xe9"), label


def test_an_xml_declaration_names_the_encoding_if_nothing_else_does():
    page = '<?xml version="1.0" encoding="ISO-8859-2"?><p>ą'
    assert decode(page.encode("iso8859_2")) == page


def test_a_late_meta_counts_but_not_one_in_a_script():
    page = f"<script>'<meta charset=big5>{' ' * 5000}'</script><meta charset=koi8-r>я"
    assert decode(page.encode("koi8_r")) == page


@pytest.mark.parametrize("english", ["", "Some plain words about the robot kits. " * 30])
@pytest.mark.parametrize(("text", "codec"), LEGACY, ids=[codec for _, codec in LEGACY])
def test_undeclared_encodings_are_guessed(text, codec, english):
    page = f"<title>Robots</title><p>{english}<p>{text}</p>"
    assert decode(page.encode(codec)) == page
    assert decode(page.encode()) == page


def test_a_bad_byte_does_not_spoil_undeclared_utf8():
    assert decode(PAGE.encode() + b"\xff") == PAGE + "\ufffd"


def test_a_str_is_decoded_already():
    page = read_page('<?xml version="1.0" encoding="big5"?><meta charset="koi8-r">' + PAGE)
    assert page.title == "Роботы"


@pytest.mark.parametrize("name", ["tests1.dat", "tests2.dat", "test-yahoo-jp.dat"])
def test_html5libs_cases(name):
    content = shared_path(f"formats/encoding/{name}").read_bytes()
    cases = re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", content, re.DOTALL)
    assert cases
    for data, label in cases:
        expected = webencodings.lookup(label.decode()).codec_info.name
        if not data.startswith(codecs.BOM_UTF8):
            assert (declared_charset(data) or "cp1252") == expected, data[:200]


def test_html5libs_undeclared_big5():
    data = shared_path("formats/encoding/test_big5.txt").read_bytes()
    assert decode(data) == data.decode("big5hkscs")


@pytest.mark.parametrize(
    "headers",
    [
        "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=koi8-r\r\nLink: <a>; rel=b\r\n\r\n",
        "Date: today\nServer: CERN\nContent-type: text/html;charset=koi8-r\n\n",
        "HTTP/2 301\nlocation: /x\n\nHTTP/2 200\ncontent-type: text/html; charset=koi8-r\n\n",
        "Server: NCSA\ndamaged line\nContent-Type: text/html; charset=koi8-r\n",
        f"HTTP/1.1 200\nSet-Cookie: {'x' * 40_000}\nContent-Type: text/html; charset=koi8-r\n\n",
    ],
    ids=["crlf", "no status", "redirect", "damaged", "long"],
)
def test_saved_headers_give_the_charset_and_are_not_text(headers):
    page = "<meta charset=utf-8>" + PAGE
    assert decode((headers + page).encode("koi8_r")) == page
    assert read_page(headers + page).body == "Наборы для сборки"


@pytest.mark.parametrize(
    "text", ["Date: Monday\nPlace: here\n\nRobots", "Server: a robot\nIt serves"]
)
def test_text_that_only_looks_like_headers_is_kept(text):
    assert decode(text.encode()) == text


def archives():
    content = b"<html><title>Robots</title><p>Kits"
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("a.html", content)
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("a.html")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    packed = {module.__name__: module.compress(content) for module in (gzip, bz2, lzma)}
    return {"zip": zipped.getvalue(), "tar": tarred.getvalue(), **packed}


NOISE = random.Random(0).randbytes(3000)
OTHER_FILES = {
    "pdf": b"%PDF-1.7\n1 0 obj << /Title (<html>) >>",
    "pdf after space": b"\n\n%PDF-1.4\n",
    "saved pdf": b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n%PDF-1.4\n",
    "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "jpeg": b"\xff\xd8\xff\xe0\0\x10JFIF\0" + b"a" * 200,
    "gif": b"GIF89a\x01\0\x01\0" + b"a" * 200,
    "webp": b"RIFF\x24\0\0\0WEBPVP8 ",
    "svg": b'<?xml version="1.0"?>\n<svg xmlns="x"><title>Logo</title><a>x</a></svg>\n',
    "noise": NOISE,
    "noise after a bracket": b"<a" + NOISE,
    **archives(),
}


@pytest.mark.parametrize("kind", OTHER_FILES)
def test_other_files_are_not_html_whatever_they_are_called(kind):
    data = OTHER_FILES[kind]
    for read in (
        lambda: decode(data, "text/html; charset=utf-8"),
        lambda: decode(data, "text/html; charset=utf-16"),
        lambda: read_page(data.decode("latin-1")),
        lambda: read_page(data.decode("utf-8", "replace")),
    ):
        with pytest.raises(ClassificoogleError) as caught:
            read()
        assert caught.value.code == "not_html"


@pytest.mark.parametrize(
    "page",
    [
        "<p>A PDF starts with\n%PDF-1.7",
        "<!-- A lesson --><html><pre>\n%PDF-1.7\n1 0 obj",
        "GIF89a is a format",
        "BMW and MZ make PK parts",
        "\0" * 100 + "<html><p>Robots",
        "<svg></svg><p>Robots</p><svg></svg>",
    ],
)
def test_pages_that_resemble_other_files_are_read(page):
    assert decode(page.encode(), "application/pdf") == page


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Yarın hava güneşli olacak, sıcaklık artıyor ve akşam yağmur bekleniyor.", "cp1254"),
        ("Á morgun verður sólríkt og hlýtt, en búist er við rigningu í kvöld.", "cp1252"),
    ],
)
def test_turkish_and_icelandic_are_told_apart(text, codec):
    assert decode(text.encode(codec)) == text
