"""Starting jobs over HTTP, and following them in the engine."""

from urllib.parse import quote

from classificoogle.jobs.store import JobStore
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
