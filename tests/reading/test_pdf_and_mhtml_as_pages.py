"""MHTML and PDF files are pages on every way in."""

import asyncio
import base64
import json
import time
from typing import NamedTuple

import pytest

import classificoogle
from classificoogle.fetching.fetcher import Fetcher
from classificoogle.indexer.sources import read_pages
from classificoogle.reading.reader import read_page
from tests.support.pdfs import pdf, printed, slow_pdf
from tests.support.service import ROBOT, running_service, starter_model, wait_for
from tests.support.sites import PDF, Reply, Sites
from tests.support.slow_clients import answer, head
from tests.support.sources import warc_response

TEXT = "Robot arms with servo motors and sensors for robotics"
PADDING = b"0123456789abcdef\n" * 300  # Past the opening, which the fetcher inspects.


class Packed(NamedTuple):
    suffix: str
    media_type: str
    content: bytes


MHTML = (
    b"From: <Saved by Blink>\nContent-Type: multipart/related; boundary=b; start=page\n\n"
    b"--b\nContent-Type: text/css\n\n%b--b\n"
    b"Content-Type: text/html\nContent-ID: <page>\nContent-Transfer-Encoding: base64\n\n%b--b--\n"
) % (PADDING, base64.encodebytes(f"<p>{TEXT}".encode()))
WARNING = b"<br />\n<b>Warning</b>:  Undefined variable $id in <b>get.php</b><br />\n"
PACKED = [
    Packed(".mhtml", "multipart/related", MHTML),
    Packed(".pdf", "application/pdf", pdf(printed(TEXT)) + PADDING[:850] + b" " * 2_000),
    Packed(".PDF", "text/html", WARNING * 20 + pdf(printed(TEXT)) + b" " * 2_000),
]


@pytest.fixture(params=PACKED, ids=lambda packed: packed.suffix)
def packed(request):
    return request.param


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "topics.model"
    starter_model("topics", "v1").save(path)
    return path


@pytest.fixture(scope="module")
def service(model_file):
    with running_service(model_file, "--allow-private-urls") as running:
        yield running


def test_python_fits_and_classifies(packed):
    pages = [packed.content, "Gears and wheels", "Rye bread dough", "Flour for bread"]
    model = classificoogle.fit(pages, ["Robotics", "Robotics", "Baking", "Baking"])
    assert model.info.pages == {"Robotics": 2, "Baking": 2}
    assert model.classify(packed.content).scores == model.classify(f"<p>{TEXT}").scores


def test_a_file_is_classified_whatever_its_name(packed, cli, model_file, tmp_path):
    (path := tmp_path / "saved").write_bytes(packed.content)
    result = cli("classify", model_file, path, "--json")
    assert json.loads(result.stdout)["category"] == "Robotics"


def test_folders_and_web_archives(packed, tmp_path):
    (folder := tmp_path / "pages").mkdir()
    for name in ("saved", f"saved{packed.suffix}"):
        (folder / name).write_bytes(packed.content)
    record = warc_response("http://a.test/", packed.content, content_type=packed.media_type)
    (tmp_path / "crawl").write_bytes(record)

    pages = [*read_pages(folder), *read_pages(tmp_path / "crawl")]

    assert [read_page(page.html).body for page in pages] == [TEXT] * 3


def test_uploads_raw_bodies_and_urls(packed, service):
    assert service.post("/classify", files={"file": ("a.pdf", PDF)}).json()["code"] == "not_html"
    chunks = [packed.content[:2_100], packed.content[2_100:]]
    with Sites() as sites:
        site = sites.add({"/": Reply(chunks, content_type=packed.media_type, drip=0.1)})
        for request in (
            {"files": {"file": ("saved", packed.content)}},
            {"data": packed.content, "headers": {"Content-Type": packed.media_type}},
            {"data": packed.content, "headers": {"Content-Type": "text/plain"}},
            {"json": {"url": site.url()}},
        ):
            answer = service.post("/classify?include_text=true", **request).json()
            assert (answer["category"], answer["page"]["text"]) == ("Robotics", TEXT)


def test_a_text_file_keeps_the_words_after_a_sign(cli, model_file, service, tmp_path):
    (path := tmp_path / "notes.md").write_text(text := f"If load<max then {TEXT}", "utf-16")
    expected = service.post("/classify", json={"text": text}).json()["scores"]
    upload = {"file": (path.name, path.read_bytes(), "text/markdown")}
    assert service.post("/classify", files=upload).json()["scores"] == expected
    assert json.loads(cli("classify", model_file, path, "--json").stdout)["scores"] == expected


def test_other_pages_are_classified_while_a_posted_pdf_is_read(service):
    [worker], content = service.workers(), slow_pdf(6)
    with service.connect() as connection:
        connection.sendall(head(length=len(content)) + content)
        [reader] = wait_for(worker.children, pause=0.005)
        wait_for(lambda: "pdf_worker" in "".join(reader.cmdline()), pause=0.005)
        reader.suspend()
        assert service.post("/classify", data=ROBOT).json()["category"] == "Robotics"
        assert reader.is_running()
        reader.resume()
        assert answer(connection)[1]["category"] == "Robotics"


def test_other_work_goes_on_while_a_fetched_pdf_is_read():
    async def longest_pause_and_whole_time(url):
        async with Fetcher(allow_private=True) as fetcher:
            fetch, pauses = asyncio.create_task(fetcher.fetch(url)), []
            while not fetch.done():
                started = time.monotonic()
                await asyncio.sleep(0.01)
                pauses.append(time.monotonic() - started)
            assert "Robots" in fetch.result().html
            return max(pauses), sum(pauses)

    with Sites() as sites:
        site = sites.add({"/": Reply(slow_pdf(6), content_type="application/pdf")})
        longest, whole = asyncio.run(longest_pause_and_whole_time(site.url()))
    assert longest < whole / 2
