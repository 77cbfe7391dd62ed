"""Files that users send to the service. They wait on its disk for a job to take them up.

An upload's folder holds `content`, and `about.json`, which is written last. The name that the user
gave it is only ever text.
"""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import label_text, visible
from classificoogle.engine.corpus.label_kind import LabelKind
from classificoogle.engine.corpus.relabelling import labels_on_loading, relabeller_of
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.preview import Preview, outlines, preview
from classificoogle.indexer.sources.streams import NamedFile, printable
from classificoogle.jobs.record import Job
from classificoogle.runtime import settings
from classificoogle.runtime.files import atomic_write, is_nearly_full
from classificoogle.runtime.parallel import call_in_subprocess

T = TypeVar("T")

KEPT_DAYS = 7

_FORMAT = 1
_ID = re.compile(r"[0-9a-f]{32}")
_LONGEST_NAME = 200
_PREVIEW_SECONDS, _PREVIEW_BYTES = 60, 800 << 20


class Upload(NamedTuple):
    id: str
    name: str
    size: int

    @property
    def file(self) -> NamedFile:
        return NamedFile(_root() / self.id / "content", self.name)

    def give_to(self, job: Job) -> None:
        """The job's copy outlives the upload."""
        copy = upload_of(job).path
        try:
            os.link(self.file.path, copy)
        except OSError:  # Some file systems have no hard links.
            with self.file.path.open("rb") as content, atomic_write(copy) as file:
                shutil.copyfileobj(content, file)


def upload_of(job: Job) -> NamedFile:
    return NamedFile(job.work_folder / "upload", job.arguments["source"])


def store_upload(name: str, chunks: Iterable[bytes]) -> Upload:
    upload = Upload(secrets.token_hex(16), _shown(name), 0)
    folder = upload.file.path.parent
    try:
        folder.mkdir(0o700, parents=True)
        upload = upload._replace(size=_write(upload.file.path, chunks))
        (folder / "about.json").write_text(json.dumps({"format": _FORMAT, **upload._asdict()}))
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise cannot_store(error.strerror) if isinstance(error, OSError) else error from None
    return upload


def find_upload(upload_id: str) -> Upload:
    if _ID.fullmatch(upload_id):
        with suppress(OSError, ValueError):
            about = json.loads((_root() / upload_id / "about.json").read_text())
            return Upload(upload_id, about["name"], about["size"])
    raise ClassificoogleError(
        "upload_not_found",
        f"There is no upload {upload_id[:100]!r}. One is kept for {KEPT_DAYS} days: send it again.",
    )


def delete_upload(upload_id: str) -> Upload:
    upload = find_upload(upload_id)
    shutil.rmtree(upload.file.path.parent, ignore_errors=True)
    return upload


def delete_old_uploads() -> None:
    """A job has its own link to the file, which this leaves alone."""
    for folder in _root().glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(folder)


def preview_upload(
    context: Context, upload: Upload, columns: Columns, with_labels: bool, corpus: str | None = None
) -> Preview:
    """With the categories that its rows would get in `corpus`, which may not exist yet."""
    found = _opened_apart(upload, partial(preview, upload.file, columns, with_labels))
    if not corpus or corpus not in list_corpora(context.engine):
        return found
    opened = context.corpus(corpus)
    relabeller, pages = relabeller_of(opened), [row.page for row in found.rows if row.page]
    try:
        LabelKind(opened).check(pages)
    except ClassificoogleError as error:
        return found._replace(problem=error)
    if any(page.score is not None for page in pages):
        return found
    if any(relabeller.is_in_doubt(page.labels.label, None) for page in pages):
        # Rows further down may show what a name that has been given away means here.
        pages = _opened_apart(upload, partial(outlines, upload.file, columns, found.holds))
    labels = iter(labels_on_loading(opened, pages))
    rows = [
        row._replace(category=label_text(next(labels))) if row.page else row for row in found.rows
    ]
    return found._replace(rows=rows)


def _opened_apart(upload: Upload, look: Callable[[], T]) -> T:
    """In a process of its own, since a small file can unpack to fill the memory."""
    try:
        return call_in_subprocess(look, _PREVIEW_SECONDS, _PREVIEW_BYTES)
    except ClassificoogleError as error:
        if error.code != "worker_lost":
            raise
    raise ClassificoogleError(
        "too_large",
        f"{upload.name} takes too much time or memory to open. Save it as CSV, or in parts.",
    )


def cannot_store(reason: str | None) -> ClassificoogleError:
    return ClassificoogleError(
        "cannot_write",
        f"The service cannot store the file: {reason}. Make room, or set CLASSIFICOOGLE_FILES to "
        "another folder.",
    )


def _write(path: Path, chunks: Iterable[bytes]) -> int:
    size, most = 0, settings.most_upload_bytes()
    with path.open("wb") as file:
        for chunk in chunks:
            if (size := size + len(chunk)) > most:
                raise upload_too_large()
            if is_nearly_full(path):
                raise cannot_store("its disk is nearly full")
            file.write(chunk)
    if not size:
        raise ClassificoogleError("empty_source", "The file is empty.")
    return size


def upload_too_large() -> ClassificoogleError:
    return ClassificoogleError(
        "too_large",
        f"An upload may have {settings.most_upload_bytes() >> 20:,} MB. Compress it, send it in "
        "parts, or raise CLASSIFICOOGLE_UPLOAD_MB.",
    )


def _shown(name: str) -> str:
    last = re.split(r"[/\\]", " ".join(visible(printable(name)).split()))[-1]
    return last[-_LONGEST_NAME:].strip(". ") or "upload"


def _root() -> Path:
    return settings.files() / "uploads"
