"""Starting jobs over HTTP, and following them in the engine."""

import queue
from contextlib import contextmanager
from urllib.parse import quote

from classificoogle.jobs.store import JobStore
from tests.support.engine_proxy import EngineProxy
from tests.support.service import wait_for


def upload(service, content, name="links.txt"):
    body = content.encode() if isinstance(content, str) else content
    stored = service.post(f"/uploads?name={quote(name)}", data=body)
    assert stored.status_code == 201, stored.text
    return stored.json()["id"]


def add(service, corpus, upload_id, **body):
    body = {"upload": upload_id, "delay": 0, **body}
    return service.finished(service.post(f"/corpora/{corpus}/pages", json=body))


def start_list(service, **body):
    return service.post("/classify/list", json={"model": "topics", "delay": 0, **body})


def download(service, job, name):
    return service.get(f"/jobs/{job['id']}/files/{name}")


def rows(service, job, **query):
    return service.get(f"/jobs/{job['id']}/rows", params=query).json()["rows"]


def ended(engine, job):
    return wait_for(lambda: (now := JobStore(engine).find(job.id)).state != "running" and now)


def kill(job):
    job.process.find().kill()
    wait_for(lambda: not job.process.find())


@contextmanager
def away(path):
    """A file that a job needs is missing for a while."""
    moved = path.rename(path.with_suffix(".away"))
    yield
    moved.rename(path)


@contextmanager
def held_after(engine, is_awaited):
    """A proxy that keeps back the engine's reply to that write, and a wait for it to come."""
    reached, released = queue.Queue(), queue.Queue()

    def answer(request):
        reply = proxy.forward(request)
        if request.method == "PUT" and is_awaited(request):
            reached.put(True)
            released.get()
        return reply

    with EngineProxy(engine.cluster) as proxy:
        proxy.answer = answer
        yield proxy, lambda: reached.get(timeout=120)
        released.put(True)
