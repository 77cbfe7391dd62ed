"""The jobs index. It holds each `Job`, a `lock` for each name, and requests to `cancel`."""

import re
from contextlib import suppress
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.engine.connection.client import Engine, Json, if_unchanged
from classificoogle.engine.connection.failures import EngineError
from classificoogle.jobs.kinds import KINDS, LISTED_KINDS
from classificoogle.jobs.migration import OLD_LISTED, OLD_TRAINING
from classificoogle.jobs.record import CANCELLED, LOST, Job

# A job that kills its process, as by using up the memory, would do so every time.
_MOST_STARTS = 3
_ID = re.compile(r"[0-9a-zA-Z]{1,99}")
_WITHOUT_RESULT = {"excludes": ["result"]}


class JobStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index_name("jobs")

    def create(self, job: Job) -> Job:
        """Record a new job, and take its lock."""
        self._engine.ensure_index("jobs")
        self.save(job)
        try:
            self.lock(job)
        except ClassificoogleError:
            self.delete(job.id)
            raise
        return job

    def save(self, job: Job, seconds: float = 30) -> bool:
        """False if the record has changed since the job was read. Nothing is written then."""
        return self._write(job.id, job.as_document(), job.revision, seconds)

    def renew(self, job: Job, seconds: float = 30) -> bool:
        """Save one's own job. False if it has been given up, deleted or started again.

        One in the foreground may have been taken for lost, but its user is still waiting for it.
        """
        while (stored := self._read(job.id)) and stored.process == job.process:
            if stored.state != "running" and not job.in_foreground:
                break
            if self.save(replace(job, revision=stored.revision), seconds):
                return True
        return False

    def give_up(self, job: Job, error: ClassificoogleError = LOST) -> Job:
        """Record a job that has no process as failed."""
        failed = replace(job, state="failed", error=error.to_dict(), is_interrupted=False)
        with suppress(StoreError):  # An engine that takes no writes still shows its jobs.
            self.save(failed)
        return failed

    def find(self, job_id: str) -> Job | None:
        job = self._read(job_id)
        return job and self._as_it_stands(job)

    def get(self, job_id: str) -> Job:
        """One that a user has asked for."""
        if (job := self.find(job_id)) is None or not job.is_listed:
            raise ClassificoogleError("job_not_found", f"There is no job {job_id[:100]!r}.")
        return job

    def recent(self, count: int, offset: int = 0, trainings_only: bool = False) -> list[Job]:
        """The listed jobs, newest first, and without their results."""
        kinds = ["train", *OLD_TRAINING] if trainings_only else [*LISTED_KINDS, *OLD_LISTED]
        query = {"filter": {"terms": {"kind": kinds}}, "must_not": {"term": {"state": "deleted"}}}
        jobs = self._search({"bool": query}, count, offset)
        return [replace(self._as_it_stands(job), result=None) for job in jobs]

    def running(self) -> list[Job]:
        """Also those that are interrupted."""
        # A job that has just ended is told so by its id before a search knows it.
        jobs = (self.find(job.id) for job in self._search({"term": {"state": "running"}}))
        return [job for job in jobs if job and job.state == "running"]

    def failed(self, corpus: str) -> list[Job]:
        """With their results, so that they can be saved again."""
        found = self._search({"terms": {"state": ["failed", "running"]}}, size=10_000)
        jobs = (self._read(job.id) for job in found if job.corpus == corpus)
        return [job for job in jobs if job and job.state == "failed"]

    def deleted(self) -> list[Job]:
        return self._search({"term": {"state": "deleted"}})

    def cancel(self, job: Job) -> None:
        """Ask a job to stop, in a document of its own, which its heartbeat does not overwrite."""
        if job.state == "running":
            self._write(f"cancel:{job.id}", {"kind": "cancel", "job": job.id}, {})
            if job.is_interrupted:
                self.give_up(job, CANCELLED)

    def is_cancelled(self, job: Job) -> bool:
        return self._engine.get(self._index, f"cancel:{job.id}") is not None

    def withdraw_cancel(self, job_id: str) -> None:
        self._delete(f"cancel:{job_id}")

    def delete(self, job_id: str) -> None:
        self.withdraw_cancel(job_id)
        self._delete(job_id)

    def holder(self, lock: str) -> Job | None:
        """The job that took the lock last. It is free once that has ended."""
        found = self._engine.get(self._index, f"lock:{lock}")
        return self.find(found["_source"]["job"]) if found else None

    def lock(self, job: Job) -> None:
        """Take the job's lock, if it has one. An interrupted holder gives way to the later wish."""
        key = f"lock:{job.lock}"
        while job.lock:
            found = self._engine.get(self._index, key)
            if found and found["_source"]["job"] == job.id:
                return
            if holder := found and self.find(found["_source"]["job"]):
                if holder.is_working:
                    raise _busy(job, holder.id)
                self.cancel(holder)
            self._write(key, {"kind": "lock", "job": job.id}, if_unchanged(found))

    def check_lock(self, job: Job) -> None:
        """Refuse to go on if the job was taken for lost, and another has had its lock since."""
        found = job.lock and self._engine.get(self._index, f"lock:{job.lock}")
        if found and (holder_id := found["_source"]["job"]) != job.id:
            raise _busy(job, holder_id)

    def _as_it_stands(self, job: Job) -> Job:
        """A job that is recorded as running and has no process is interrupted, or else lost."""
        if job.state != "running" or job.has_process():
            return job
        # It may have ended, or been resumed, between reading its record and looking for it.
        if (latest := self._read(job.id)) and latest.revision != job.revision:
            return self._as_it_stands(latest)
        if job.in_foreground or job.starts >= _MOST_STARTS:
            return self.give_up(latest or job)  # One from a search lacks its result.
        return replace(job, is_interrupted=True)

    def _read(self, job_id: str) -> Job | None:
        found = self._engine.get(self._index, job_id) if _ID.fullmatch(job_id) else None
        return Job.from_hit(found) if found and found["_source"]["state"] != "deleted" else None

    def _search(self, query: Json, size: int = 1000, offset: int = 0) -> list[Job]:
        window = {"sort": [{"created": "desc"}], "size": size, "from": offset}
        reply = self._engine.search(
            self._index, query=query, _source=_WITHOUT_RESULT, seq_no_primary_term=True, **window
        )
        return list(map(Job.from_hit, reply["hits"]["hits"]))

    def _write(self, key: str, document: Json, condition: Json, seconds: float = 30) -> bool:
        client = self._engine.client.options(request_timeout=seconds)
        try:
            client.index(index=self._index, id=key, document=document, refresh=True, **condition)
        except EngineError as error:
            if error.status != 409:
                raise
            return False
        return True

    def _delete(self, key: str) -> None:
        client = self._engine.client.options(ignore_status=404)
        client.delete(index=self._index, id=key, refresh=True)


def _busy(job: Job, holder_id: str) -> ClassificoogleError:
    code, words = KINDS[job.kind].busy
    message = f"{words.format(job=job)} (job {holder_id}). Wait for it to end."
    return ClassificoogleError(code, message)
