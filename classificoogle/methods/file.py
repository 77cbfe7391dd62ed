"""The model file: one model, checksummed, with no pickle.

Format 1 is `MAGIC`, the format number (4 bytes, big-endian), the SHA-256 of all that follows, and
a zip archive of `model.json` (`info` and `state`) and one `.npy` file for each array.
"""

import hashlib
import io
import json
import os
import struct
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Parts
from classificoogle.runtime.files import atomic_write

MAGIC = b"CLASSIFICOOGLE MODEL\n"
FORMAT = 1

_HEADER = struct.Struct(f">{len(MAGIC)}sI32s")
_CLASSES = {
    "centroid": ("centroid", "CentroidModel"),
    "kmeans": ("centroid", "CentroidModel"),
    "linear": ("linear", "LinearModel"),
    "semantic": ("semantic", "SemanticModel"),
}


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model file. This needs no engine and no network.

    Raises `ClassificoogleError`: `model_not_found`, `bad_model` or `unsupported_format`.
    """
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ClassificoogleError(
            "model_not_found", f"Cannot open the model file {path}: {error.strerror}."
        ) from error
    return model_from_bytes(content, str(path))


def save_model(model: Model, path: Path) -> None:
    with atomic_write(path) as stream:
        stream.write(model_to_bytes(model))


def model_to_bytes(model: Model) -> bytes:
    state, arrays = model._parts()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        description = json.dumps({"info": model.info.to_dict(), "state": state})
        # A bare ZipInfo has a fixed date, so equal models give equal bytes.
        archive.writestr(zipfile.ZipInfo("model.json"), description)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    payload = buffer.getbuffer()
    return _HEADER.pack(MAGIC, FORMAT, hashlib.sha256(payload).digest()) + payload


def model_from_bytes(content: bytes, source: str) -> Model:
    """Read a model. `source` names it in errors."""
    payload = _checked_payload(content, source)
    try:
        with zipfile.ZipFile(io.BytesIO(payload)) as archive:
            description = json.loads(archive.read("model.json"))
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(
                    archive.open(name), allow_pickle=False
                )
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        info = ModelInfo.from_dict(description["info"])
        if info.method not in _CLASSES:
            raise _too_new(source, f"the method {info.method!r}")
        module, name = _CLASSES[info.method]
        kind: type[Model] = getattr(import_module(f"classificoogle.methods.{module}.model"), name)
        return kind._from_parts(info, Parts(description["state"], arrays))
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise ClassificoogleError(
            "bad_model", f"{source} does not hold a whole model ({error!r}). Export it again."
        ) from error


def _checked_payload(content: bytes, source: str) -> memoryview:
    if len(content) < _HEADER.size or not content.startswith(MAGIC):
        raise ClassificoogleError("bad_model", f"{source} is not a Classificoogle model file.")
    _, version, checksum = _HEADER.unpack_from(content)
    if version != FORMAT:
        raise _too_new(source, f"model format {version}")
    payload = memoryview(content)[_HEADER.size :]
    if hashlib.sha256(payload).digest() != checksum:
        raise ClassificoogleError(
            "bad_model", f"{source} is damaged: its checksum is wrong. Copy or export it again."
        )
    return payload


def _too_new(source: str, what: str) -> ClassificoogleError:
    return ClassificoogleError(
        "unsupported_format",
        f"{source} uses {what}, which this release does not know. Upgrade Classificoogle.",
    )
