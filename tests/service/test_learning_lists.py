"""A list that is classified by category names is first learned from."""

import random
import threading

import pytest

from classificoogle.engine.corpus.store import list_corpora
from classificoogle.engine.corpus.variants import create_corpus
from classificoogle.engine.models import ModelStore
from classificoogle.workflows.default_method import ENOUGH_UNLABELLED
from tests.support.jobs import rows, start_list, upload
from tests.support.pages import TOPICS, loaded, topic_pages
from tests.support.service import running_service, wait_for
from tests.support.sites import stall


@pytest.mark.usefixtures("with_encoder")
def test_each_list_is_learned_from_and_the_stored_model_stays(engine, sites):
    names, pages = dict.fromkeys(TOPICS, ""), topic_pages(10)
    site = sites.add({f"/{page.id}": page.html for page in pages})
    links = "url,category\n" + "".join(f"{site.url(path)},Wrong\n" for path in site.routes)
    loaded(engine, topic_pages(ENOUGH_UNLABELLED // 2))
    with running_service("--allow-private-urls") as service:

        def classified(**body):
            job = service.finished(start_list(service, model="typed", **body))
            assert job["state"] == "done", job["error"]
            return job

        first = classified(upload=upload(service, links, "links.csv"), categories=names)
        stored = ModelStore(engine).versions("typed")
        second = classified(corpus="pages", learn=True)
        as_stored = classified(upload=upload(service, "text\nflour and yeast\n", "a.csv"))
        found = [row["category"] for row in rows(service, first, size=100)]

    assert found == [page.label for page in pages]
    assert sorted(site.paths()) == sorted(site.routes)
    assert 0 < first["result"]["learned_from"] <= len(pages) < second["result"]["learned_from"]
    assert as_stored["result"]["model"]["version"] == stored[0].version
    assert len({job["result"]["model"]["version"] for job in (first, second, as_stored)}) == 3
    assert ModelStore(engine).versions("typed") == stored[:1]
    assert list_corpora(engine) == ["pages"]
    assert create_corpus(engine, "typed", None).model == "typed"


@pytest.mark.usefixtures("with_encoder")
def test_a_list_that_is_cancelled_before_it_has_learned_keeps_its_pages(engine, sites):
    released, (last, *pages) = threading.Event(), topic_pages(10)
    site = sites.add({f"/{page.id}": page.html for page in pages})
    slow = sites.add({"/": lambda _: last.html if released.is_set() else stall()})
    links = "\n".join([slow.url(), *map(site.url, site.routes)])
    with running_service("--allow-private-urls") as service:
        body = {"upload": upload(service, links), "categories": dict.fromkeys(TOPICS, "")}
        started = start_list(service, model="typed", **body)
        path = f"/jobs/{started.json()['id']}"
        waiting = {"stage": "Fetching pages to learn from", "done": len(pages)}
        wait_for(lambda: service.get(path).json().items() >= waiting.items())
        service.post(f"{path}/cancel", json={})
        job = service.finished(started)
        assert (job["error"]["code"], job["result"]["learned_from"]) == ("cancelled", 0)
        found = [row["category"] for row in rows(service, job)]
        assert found == [None, *(page.label for page in pages)]
        released.set()
        result = service.finished(service.post(f"{path}/retry", json={}))["result"]
    assert (result["rows"], result["failures"], result["learned_from"] > 0) == (30, [], True)
    assert sorted(site.paths()) == sorted(site.routes)


@pytest.mark.slow
@pytest.mark.usefixtures("with_encoder")
def test_the_stored_model_answers_a_list_that_the_encoder_has_no_words_for(engine):
    words = "погода хлеб море парус якорь тесто робот мотор берег масло".split()
    texts = [" ".join(random.Random(n).choices(words, k=30)) for n in range(ENOUGH_UNLABELLED)]
    with running_service() as service:
        listed = upload(service, "\n".join(["text", *texts]), "a.csv")
        names = dict.fromkeys(TOPICS, "")
        job = service.finished(start_list(service, model="typed", upload=listed, categories=names))
    assert job["state"] == "done", job["error"]
    assert (job["result"]["rows"], job["result"]["learned_from"]) == (len(texts), 0)
