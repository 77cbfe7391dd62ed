"""Training jobs. The engine holds their state, and the lock that gives a name one at a time."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress
from classificoogle.engine.connection.client import Engine, Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.runtime import clock
from classificoogle.runtime.processes import ProcessMark

_HEARTBEAT_SECONDS = 1
# A job on another machine that has been silent for this long counts as lost.
_SILENCE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    corpus: str
    name: str
    recipe: dict[str, Any]
    state: str = "running"  # then "done" or "failed"
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    # Set once the new version serves.
    version: str | None = None
    error: dict[str, str] | None = None
    created: str = field(default_factory=clock.now)
    updated: str = field(default_factory=clock.now)
    process: ProcessMark = field(default_factory=ProcessMark.of)

    @classmethod
    def from_source(cls, source: Json) -> Self:
        known = {name: source[name] for name in cls.__dataclass_fields__ if name in source}
        known["process"] = ProcessMark(**source["process"])
        job = cls(**known)
        return job if job.state != "running" or job._is_alive() else job.lost()

    def lost(self) -> Self:
        error = ClassificoogleError(
            "job_lost", "The training process ended before it finished. Start the training again."
        )
        return replace(self, state="failed", error=error.to_dict())

    def _is_alive(self) -> bool:
        if self.process.is_local:
            return self.process.find() is not None
        return clock.seconds_since(self.updated) < _SILENCE_SECONDS


class JobStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index_name("jobs")

    def open(self, corpus: str, name: str, recipe: dict[str, Any]) -> Job:
        """Record a job that this process runs, and lock the model's name for it."""
        self._engine.ensure_index("jobs")
        job = Job(secrets.token_hex(8), corpus, name, recipe)
        self.put(job)
        try:
            self._lock(job)
        except ClassificoogleError:
            self._engine.client.delete(index=self._index, id=job.id, refresh=True)
            raise
        return job

    def put(self, job: Job, seconds: float = 30) -> None:
        fields = {"kind": "job", "updated": clock.now(), "process": job.process._asdict()}
        client = self._engine.client.options(request_timeout=seconds)
        client.index(index=self._index, id=job.id, document=asdict(job) | fields, refresh=True)

    def get(self, job_id: str) -> Job:
        job = self._read(job_id)
        if job and job.error and job.error["code"] == "job_lost":
            job = self._read(job_id)  # It may have finished between the read and our look for it.
        if job is None:
            raise ClassificoogleError("job_not_found", f"There is no job {job_id[:100]!r}.")
        return job

    def recent(self, count: int = 20) -> list[Job]:
        reply = self._engine.search(
            self._index, query={"term": {"kind": "job"}}, sort=[{"created": "desc"}], size=count
        )
        return [Job.from_source(hit["_source"]) for hit in reply["hits"]["hits"]]

    def check_lock(self, job: Job) -> None:
        """Refuse to go on if the job was taken for lost, and another has the name by now."""
        lock = self._engine.get(self._index, f"lock:{job.name}")
        if lock is None or lock["_source"]["job"] != job.id:
            raise _in_progress(job.name)

    @contextmanager
    def running(self, job: Job, progress: Progress) -> Iterator["Run"]:
        """Keep the job's record current while the block runs, and record how it ended."""
        run = Run(replace(job, process=ProcessMark.of()), progress)
        over = threading.Event()

        def beat() -> None:
            while not over.wait(_HEARTBEAT_SECONDS):
                with suppress(EngineError):
                    self.put(run.job(), seconds=5)

        self.put(run.job())
        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        error = None
        try:
            yield run
            run.finish()
        except BaseException as failure:
            error = _described(failure)
            raise
        finally:
            over.set()
            heart.join()
            # Without this record the job is reported as lost, which is the best that can be said.
            with suppress(EngineError):
                self.put(replace(run.job(), state="failed" if error else "done", error=error))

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


class Run:
    """The `Progress` of a running job, which passes each report on to whoever else watches."""

    def __init__(self, job: Job, watcher: Progress) -> None:
        self._job = job
        self._watcher = watcher
        self._position: tuple[str, int, int | None] = (job.stage, 0, None)
        self.version: str | None = None

    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        self._position = (stage, done, total)
        self._watcher(stage, done, total)

    def finish(self) -> None:
        self._position = ("Finished", 0, None)

    def job(self) -> Job:
        stage, done, total = self._position
        return replace(self._job, stage=stage, done=done, total=total, version=self.version)


def _described(failure: BaseException) -> dict[str, str]:
    if not isinstance(failure, ClassificoogleError):
        failure = ClassificoogleError(
            "job_lost", f"The training stopped on {failure!r}. Start it again."
        )
    return failure.to_dict()


def _in_progress(name: str, job_id: str | None = None) -> ClassificoogleError:
    which = f" (job {job_id})" if job_id else ""
    return ClassificoogleError(
        "training_in_progress", f"The model {name!r} is being trained{which}. Wait for it to end."
    )
