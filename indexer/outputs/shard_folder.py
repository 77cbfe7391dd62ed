"""A folder with an output shard for each input shard, which knows the finished ones.

Beside each shard NAME stands a hidden note, `.NAME.done`: JSON in format 1 that says from which
input and with which model and options it was written. A shard counts as finished only while it and
its input have the sizes and times, or in a bucket the ETags, in that note.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from filelock import FileLock, Timeout

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.outputs.files import format_in, write_empty_table
from classificoogle.indexer.sources.formats import parquet
from classificoogle.indexer.sources.streams import PACKED_SUFFIXES, printable, suffix_of
from classificoogle.runtime.files import atomic_write, check_writable, on_disk, remove_drafts
from classificoogle.runtime.paths import is_remote, is_url, real_path, stamp
from classificoogle.runtime.remote import RemotePath

FORMAT = 1
_SUCCESS = "_SUCCESS"


class Shape(NamedTuple):
    header: list[str]
    has_rows: bool


class OutputShard(NamedTuple):
    """An output file, the input that it is written from, and its note."""

    source: Path
    path: Path

    @property
    def journal(self) -> Path:
        return self.path.with_name(f".{self.path.name}.journal")

    @property
    def _note(self) -> Path:
        return self.path.with_name(f".{self.path.name}.done")

    def finished(self, signature: str) -> dict[str, Any] | None:
        """The counts of the run that wrote it, if that would write the same again."""
        note = _read_note(self._note)
        is_current = (
            note.get("signature") == signature
            and note.get("input") == stamp(self.source)
            and note.get("output") == stamp(self.path)
        )
        return note.get("counts") if is_current else None

    def shape(self, signature: str) -> Shape | None:
        """The shard's header and whether it has rows, if it was written with this signature."""
        note = _read_note(self._note)
        is_known = note.get("signature") == signature and "shape" in note
        return Shape(*note["shape"]) if is_known else None

    def check(self) -> None:
        """Refuse to replace anything but an earlier output for the same input, as we left it."""
        if not self.path.exists():
            return
        if not self._note.exists():
            raise _refusal(f"{printable(self.path)} exists, and is no output of `classify`.")
        note = _read_note(self._note)
        earlier = note.get("source")
        # An input that was only moved has the stamp that it had.
        if earlier not in (None, _address(self.source)) and note.get("input") != stamp(self.source):
            raise _refusal(f"{printable(self.path)} holds the results for {earlier}.")
        if self._was_changed(note) and not self._is_cut_short():
            raise _refusal(f"{printable(self.path)} was changed after `classify` wrote it.")

    def make_folder(self) -> None:
        _make_folder(self.path.parent)

    def claim(self) -> None:
        """Mark the file as ours before it is replaced, in case the run ends there."""
        self._write_note({})

    def finish(
        self, signature: str, read: list[Any] | None, counts: dict[str, Any] | None, shape: Shape
    ) -> None:
        """`read` is the input's stamp from before it was read. Without `counts` it is due again."""
        facts = {"signature": signature, "input": read, "counts": counts, "shape": list(shape)}
        self._write_note(facts | {"output": stamp(self.path), "checksum": self._checksum()})

    def take_columns(self, other: Path, header: list[str]) -> None:
        """Write a shard that has no rows again, with the columns of another."""
        note = _read_note(self._note)
        self.claim()
        write_empty_table(self.path, other, header)
        self.finish(note["signature"], note["input"], note["counts"], Shape(header, False))

    def _was_changed(self, note: dict[str, Any]) -> bool:
        """By checksum, as a copy has a new time. Older notes of compressed shards have a size."""
        if checksum := note.get("checksum"):
            return bool(checksum != self._checksum())
        return bool(note.get("output") and note["output"][0] != (stamp(self.path) or [0])[0])

    def _is_cut_short(self) -> bool:
        """A Parquet file without its footer holds nobody's edits."""
        with suppress(OSError), self.path.open("rb") as file:
            start = file.read(4)
            file.seek(-4, os.SEEK_END)
            return start == b"PAR1" != file.read()
        return False

    def _checksum(self) -> str:
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise _cannot_write(self.path.parent, error) from error

    def _write_note(self, facts: dict[str, Any]) -> None:
        with atomic_write(self._note) as stream:
            stream.write(orjson.dumps({"format": FORMAT, "source": _address(self.source)} | facts))


def output_shards(
    folder: Path, root: Path, sources: Sequence[Path], form: str | None
) -> list[OutputShard]:
    """An output for each source, in the same subfolder, and in its own format by default."""
    targets = []
    for source in sources:
        relative = source.relative_to(root)
        bare = relative.with_suffix("") if source.suffix.lower() in PACKED_SUFFIXES else relative
        stem = bare.stem.removesuffix(".warc") if suffix_of(source.name) else bare.name
        name = f"{stem}.{form or _own_format(source.name)}"
        targets.append(OutputShard(source, folder / relative.parent / name))
    for path, count in Counter(target.path for target in targets).most_common(1):
        if count > 1:
            twins = " and ".join(printable(each.source) for each in targets if each.path == path)
            raise ClassificoogleError(
                "cannot_write", f"{twins} would share {printable(path)}. Rename or leave out one."
            )
    return targets


def _own_format(name: str) -> str:
    if suffix_of(name) in parquet.SUFFIXES:
        return "parquet"
    return format_in(name) or format_in(f"x.jsonl{Path(name).suffix}") or "jsonl"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps a second run out of it: in a bucket, only one on this machine."""
    _make_folder(folder)
    if is_remote(folder):
        check_writable(folder / _SUCCESS)
    lock = FileLock(on_disk(folder / ".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise ClassificoogleError(
            "output_in_use",
            f"Another run is writing to {printable(folder)}. Wait, or name another output.",
        ) from error
    except OSError as error:
        raise _cannot_write(folder, error) from error
    try:
        for inner, _, _ in () if is_remote(folder) else os.walk(folder):
            remove_drafts(Path(inner))
        yield
    finally:
        lock.release()


def fill_in_columns(targets: Sequence[OutputShard], signature: str) -> None:
    """Give each shard without rows the columns of one with rows: readers go by the first shard."""
    full: dict[str | None, tuple[Path, list[str]]] = {}
    empty = []
    for target in targets:
        if shape := target.shape(signature):
            if shape.has_rows:
                full.setdefault(format_in(target.path.name), (target.path, shape.header))
            else:
                empty.append((target, shape.header))
    for target, header in empty:
        if (like := full.get(format_in(target.path.name))) and like[1] != header:
            target.take_columns(*like)


def leftovers(folder: Path, targets: Sequence[OutputShard], signature: str) -> list[Path]:
    """Shards of other runs that do not fit these: another model, options, or a vanished input."""
    paths, sources = {each.path for each in targets}, {_address(each.source) for each in targets}
    buckets = {each.source.bucket for each in targets if isinstance(each.source, RemotePath)}
    found = []
    for note_path in sorted(folder.rglob(".*.done")):
        path = note_path.with_name(note_path.stem[1:])
        if path not in paths and path.exists():
            note = _read_note(note_path)
            source = note.get("source", "")
            is_current = source not in sources and _is_unchanged(source, note.get("input"), buckets)
            if not (is_current and note.get("signature") == signature):
                found.append(path)
    return found


def _is_unchanged(source: str, then: object, buckets: set[RemotePath]) -> bool:
    """A note is data, so the URL in it is looked up only in a bucket that the user has named."""
    for bucket in buckets:
        if source.startswith(top := f"{bucket.resolve()}/"):
            return stamp(bucket.joinpath(*source.removeprefix(top).split("/"))) == then
    return is_url(source) or stamp(Path(source)) == then


def mark_complete(folder: Path, is_complete: bool) -> None:
    try:
        if is_complete:
            with atomic_write(folder / _SUCCESS):
                pass
        else:
            (folder / _SUCCESS).unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(folder, error) from error


def _read_note(path: Path) -> dict[str, Any]:
    """A shard's note, which is empty if it cannot be read or is of a later format."""
    with suppress(OSError, ValueError):
        note = orjson.loads(path.read_bytes())
        if isinstance(note, dict) and note.get("format") == FORMAT:
            return note
    return {}


def _address(path: Path) -> str:
    return printable(real_path(path))


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(folder, error) from error


def _cannot_write(folder: Path, error: OSError) -> ClassificoogleError:
    return ClassificoogleError(
        "cannot_write", f"Cannot write to the folder {printable(folder)}: {error.strerror}."
    )


def _refusal(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "cannot_write", f"{reason} Move or delete it, or name another output folder."
    )
