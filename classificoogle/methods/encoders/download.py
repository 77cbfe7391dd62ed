"""Getting a sentence encoder by its name."""

import os
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent
from classificoogle.methods.encoders.conventions import read_conventions, static_folder
from classificoogle.methods.encoders.conversion import (
    WEIGHTS,
    converted_static,
    converted_transformer,
)
from classificoogle.methods.encoders.encoder import Conventions, EncoderFiles
from classificoogle.methods.encoders.repository import Folder, HubModel, Repository
from classificoogle.runtime.paths import is_url

# all-MiniLM-L6-v2 with 8-bit weights: 23 MB, Apache-2.0, for English.
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "multilingual"
# Pinned, so that a training gives the same model next year.
_PINNED = {
    DEFAULT_ENCODER: (DEFAULT_ENCODER, "751bff37182d3f1213fa05d7196b954e230abad9"),
    MULTILINGUAL: (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
_QUANTISED = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model_quint8_avx2.onnx")
_FULL_SIZE = ("onnx/model.onnx", "model.onnx")


def located(name: str | None) -> str | None:
    """A name that means the same encoder from any working directory."""
    return name and str(_folder(name) or name)


def _folder(name: str) -> Path | None:
    if is_url(name):
        raise ClassificoogleError(
            "encoder_not_found", "An encoder is not read from a URL. Copy its folder to a disk."
        )
    path = os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    is_folder = name != MULTILINGUAL and os.path.isdir(path)  # noqa: PTH112 (and for a long name)
    return Path(path).resolve() if is_folder else None


def fetch_encoder(name: str | None, progress: Progress = silent) -> EncoderFiles:
    """`name` is `multilingual`, else a folder, else a hub model; None is the default.

    Raises `encoder_not_found`, `bad_encoder` or `extra_missing`.
    """
    progress("Getting the encoder")
    name = name or DEFAULT_ENCODER
    repository: Repository
    if folder := _folder(name):
        repository = Folder(str(folder))
        # A model shows the name, which must not give away a path.
        name = f"./{MULTILINGUAL}" if folder.name == MULTILINGUAL else folder.name
    else:
        repository = HubModel(*_PINNED.get(name, (name, None)))
    tokenizer = repository.read("tokenizer.json")
    static = None if name in _PINNED else static_folder(repository)
    if not (tokenizer := repository.read(f"{static}tokenizer.json") if static else tokenizer):
        raise _not_found(name)
    conventions = Conventions() if name == DEFAULT_ENCODER else read_conventions(repository)
    if static is not None:
        network, tokenizer = converted_static(repository, static, tokenizer, progress)
    elif name == MULTILINGUAL:
        # Not every mirror has its ONNX files, and the name must mean the same network everywhere.
        network = converted_transformer(repository, progress)
    else:
        network = _smallest_network(repository, progress)
    if not network:
        raise _not_found(name)
    return EncoderFiles(name, network, tokenizer, conventions)


def _smallest_network(repository: Repository, progress: Progress) -> bytes | None:
    """A model file holds the network, which in 8 bits is a quarter of the size."""
    if network := _first_of(repository, _QUANTISED):
        return network
    try:
        return converted_transformer(repository, progress) or _first_of(repository, _FULL_SIZE)
    except ClassificoogleError as error:
        # Not after a failed download, or the network would depend on the day.
        if error.code != "encoder_not_found" and (network := _first_of(repository, _FULL_SIZE)):
            return network
        raise


def _first_of(repository: Repository, files: tuple[str, ...]) -> bytes | None:
    return next(filter(None, map(repository.read, files)), None)


def _not_found(name: str) -> ClassificoogleError:
    return ClassificoogleError(
        "encoder_not_found",
        f"Cannot get the encoder {name!r}. Name `{MULTILINGUAL}`, or a folder or hub model that "
        f"has tokenizer.json and one of {WEIGHTS}, onnx/model.onnx and model.onnx.",
    )
