"""Placing an order, and what a job reads back from it.

An order is JSON with a `format`. A job's folder holds `work`, which goes once the job is done, and
the files that it has made.
"""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.streams import NamedFile
from classificoogle.jobs.running import JobContext, folder_of, start_job
from classificoogle.jobs.store import Job, JobStore
from classificoogle.runtime.files import remove_drafts
from classificoogle.workflows.uploads import Upload, cannot_store

Json = dict[str, Any]
Work = Callable[[JobContext, "Order"], object]

MOST_RUNNING = 8
_FORMAT = 1


class Order:
    def __init__(self, job: Job, allow_private: bool = False) -> None:
        self.fields: Json = json.loads(job.order or "{}")
        self.work_folder = folder_of(job.id) / "work"
        self._allow_private = allow_private

    @property
    def file(self) -> NamedFile:
        return NamedFile(self.work_folder / "upload", self.fields["source"])

    @property
    def columns(self) -> Columns:
        columns = Columns(**self.fields["columns"])
        return replace(columns, tiers=tuple(columns.tiers))

    @property
    def crawling(self) -> CrawlOptions:
        """Private addresses are for the service that runs it now to allow."""
        return replace(CrawlOptions(**self.fields["crawling"]), allow_private=self._allow_private)


def place(
    context: Context,
    work: Work,
    corpus: str,
    fields: Json,
    upload: Upload | None = None,
    prepare: Callable[[Path], None] | None = None,
) -> Job:
    """`prepare` may put more into the work folder."""
    check_room(context)
    plain = {key: asdict(v) if is_dataclass(v) else v for key, v in fields.items()}  # type: ignore[arg-type]
    order = {"format": _FORMAT, "source": upload and upload.name, **plain}
    job = Job(work.__name__, corpus, order=json.dumps(order))
    folder = Order(job).work_folder
    try:
        folder.parent.mkdir(0o700, parents=True)
        folder.mkdir()
        if upload:
            _share(upload.file.path, Order(job).file.path)
        if prepare:
            prepare(folder)
        allow_private = "crawling" in fields and fields["crawling"].allow_private
        return start_job(context, carrying_out(work, allow_private), job)
    except BaseException as error:
        shutil.rmtree(folder.parent, ignore_errors=True)
        raise cannot_store(error.strerror) if isinstance(error, OSError) else error from None


def check_room(context: Context) -> None:
    unfinished = JobStore(context.engine).unfinished()
    running = [job for job in unfinished if job.order and job.state == "running"]
    if sum(job.process.is_local for job in running) >= MOST_RUNNING:
        raise ClassificoogleError(
            "too_many_jobs", f"{MOST_RUNNING} jobs are running. Wait for one to end, or cancel one."
        )


def carrying_out(work: Work, allow_private: bool) -> "partial[object]":
    return partial(_carry_out, work=work, allow_private=allow_private)


def _carry_out(context: JobContext, work: Work, allow_private: bool) -> object:
    order = Order(context.job, allow_private)
    if order.fields["format"] > _FORMAT:
        raise ClassificoogleError(
            "unsupported_format", "A later release has ordered this job. Upgrade Classificoogle."
        )
    remove_drafts(context.folder)
    context.when_done.append(partial(shutil.rmtree, order.work_folder, ignore_errors=True))
    return work(context, order)


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)
