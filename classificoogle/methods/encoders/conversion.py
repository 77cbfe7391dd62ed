"""Converting an encoder's safetensors to ONNX, once: the result stays in the user's cache.

The weights become 8-bit. On 27 texts, the cosine with sentence-transformers 6.3.0's embedding was
0.999 for `multilingual` and e5-small-v2, and for all-mpnet-base-v2 0.995 (0.987 at the lowest).
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress
from classificoogle.methods.encoders.encoder import extra_missing
from classificoogle.methods.encoders.repository import Repository
from classificoogle.runtime import settings
from classificoogle.runtime.files import atomic_write

WEIGHTS = "model.safetensors"
# Raised whenever the same weights would give another network.
_VERSION = 2
_MOST_KEPT = 8
_CHECKSUM_BYTES = 32


def converted_network(repository: Repository, progress: Progress) -> bytes | None:
    """The repository's network in ONNX, or None if it has no weights."""
    config = repository.config("config.json")
    try:
        if not (config and (weights := repository.find(WEIGHTS))):
            return None
        with weights.open("rb") as stream:
            key = hashlib.file_digest(stream, "sha256")
    except OSError as error:
        raise repository.unavailable(WEIGHTS, error, "Check the file's permissions.") from error
    key.update(orjson.dumps([_VERSION, config]))
    kept = settings.cache() / "networks" / key.hexdigest()
    if network := _read(kept):
        return network
    progress("Converting the encoder")
    network = _convert(repository.name, config, weights)
    with suppress(OSError, ClassificoogleError):
        _keep(network, kept)
    return network


def _convert(name: str, config: dict[str, Any], weights: Path) -> bytes:
    try:
        from safetensors import SafetensorError

        from classificoogle.methods.encoders.transformer import build_network
    except ImportError as error:
        raise extra_missing(error) from error
    try:
        return build_network(config, weights)
    except (SafetensorError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ClassificoogleError(
            "bad_encoder",
            f"Cannot convert the encoder {name}: {reason[:200]}. Choose another, or export it to "
            "ONNX and name a folder that has model.onnx beside its JSON files.",
        ) from error


def _read(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as stream:
        checksum, network = stream.read(_CHECKSUM_BYTES), stream.read()
        if hashlib.sha256(network).digest() == checksum:
            return network
    return None


def _keep(network: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as stream:
        stream.write(hashlib.sha256(network).digest())
        stream.write(network)
    for old in sorted(path.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
        old.unlink()
