import gzip
import os
import tarfile
from collections import Counter

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.indexer.sources import read_links, read_pages, read_records
from tests.support.sources import brief


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return root


def test_the_first_level_is_the_category_and_no_part_of_the_identity(tmp_path):
    files = {
        "top.html": b"<p>0",
        "Arts & crafts/deep/er/a.HTM": b"no tag at all",
        "Cafe\u0301/b": b"HTTP/1.0 200 OK\r\n\r\n<p>2",
        "Cafe\u0301/c.html.gz": gzip.compress(b"<p>3"),
    }

    assert brief(read_pages(write(tmp_path, files)), "category", "id", "html") == [
        (None, None, b"<p>0"),
        ("Arts & crafts", None, b"no tag at all"),
        ("Café", None, b"HTTP/1.0 200 OK\r\n\r\n<p>2"),
        ("Café", None, b"<p>3"),
    ]


def test_what_systems_and_browsers_leave_behind_is_ignored(tmp_path):
    litter = [".git/x.html", "a/.DS_Store", "a/._p.html", "__MACOSX/a/p.html", "a/Thumbs.db"]
    assets = [
        "a/p_files/frame.html",
        "a/p-Dateien/ad.html",
        "t_files/x.html",
    ]
    pages = ["t.html", "a/p.html", "a/config_files/x.html", "x_files/mulder.html"]
    write(tmp_path, dict.fromkeys(litter + assets + pages, b"<p>x"))

    assert brief(read_pages(tmp_path), "origin") == [(str(tmp_path / name),) for name in pages]


def test_other_files_are_skipped_with_a_reason(tmp_path):
    files = {"a/README.md": b"<h1>Hi</h1>", "a/logo.png": b"\x89PNG\r\n", "a/notes.txt": b"todo"}
    write(tmp_path, files | {"a/z.html": b"<p>x"})
    (tmp_path / "a/broken.html").symlink_to("nowhere")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "a/pipe.html")

    assert brief(read_pages(tmp_path), "category") == [
        *("not_html", "source_not_found", "not_html", "not_html", "not_html"),
        ("a",),
    ]


def test_a_name_that_is_not_utf8_can_be_stored(tmp_path):
    try:
        write(tmp_path, {os.fsdecode(b"caf\xe9/a.html"): b"<p>x"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")

    assert brief(read_pages(tmp_path), "category") == [("caf\ufffd",)]


def test_a_url_is_taken_from_a_mirrored_name(tmp_path):
    write(tmp_path, {"a/http_^^a.test_8080^~me^my_page.txt": b"words"})

    assert brief(read_pages(tmp_path), "url") == [("http://a.test:8080/~me/my_page.txt",)]


def test_a_result_is_known_by_its_file(tmp_path):
    [record] = read_records(write(tmp_path, {"a/p.html": b"<p>x"}))

    assert record.entry.id == str(tmp_path / "a/p.html")


@pytest.mark.parametrize("opening", [b"", b"Notice\n", b"Server: old\nDate: Mon, 1 Jan\n\n"])
def test_one_file_is_one_page(tmp_path, opening):
    html = opening + b"<html>\n<p>a, b</p>\n<p>c, d</p>\n"

    assert brief(read_pages(write(tmp_path, {"saved": html}) / "saved"), "html") == [(html,)]


@pytest.mark.parametrize(
    ("read", "name", "code"),
    [(read_pages, "missing", "source_not_found"), (read_links, "", "bad_source")],
)
def test_a_source_that_cannot_serve_is_refused(tmp_path, read, name, code):
    with pytest.raises(ClassificoogleError) as raised:
        list(read(tmp_path / name))

    assert raised.value.code == code


@pytest.mark.slow
def test_webkb_as_published(shared, tmp_path):
    with tarfile.open(shared / "corpora/webkb-raw.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")

    pages = [page for page in read_pages(tmp_path / "webkb") if isinstance(page, Page)]

    assert len(pages) == 8282
    assert Counter(page.label for page in pages)["course"] == 930
    assert sum(page.url is None for page in pages) == 6  # Their names are file: URLs.
