"""Jobs. The engine holds their state, and the lock that gives a model one training at a time."""

import secrets
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine, Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.runtime import clock
from classificoogle.runtime.processes import ProcessMark

# A job on another machine that has been silent for this long counts as lost.
_SILENCE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Job:
    workflow: str = "train"
    # Of a training: its corpus, and the name and recipe of its model.
    corpus: str = ""
    name: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: str = "running"  # then "done" or "failed"
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    # Set once the new version serves.
    version: str | None = None
    # Set once it is stored. If it is clearly worse, and so does not serve: why.
    stored_version: str | None = None
    held_back: str | None = None
    # What the workflow returned, as JSON: its keys may be unfit for field names.
    result: str | None = None
    error: dict[str, str] | None = None
    created: str = field(default_factory=clock.now)
    updated: str = field(default_factory=clock.now)
    process: ProcessMark = field(default_factory=ProcessMark.of)

    @classmethod
    def from_source(cls, source: Json) -> Self:
        known = {each.name: source[each.name] for each in fields(cls) if each.name in source}
        known["process"] = ProcessMark(**source["process"])
        job = cls(**known)
        return job if job.state != "running" or job._is_alive() else job.lost()

    @property
    def is_training(self) -> bool:
        return bool(self.recipe)

    def lost(self) -> Self:
        error = ClassificoogleError("job_lost", "The job's process ended early. Start it again.")
        return replace(self, state="failed", error=error.to_dict())

    def _is_alive(self) -> bool:
        if self.process.is_local:
            return self.process.find() is not None
        return clock.seconds_since(self.updated) < _SILENCE_SECONDS


class JobStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index_name("jobs")

    def open(self, job: Job) -> Job:
        """Record a job that this process runs, and lock the name of its model, if it has one."""
        self._engine.ensure_index("jobs")
        self.put(job)
        try:
            if job.name:
                self._lock(job)
        except ClassificoogleError:
            self._engine.client.delete(index=self._index, id=job.id, refresh=True)
            raise
        return job

    def put(self, job: Job, seconds: float = 30) -> None:
        kind = "job" if job.is_training else "workflow"
        stamps = {"kind": kind, "updated": clock.now(), "process": job.process._asdict()}
        client = self._engine.client.options(request_timeout=seconds)
        client.index(index=self._index, id=job.id, document=asdict(job) | stamps, refresh=True)

    def get(self, job_id: str) -> Job:
        job = self._read(job_id)
        if job and job.error and job.error["code"] == "job_lost":
            job = self._read(job_id)  # It may have finished between the read and our look for it.
        if job is None:
            raise ClassificoogleError("job_not_found", f"There is no job {job_id[:100]!r}.")
        return job

    def training(self, job_id: str) -> Job:
        if not (job := self.get(job_id)).is_training:
            raise ClassificoogleError("job_not_found", f"The job {job_id} is no training.")
        return job

    def cancel(self, job_id: str) -> Job:
        """Ask a job to stop, in a document of its own, which its heartbeat does not overwrite."""
        job = self.get(job_id)
        if job.state == "running":
            request = {"kind": "cancel", "job": job.id}
            self._engine.client.index(index=self._index, id=f"cancel:{job.id}", document=request)
        return job

    def is_cancelled(self, job: Job) -> bool:
        return self._engine.get(self._index, f"cancel:{job.id}") is not None

    def recent_trainings(self, count: int = 20) -> list[Job]:
        """Newest first, and without their results."""
        newest = {"sort": [{"created": "desc"}], "size": count, "_source": {"excludes": ["result"]}}
        reply = self._engine.search(self._index, query={"term": {"kind": "job"}}, **newest)
        return [Job.from_source(hit["_source"]) for hit in reply["hits"]["hits"]]

    def check_lock(self, job: Job) -> None:
        """Refuse to go on if the job was taken for lost, and another has the name by now."""
        lock = self._engine.get(self._index, f"lock:{job.name}")
        if lock is None or lock["_source"]["job"] != job.id:
            raise _in_progress(job.name)

    def _read(self, job_id: str) -> Job | None:
        found = (
            self._engine.get(self._index, job_id)
            if job_id.isalnum() and job_id.isascii() and len(job_id) < 100
            else None
        )
        return Job.from_source(found["_source"]) if found else None

    def _lock(self, job: Job) -> None:
        """A lock is never released: it is free as soon as the job that it names has ended."""
        key = f"lock:{job.name}"
        condition: Json = {"op_type": "create"}
        if lock := self._engine.get(self._index, key):
            holder = self._read(lock["_source"]["job"])
            if holder and holder.state == "running":
                raise _in_progress(job.name, holder.id)
            condition = {"if_seq_no": lock["_seq_no"], "if_primary_term": lock["_primary_term"]}
        try:
            document = {"kind": "lock", "job": job.id}
            self._engine.client.index(index=self._index, id=key, document=document, **condition)
        except EngineError as error:
            if error.status != 409:
                raise
            self.check_lock(job)  # Ours after all, if the client had to send the request twice.


def _in_progress(name: str, job_id: str | None = None) -> ClassificoogleError:
    which = f" (job {job_id})" if job_id else ""
    return ClassificoogleError(
        "training_in_progress", f"The model {name!r} is being trained{which}. Wait for it to end."
    )
