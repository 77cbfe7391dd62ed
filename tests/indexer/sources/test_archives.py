import gzip
import io
import zipfile

import pytest

from classificoogle import ClassificoogleError
from classificoogle.indexer.sources import Columns, read_links, read_pages, streams
from tests.support.sources import brief, warc_response, write_workbook, zipped

PAGE = "<title>Arms</title><p>Robot arms"
WARC = warc_response("https://a.example/", PAGE.encode()).decode()


def read(tmp_path, content, name="pages.zip", **columns):
    (tmp_path / name).write_bytes(content)
    return brief(read_pages(tmp_path / name, Columns(**columns)), "category")


def refusal(tmp_path, content, name="pages.zip"):
    with pytest.raises(ClassificoogleError) as caught:
        read(tmp_path, content, name)
    return caught.value.code


@pytest.mark.parametrize("around", ["", "My pages/", "./", "pages\\"])
def test_a_zip_is_read_as_the_folder_that_was_packed(tmp_path, around):
    names = ["Baking/2020/a.html", "Café/b.html", "Café/b_files/frame.html", "Café/logo.png"]
    members = {around + name: PAGE for name in names} | {"__MACOSX/._a": "x", ".DS_Store": "x"}
    members[f"{around}Café/logo.png"] = b"\x89PNG"

    assert read(tmp_path, zipped(members)) == [("Baking",), ("Café",), "not_html"]
    assert read(tmp_path, zipped(members), nested_folders=True)[0] == ("Baking > 2020",)


def test_paths_that_lead_out_are_only_names(tmp_path):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    names = ["../Up/a.html", "../../Further/b.html", "/Root/c.html", "..\\Windows\\d.html"]

    found = read(inner, zipped(dict.fromkeys(names, PAGE)))

    assert found == [("Further",), ("Root",), ("Up",), ("Windows",)]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["pages.zip"]


def test_a_lone_member_is_a_source_of_its_own(tmp_path):
    book = write_workbook(tmp_path / "a.xlsx", [["url"], ["https://a.example/"]]).read_bytes()
    (tmp_path / "links.zip").write_bytes(zipped({"export/links.xlsx": book}))

    assert brief(read_links(tmp_path / "links.zip"), "url") == [("https://a.example/",)]
    assert read(tmp_path, zipped({"a.jsonl": '{"text": "Rye", "label": "Baking"}'})) == [
        ("Baking",)
    ]
    assert read(tmp_path, zipped({"inner.zip": zipped({"a.html": PAGE})})) == ["not_html"]


def test_one_bad_member_does_not_hold_up_the_rest(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("A/bomb.html", b" " * (17 << 20), zipfile.ZIP_DEFLATED)
        archive.writestr("A/bzip.html", PAGE, zipfile.ZIP_BZIP2)
        archive.writestr("A/damaged.html", "<p>Spoil this")
        archive.writestr("A/locked.html", PAGE)
        archive.getinfo("A/locked.html").flag_bits |= 1
        archive.writestr("B/good.html", PAGE)
    content = buffer.getvalue().replace(b"Spoil this", b"Spoilt now")

    expected = ["too_large", "cannot_read", "damaged_source", "cannot_read", ("B",)]
    assert read(tmp_path, content) == expected
    assert refusal(tmp_path, content[:-30]) == "damaged_source"


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path):
    with zipfile.ZipFile(write_workbook(tmp_path / "a.xlsx", [["text"], ["Rye"]])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/styles.xml"] += b" " * (17 << 20)

    assert refusal(tmp_path, zipped(parts), "bomb.xlsx") == "too_large"


@pytest.mark.parametrize(
    ("name", "before", "filler", "after", "code"),
    [
        ("a.jsonl", '{"text": [', "{}," * 2_100_000, '{}]}\n{"text": "Rye"}', "too_large"),
        ("a.csv", "text,id\n", "," * 1_100_000, "\nRye,1", "too_large"),
        ("a.warc", "WARC/1.0\r\nX: ", "a" * (3 << 20), "\r\n" + WARC, "bad_record"),
    ],
    ids=["values", "cells", "header"],
)
def test_a_record_that_would_fill_the_memory_is_skipped(
    tmp_path, name, before, filler, after, code
):
    content = gzip.compress((before + filler + after).encode(), 1)

    assert read(tmp_path, content, f"{name}.gz") == [code, (None,)]


def test_cells_far_out_in_a_sheet_cost_no_time(tmp_path):
    with zipfile.ZipFile(write_workbook(tmp_path / "a.xlsx", [["text"], ["Rye"]])) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    rows = [f'<row r="{n}"><c r="XFD{n}"/></row>' for n in (*range(3, 2000), 2_000_000_000)]
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace("</sheetData>", "".join(rows) + "</sheetData>")

    assert read(tmp_path, zipped(parts), "far.xlsx") == [(None,), "damaged_source"]


def test_a_packed_zip_does_not_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "_MOST_COPIED_BYTES", 1 << 20)
    content = zipped({"A/a.html": PAGE, "B/b.html": PAGE})

    assert read(tmp_path, gzip.compress(content), "a.zip.gz") == [("A",), ("B",)]
    assert refusal(tmp_path, gzip.compress(content + bytes(2 << 20)), "a.zip.gz") == "too_large"


def test_a_zip_of_shards_is_read_as_their_folder_is(tmp_path):
    members = {
        "data/README.md": "About",
        "data/_SUCCESS": "",
        "data/dataset_info.json": "{}",
        "data/state.json": "{}",
        "data/a.jsonl": '{"url": "a.test", "text": "Rye", "label": "Baking"}',
        "data/b.csv.gz": gzip.compress(b"url,text,label\nb.test,Servos,Robotics"),
        "data/category=Garden/c.csv": "url,text\nc.test,Roses",
        "data/empty.jsonl": "",
        "data/notes.txt": "To do",
    }
    (path := tmp_path / "a.zip").write_bytes(zipped(members))
    zipfile.ZipFile(path).extractall(tmp_path)
    expected = ["bad_source", ("a.test", "Baking"), ("b.test", "Robotics"), ("c.test", "Garden")]

    for source in (path, tmp_path / "data"):
        for reader in (read_pages, read_links):
            assert brief(reader(source), "url", "category") == expected


@pytest.mark.parametrize("page", ["A/a.html", "A/index"])
def test_a_table_among_saved_pages_does_not_hide_them(tmp_path, page):
    assert read(tmp_path, zipped({page: PAGE, "list.csv": "text\nRye"})) == [("A",), "not_html"]


def test_a_zip_among_shards_is_not_followed(tmp_path):
    inner = zipped({"a.csv": "text\nRye", "b.csv": "text\nSpelt"})

    assert refusal(tmp_path, zipped({"a.csv": inner, "b.csv": inner})) == "bad_source"
