"""Converting an encoder's safetensors to ONNX, once: the result stays in the user's cache.

The weights become 8-bit. On 27 texts, the cosine with sentence-transformers 6.3.0's embedding was
0.999 for `multilingual` and e5-small-v2, and for all-mpnet-base-v2 0.995 (0.987 at the lowest).
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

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


def converted_transformer(repository: Repository, progress: Progress) -> bytes | None:
    """The repository's network in ONNX, or None if it has no weights."""
    if not (config := repository.config("config.json")):
        return None
    with _converting(repository.name):
        from classificoogle.methods.encoders.transformer import build_network, supported

        build = partial(build_network, supported(config))  # Before the weights are downloaded.
        return _converted(repository, WEIGHTS, config, build, progress)


def converted_static(
    repository: Repository, folder: str, tokenizer: bytes, progress: Progress
) -> tuple[bytes | None, bytes]:
    """The same for a static encoder, and the tokenizer that goes with that network."""
    with _converting(repository.name):
        from classificoogle.methods.encoders.static import build_network, with_marks

        build, vocabulary = partial(build_network, tokenizer), hashlib.sha256(tokenizer).hexdigest()
        network = _converted(repository, folder + WEIGHTS, vocabulary, build, progress)
        return network, with_marks(tokenizer)


def _converted(
    repository: Repository,
    file: str,
    depends_on: object,
    build: Callable[[Path], bytes],
    progress: Progress,
) -> bytes | None:
    try:
        if not (weights := repository.find(file)):
            return None
        with weights.open("rb") as stream:
            key = hashlib.file_digest(stream, "sha256")
    except OSError as error:
        raise repository.unavailable(file, error, "Check the file's permissions.") from error
    key.update(orjson.dumps([_VERSION, depends_on]))
    kept = settings.cache() / "networks" / key.hexdigest()
    if network := _read(kept):
        return network
    progress("Converting the encoder")
    network = build(weights)
    with suppress(OSError, ClassificoogleError):
        _keep(network, kept)
    return network


@contextmanager
def _converting(name: str) -> Iterator[None]:
    try:
        from safetensors import SafetensorError
    except ImportError as error:
        raise extra_missing(error) from error
    try:
        yield
    except ImportError as error:
        raise extra_missing(error) from error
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
