"""The model file: one model, checksummed, with no pickle.

Format 1 is `MAGIC`, the format number (4 bytes, big-endian), the SHA-256 of all that follows, and
a zip archive of `model.json` (`info` and `state`) and one `.npy` file for each array.
Format 2 is the same, for a model that release 1.0.0 would misread. Its state has `format`.
"""

import hashlib
import io
import json
import struct
import zipfile
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.info import ModelInfo

MAGIC = b"CLASSIFICOOGLE MODEL\n"
FORMAT = 2

T = TypeVar("T")

_HEADER = struct.Struct(f">{len(MAGIC)}sI32s")


class Parts(NamedTuple):
    """All that a model needs to classify, in the two forms that a model file holds."""

    state: dict[str, Any]  # JSON
    arrays: dict[str, NDArray[Any]]


def pack(info: ModelInfo, parts: Parts) -> bytes:
    state, arrays = parts
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        description = json.dumps({"info": info.to_dict(), "state": state})
        # A bare ZipInfo has a fixed date, so equal models give equal bytes.
        archive.writestr(zipfile.ZipInfo("model.json"), description)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    checksum = hashlib.sha256(buffer.getbuffer()).digest()
    # The archive is moved up in place: a copy would double the memory of a large model.
    buffer.write(bytes(_HEADER.size))
    with buffer.getbuffer() as content:
        content[_HEADER.size :] = content[: -_HEADER.size]
        content[: _HEADER.size] = _HEADER.pack(MAGIC, state.get("format", 1), checksum)
    return buffer.getvalue()


def unpack(content: bytes, source: str, build: Callable[[ModelInfo, Parts], T]) -> T:
    """What `build` makes of a file's content. `source` names it in errors."""
    _check_header(content, source)
    try:
        # zipfile passes over the header, and BytesIO shares the bytes.
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("a compressed member")  # It could expand without bound.
            if sum(member.file_size for member in archive.infolist()) > len(content):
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
    except (zipfile.BadZipFile, LookupError, MemoryError, TypeError, ValueError) as error:
        raise ClassificoogleError(
            "bad_model", f"{source} does not hold a whole model ({error!r}). Export it again."
        ) from error


def _check_header(content: bytes, source: str) -> None:
    if len(content) < _HEADER.size or not content.startswith(MAGIC):
        raise ClassificoogleError("bad_model", f"{source} is not a Classificoogle model file.")
    _, version, checksum = _HEADER.unpack_from(content)
    if not 1 <= version <= FORMAT:
        raise too_new(source, f"model format {version}")
    payload = memoryview(content)[_HEADER.size :]
    if hashlib.sha256(payload).digest() != checksum:
        raise ClassificoogleError(
            "bad_model", f"{source} is damaged: its checksum is wrong. Copy or export it again."
        )


def too_new(source: str, what: str) -> ClassificoogleError:
    return ClassificoogleError(
        "unsupported_format",
        f"{source} uses {what}, which this release does not know. Upgrade Classificoogle.",
    )
