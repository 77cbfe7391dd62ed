"""The model file: one model, checksummed, with no pickle.

Format 2 is `MAGIC`, the format number (4 bytes, big-endian), the SHA-256 of all that follows, and
a zip archive of `model.json` (`info` and `state`) and one `.npy` file for each array.
Format 1 is read in the same way: it had no multi-label models, and only plain encoders.
Format 3 is laid out alike, and is only for models of scores, which earlier releases must refuse.
"""

import hashlib
import json
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.info import ModelInfo

MAGIC = b"CLASSIFICOOGLE MODEL\n"
FORMAT, _FORMAT_OF_CATEGORIES = 3, 2

T = TypeVar("T")

_HEADER = struct.Struct(f">{len(MAGIC)}sI32s")
_PIECE_BYTES = 2**21
_MOST_BYTES_IN_MEMORY = 2**25


class Parts(NamedTuple):
    """All that a model needs to classify, in the two forms that a model file holds."""

    state: dict[str, Any]  # JSON
    arrays: dict[str, NDArray[Any]]


def pack(info: ModelInfo, parts: Parts) -> Iterator[bytes]:
    """The file's content, in pieces of one size."""
    state, arrays = parts
    with _scratch() as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            description = json.dumps({"info": info.to_dict(), "state": state})
            # A bare ZipInfo has a fixed date, so equal models give equal bytes.
            archive.writestr(zipfile.ZipInfo("model.json"), description)
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        scratch.seek(0)
        version = FORMAT if info.gives_scores else _FORMAT_OF_CATEGORIES
        header = _HEADER.pack(MAGIC, version, _checksum(scratch))
        scratch.seek(0)
        yield header + scratch.read(_PIECE_BYTES - len(header))
        yield from pieces_of(scratch)


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _PIECE_BYTES), b"")


@contextmanager
def joined(pieces: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """The pieces as one temporary file, for `unpack`."""
    with _scratch() as scratch:
        for piece in pieces:
            scratch.write(piece)
        scratch.seek(0)
        yield scratch


def unpack(file: IO[bytes], source: str, build: Callable[[ModelInfo, Parts], T]) -> T:
    """What `build` makes of a file that can seek. `source` names it in errors."""
    _check_header(file, source)
    size = file.tell()
    try:
        with zipfile.ZipFile(file) as archive:  # It passes over the header.
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("a compressed member")  # It could expand without bound.
            if sum(member.file_size for member in archive.infolist()) > size:
                raise ValueError("members that overlap")
            description = json.loads(archive.read("model.json"))
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(
                    archive.open(name), allow_pickle=False
                )
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        return build(ModelInfo.from_dict(description["info"]), Parts(description["state"], arrays))
    except (zipfile.BadZipFile, LookupError, MemoryError, OSError, TypeError, ValueError) as error:
        raise ClassificoogleError(
            "bad_model", f"{source} does not hold a whole model ({error!r}). Export it again."
        ) from error


@contextmanager
def _scratch() -> Iterator[IO[bytes]]:
    """A large model's file goes to disk, since a copy in memory would double what it takes."""
    try:
        with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as scratch:
            yield scratch
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot keep a model's file in the temporary folder: {error.strerror or error}. "
            "Set TMPDIR to a folder with room.",
        ) from error


def _check_header(file: IO[bytes], source: str) -> None:
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(MAGIC):
        raise ClassificoogleError("bad_model", f"{source} is not a Classificoogle model file.")
    _, version, checksum = _HEADER.unpack(header)
    if not 1 <= version <= FORMAT:
        raise too_new(source, f"model format {version}")
    if _checksum(file) != checksum:
        raise ClassificoogleError(
            "bad_model", f"{source} is damaged: its checksum is wrong. Copy or export it again."
        )


def _checksum(file: IO[bytes]) -> bytes:
    """The SHA-256 of the rest of the file."""
    digest = hashlib.sha256()
    for piece in pieces_of(file):
        digest.update(piece)
    return digest.digest()


def too_new(source: str, what: str) -> ClassificoogleError:
    return ClassificoogleError(
        "unsupported_format",
        f"{source} uses {what}, which this release does not know. Upgrade Classificoogle.",
    )
