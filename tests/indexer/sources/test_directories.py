import gzip
import tarfile

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources import read_links, read_pages
from classificoogle.indexer.sources.formats import odp
from tests.support.sources import brief

LISTINGS = [
    ("http://a.test/?x=1&y=2", "Computers/Robotics"),
    ("http://b.test/", "Computers/Robotics/Clubs/Europe"),
    ("http://c.test/", "Computers/Robotics_Fiction"),
    ("http://d.test/", "Computers/Software/Linux"),
    ("http://e.test/", "Computers/Café"),
]
CATEGORIES = {
    "Robots": ["Top/Computers/Robotics", "computers/café/"],
    "Clubs": ["Computers/Robotics/Clubs"],
}
CHOSEN = [(LISTINGS[0][0], "Robots"), ("http://b.test/", "Clubs"), ("http://e.test/", "Robots")]


def dump(listings=LISTINGS):
    records = "".join(
        f'<Topic r:id="Top/{path}"><link r:resource="http://no.test/"/></Topic>\n'
        f'<ExternalPage about="{url.replace("&", "&amp;")}">\n'
        f"  <d:Title>TITLE</d:Title>\n  <topic>Top/{path}</topic>\n</ExternalPage>\n"
        for url, path in listings
    )
    return f'<?xml version="1.0"?>\n<RDF xmlns="http://dmoz.org/rdf/">\n{records}</RDF>\n'.encode()


def write_curlie(folder):
    (folder / "curlie-rdf").mkdir(parents=True)
    for part, numbers in (("Arts", (0, 1)), ("Top", (2, 3, 4))):
        links = "".join(f'{LISTINGS[n][0]}\t"Open\tA\ttab\t{n}\n' for n in numbers)
        (folder / f"curlie-rdf/rdf-{part}-c.tsv").write_text(links)
        paths = "".join(f"{n}\t{LISTINGS[n][1]}\t1\tAbout\t\n" for n in numbers)
        (folder / f"curlie-rdf/rdf-{part}-s.tsv").write_text(paths)
    return folder


@pytest.fixture(params=["odp", "odp.gz", "curlie folder", "curlie archive"])
def directory(request, tmp_path):
    path = tmp_path / "download"
    if request.param == "curlie folder":
        return write_curlie(path)
    if request.param == "curlie archive":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(write_curlie(tmp_path / "unpacked") / "curlie-rdf", "curlie-rdf")
    else:
        path.write_bytes(gzip.compress(dump()) if request.param == "odp.gz" else dump())
    return path


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "content.rdf.u8").write_bytes(content)
        return list(read_links(tmp_path / "content.rdf.u8", categories=CATEGORIES))

    return read


def test_subcategories_are_included_and_the_longest_path_wins(directory):
    assert brief(read_links(directory, categories=CATEGORIES), "url", "category") == CHOSEN


def test_without_categories_the_first_branches_are_taken(directory):
    names = [link.label for link in read_links(directory)]

    assert names == ["Robotics", "Robotics", "Robotics_Fiction", "Software", "Café"]


@pytest.mark.parametrize("typed", ["Computers/Sofware/Linux", "Computers/Software/Linx", "Linux"])
def test_a_path_that_matches_nothing_gets_near_matches(directory, typed):
    *links, report = read_links(directory, categories=CATEGORIES | {"OS": [typed]})

    assert len(links) == len(CHOSEN)
    assert report.code == "no_such_path"
    assert f"{typed} (OS)" in report.message
    assert "Near matches: Computers/Software/Linux" in report.message


def test_no_match_at_all_is_an_error(directory):
    with pytest.raises(ClassificoogleError, match="The first level has: Computers"):
        list(read_links(directory, categories={"X": ["Zoo"]}))


def test_a_directory_is_not_for_load(directory):
    with pytest.raises(ClassificoogleError, match="classificoogle crawl"):
        list(read_pages(directory))


def test_a_list_may_have_paths_for_categories(tmp_path):
    (tmp_path / "a.tsv").write_text("\n".join(map("\t".join, LISTINGS)))

    assert brief(read_links(tmp_path / "a.tsv", categories=CATEGORIES), "url", "category") == CHOSEN


def test_bad_bytes_cost_a_record_only_where_they_matter(read):
    content = dump().replace(b"TITLE", b"\xff\x01 & <b>").replace(b"b.test", b"b\xe9.test")

    entries = read(content)

    assert brief(entries, "url", "category") == [CHOSEN[0], "bad_url", CHOSEN[2]]
    assert entries[1].origin.endswith("content.rdf.u8:9")


def test_an_early_dump_has_paths_only_above_its_records(read):
    content = b"".join(line for line in dump().splitlines(True) if b"<topic>" not in line)

    assert brief(read(content), "url", "category") == CHOSEN


def test_a_long_stretch_without_records_is_not_held(read, monkeypatch):
    monkeypatch.setattr(odp, "_MAX_PIECE", 4000)

    entries = read(dump().replace(b"</Topic>", b"<link/>\n" * 100_000 + b"</Topic>", 2))

    assert brief(entries, "url", "category") == CHOSEN
    assert entries[1].origin.endswith(":200009")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_dump_cut_short_keeps_its_whole_records(read, pack):
    content = pack(dump(LISTINGS + [(f"http://{n**9}.test/", "Arts") for n in range(200)]))

    found = brief(read(content[: len(content) // 2]), "url", "category")

    assert found[:3] == CHOSEN
    assert found[-1] == "damaged_source"


def test_a_bad_curlie_row_is_skipped(tmp_path):
    with (write_curlie(tmp_path) / "curlie-rdf/rdf-Top-c.tsv").open("ab") as links:
        links.write(b"half a row\nhttp://x.test/\tT\tD\t99\nhttp://\xff.test/\tT\tD\t0\n")

    found = brief(read_links(tmp_path, categories=CATEGORIES), "url", "category")

    assert found == [*CHOSEN, "bad_record", "bad_record", "bad_url"]


@pytest.mark.parametrize(
    ("name", "count"), [("content_sample.rdf.u8", 6), ("top_business_accounting.xml", 12)]
)
def test_excerpts_of_real_dumps(shared, name, count):
    links = list(read_links(shared / "formats/odp" / name))

    assert len(links) == count
    assert brief(links, "url", "category")[0] == ("http://www.awn.com/", "Arts")
    assert len({link.label for link in links}) == 2
