"""Jobs. The engine holds their state, and the lock that gives a model one training at a time."""

import secrets
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine, Json, if_unchanged
from classificoogle.engine.connection.failures import EngineError
from classificoogle.runtime import clock
from classificoogle.runtime.processes import ProcessMark

# A job on another machine that has been silent for this long counts as lost.
_SILENCE_SECONDS = 120
# A job that kills its process, as by using up the memory, would do so every time.
_MOST_STARTS = 3
_TRAINING, _ORDERED, _OTHER = "job", "ordered", "workflow"
_LOST = ClassificoogleError("job_lost", "The job's process ended early. Start it again.")


@dataclass(frozen=True, slots=True)
class Job:
    workflow: str = "train"
    corpus: str = ""
    # Only one job of a name runs at a time. That of a training is its model's.
    name: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)
    # All that it takes to do the work, as JSON. A job that has this goes on after a restart.
    order: str | None = None
    starts: int = 1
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
    def as_recorded(cls, source: Json) -> Self:
        known = {each.name: source[each.name] for each in fields(cls) if each.name in source}
        known["process"] = ProcessMark(**source["process"])
        return cls(**known)

    @classmethod
    def from_source(cls, source: Json) -> Self:
        """As it stands now: its process may have ended since the record was written."""
        job = cls.as_recorded(source)
        if not job.is_interrupted:
            return job
        if job.order and job.starts < _MOST_STARTS:
            return replace(job, stage="Interrupted, and about to go on")
        return job.failed(_LOST)

    @property
    def is_training(self) -> bool:
        return bool(self.recipe)

    @property
    def is_listed(self) -> bool:
        """The others only keep things in order."""
        return bool(self.recipe or self.order)

    @property
    def is_interrupted(self) -> bool:
        if self.state != "running":
            return False
        if self.process.is_local:
            return self.process.find() is None
        return clock.seconds_since(self.updated) >= _SILENCE_SECONDS

    def failed(self, error: ClassificoogleError) -> Self:
        return replace(self, state="failed", error=error.to_dict())

    def as_document(self) -> Json:
        kind = _TRAINING if self.recipe else _ORDERED if self.order else _OTHER
        stamps = {"kind": kind, "updated": clock.now(), "process": self.process._asdict()}
        return asdict(self) | stamps


class JobStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index_name("jobs")

    def open(self, job: Job) -> Job:
        """Record a new job, and lock its name, if it has one."""
        self._engine.ensure_index("jobs")
        self.put(job)
        try:
            if job.name:
                self._lock(job)
        except ClassificoogleError:
            self.delete(job.id)
            raise
        return job

    def reopen(self, job_id: str, process: ProcessMark, has_failed: bool) -> Job:
        """Give an interrupted job, or one that `has_failed`, to one new process of any that ask."""
        if (found := self._engine.get(self._index, job_id)) is None:
            raise _not_found(job_id)
        job = Job.from_source(found["_source"])
        refusal = ClassificoogleError("job_state", f"The job {job_id} is {job.state}, not failed.")
        if not (job.state == "failed" if has_failed else job.is_interrupted):
            raise refusal
        if has_failed:
            self._delete(f"cancel:{job.id}")
        job = Job(
            job.workflow,
            job.corpus,
            order=job.order,
            starts=1 if has_failed else job.starts + 1,
            id=job.id,
            created=job.created,
            process=process,
        )
        try:
            self.put(job, **if_unchanged(found))
        except EngineError as error:
            raise refusal if error.status == 409 else error from None
        return job

    def give_up(self, job_id: str, error: ClassificoogleError = _LOST) -> None:
        """Record a job as failed, if it is on record as running and no process works on it."""
        found = self._engine.get(self._index, job_id)
        if found and (job := Job.as_recorded(found["_source"])).is_interrupted:
            try:
                self.put(job.failed(error), **if_unchanged(found))
            except EngineError as failure:
                if failure.status != 409:  # Else it has just ended, or been started again.
                    raise

    def put(self, job: Job, seconds: float = 30, **condition: Any) -> None:
        client = self._engine.client.options(request_timeout=seconds)
        document = job.as_document()
        client.index(index=self._index, id=job.id, document=document, refresh=True, **condition)

    def renew(self, job: Job, seconds: float) -> bool:
        """Like `put`, unless the job has been ended, deleted or given to another process."""
        found = self._engine.get(self._index, job.id)
        recorded = found and Job.as_recorded(found["_source"])
        if not recorded or (recorded.state, recorded.process) != ("running", job.process):
            return False
        self.put(job, seconds, **if_unchanged(found))
        return True

    def get(self, job_id: str) -> Job:
        if (job := self._find(job_id)) is None:
            raise _not_found(job_id)
        return job

    def listed(self, job_id: str) -> Job:
        if not (job := self.get(job_id)).is_listed:
            raise _not_found(job_id)
        return job

    def last_named(self, name: str) -> Job | None:
        lock = self._engine.get(self._index, f"lock:{name}")
        return self._find(lock["_source"]["job"]) if lock else None

    def cancel(self, job_id: str) -> Job:
        """Ask a job to stop, in a document of its own, which its heartbeat does not overwrite."""
        job = self.get(job_id)
        if job.state == "running":
            request = {"kind": "cancel", "job": job.id}
            self._engine.client.index(index=self._index, id=f"cancel:{job.id}", document=request)
            self.give_up(job.id, cancelled())
        return job

    def is_cancelled(self, job: Job) -> bool:
        return self._engine.get(self._index, f"cancel:{job.id}") is not None

    def delete(self, job_id: str) -> None:
        self._delete(f"cancel:{job_id}")
        self._delete(job_id)

    def recent(self, count: int, offset: int = 0, trainings_only: bool = False) -> list[Job]:
        """The listed jobs, newest first, and without their results."""
        kinds = [_TRAINING] if trainings_only else [_TRAINING, _ORDERED]
        return self._search({"terms": {"kind": kinds}}, size=count, **{"from": offset})

    def unfinished(self) -> list[Job]:
        """Those that were last recorded as running. Some may be interrupted, or lost."""
        return self._search({"term": {"state": "running"}}, size=1000)

    def check_lock(self, job: Job) -> None:
        """Refuse to go on if the job was taken for lost, and another has the name by now."""
        lock = self._engine.get(self._index, f"lock:{job.name}")
        if lock is None or lock["_source"]["job"] != job.id:
            raise _in_progress(job.name)

    def _search(self, query: Json, **window: int) -> list[Job]:
        newest = {"sort": [{"created": "desc"}], "_source": {"excludes": ["result"]}}
        hits = self._engine.search(self._index, query=query, **newest, **window)["hits"]["hits"]
        jobs = (Job.from_source(hit["_source"]) for hit in hits)
        return [
            replace(self._read(job.id) or job, result=None)
            if job.state != hit["_source"]["state"]
            else job
            for job, hit in zip(jobs, hits, strict=True)
        ]

    def _find(self, job_id: str) -> Job | None:
        job = self._read(job_id)
        if job and job.error and job.error["code"] == "job_lost":
            job = self._read(job_id)  # It may have finished between the read and our look for it.
        return job

    def _read(self, job_id: str) -> Job | None:
        found = (
            self._engine.get(self._index, job_id)
            if job_id.isalnum() and job_id.isascii() and len(job_id) < 100
            else None
        )
        return Job.from_source(found["_source"]) if found else None

    def _delete(self, key: str) -> None:
        client = self._engine.client.options(ignore_status=404)
        client.delete(index=self._index, id=key, refresh=True)

    def _lock(self, job: Job) -> None:
        """A lock is never released: it is free as soon as the job that it names has ended."""
        key = f"lock:{job.name}"
        lock = self._engine.get(self._index, key)
        if lock and (holder := self._read(lock["_source"]["job"])) and holder.state == "running":
            raise _in_progress(job.name, holder.id)
        try:
            document = {"kind": "lock", "job": job.id}
            self._engine.client.index(
                index=self._index, id=key, document=document, **if_unchanged(lock)
            )
        except EngineError as error:
            if error.status != 409:
                raise
            self.check_lock(job)  # Ours after all, if the client had to send the request twice.


def cancelled() -> ClassificoogleError:
    return ClassificoogleError("cancelled", "The job was cancelled.")


def _not_found(job_id: str) -> ClassificoogleError:
    return ClassificoogleError("job_not_found", f"There is no job {job_id[:100]!r}.")


def _in_progress(name: str, job_id: str | None = None) -> ClassificoogleError:
    which = f" (job {job_id})" if job_id else ""
    return ClassificoogleError(
        "training_in_progress", f"The model {name!r} is being trained{which}. Wait for it to end."
    )
