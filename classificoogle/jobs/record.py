"""A job's record, and its folder."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.jobs.kinds import KINDS
from classificoogle.jobs.migration import from_format_1
from classificoogle.runtime import clock, settings
from classificoogle.runtime.processes import ProcessMark, is_abandoned

CANCELLED = ClassificoogleError("cancelled", "The job was cancelled.")
LOST = ClassificoogleError("job_lost", "The job's process ended early. Start it again.")

_FORMAT = 2
# Stored as strings, since their keys may be unfit for field names.
_JSON_FIELDS = ("arguments", "checkpoint", "result")
# A process that cannot be seen from here counts as gone when it has been silent for so long. It is
# sooner if it has also let go of its lock file, as when its container has been restarted.
_SILENCE_SECONDS, _UNLOCKED_SILENCE_SECONDS = 120, 10


@dataclass(frozen=True, slots=True)
class Job:
    kind: str
    corpus: str = ""
    arguments: Json = field(default_factory=dict)
    # Only one job with the same lock runs at a time. That of a training is its model's name.
    lock: str = ""
    # It runs in its caller's process. Whoever ends that has ended the job, so it is never resumed.
    in_foreground: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    # Then "done" or "failed". It is "deleted" until the machine that has its files has seen that.
    state: str = "running"
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    # What it has done that it must not do again if it is resumed.
    checkpoint: Json = field(default_factory=dict)
    result: Json | None = None
    error: dict[str, str] | None = None
    starts: int = 1
    corpus_was_deleted: bool = False
    created: str = field(default_factory=clock.now)
    updated: str = field(default_factory=clock.now)
    process: ProcessMark = field(default_factory=ProcessMark.of)
    # These two are not stored. The first says that its process is gone, and it waits to be resumed.
    is_interrupted: bool = False
    # Makes a write fail if the record has changed since this was read.
    revision: Json = field(default_factory=lambda: if_unchanged(None))

    @classmethod
    def from_hit(cls, hit: Json) -> Self:
        source = hit["_source"] if "format" in hit["_source"] else from_format_1(hit["_source"])
        if source.pop("format", _FORMAT) > _FORMAT:
            raise ClassificoogleError(
                "unsupported_format", "A later release has recorded a job. Upgrade Classificoogle."
            )
        source |= {name: orjson.loads(source[name]) for name in _JSON_FIELDS if name in source}
        source["process"] = ProcessMark(**source["process"])
        return cls(**source, revision=if_unchanged(hit))

    def as_document(self) -> Json:
        document = asdict(self)
        del document["is_interrupted"], document["revision"]
        document |= {name: _dumps(document[name]) for name in _JSON_FIELDS}
        stamps = {"format": _FORMAT, "updated": clock.now(), "process": self.process._asdict()}
        return document | stamps

    def has_process(self) -> bool:
        if self.process.is_local:
            return self.process.find() is not None
        is_unlocked = is_abandoned(self.lock_file)
        patience = _UNLOCKED_SILENCE_SECONDS if is_unlocked else _SILENCE_SECONDS
        return clock.seconds_since(self.updated) < patience

    @property
    def is_working(self) -> bool:
        return self.state == "running" and not self.is_interrupted

    @property
    def is_listed(self) -> bool:
        return KINDS[self.kind].is_listed

    @property
    def has_files(self) -> bool:
        return KINDS[self.kind].has_files

    @property
    def can_retry(self) -> bool:
        # Having read all of its input, it could end otherwise only by fetching links again.
        if self.state == "done" or (self.error or {}).get("code") in ("empty_source", "no_pages"):
            may_help = bool(self.checkpoint.get("failed_links"))
        else:
            may_help = self.state == "failed"
        is_possible = self.has_files and not self.corpus_was_deleted
        return may_help and is_possible and self.work_folder.is_dir()

    @property
    def folder(self) -> Path:
        """Holds the files that it makes."""
        return jobs_folder() / self.id

    @property
    def work_folder(self) -> Path:
        """Holds what it needs to go on, such as its copy of an upload."""
        return self.folder / "work"

    @property
    def temporary_folder(self) -> Path:
        """That of its process, which a killed one cannot empty."""
        return self.folder / "tmp"

    @property
    def lock_file(self) -> Path:
        return self.temporary_folder / "lock"

    def make_folders(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.work_folder.mkdir(exist_ok=True)

    def sheets(self) -> dict[str, Path]:
        """The files that it has made for its user, by name."""
        found = [] if self.state == "running" else sorted(self.folder.glob("[!.]*"))
        return {path.name: path for path in found if path.suffix in (".csv", ".xlsx")}

    def clean_up(self) -> None:
        """Once it has ended, keep only its results and what a retry needs."""
        if self.state == "running":
            return
        if not self.can_retry:
            shutil.rmtree(self.work_folder, ignore_errors=True)
        shutil.rmtree(self.temporary_folder, ignore_errors=True)
        if not self.has_files:
            with suppress(OSError):
                self.folder.rmdir()


def jobs_folder() -> Path:
    return settings.files() / "jobs"


def plain(value: object) -> Any:
    """As JSON has it: dataclasses, named tuples and anything with a `to_dict` become dicts."""
    return orjson.loads(_dumps(value))


def _dumps(value: object) -> str:
    def as_dict(unknown: Any) -> Any:
        return unknown.to_dict() if hasattr(unknown, "to_dict") else unknown._asdict()

    return orjson.dumps(value, as_dict, orjson.OPT_SERIALIZE_NUMPY).decode()
