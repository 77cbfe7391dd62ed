"""Getting a sentence encoder's files from a folder or from the Hugging Face hub."""

import json
from collections.abc import Callable
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent
from classificoogle.methods.semantic.encoder import EncoderFiles, extra_missing

# all-MiniLM-L6-v2 with 8-bit weights: 23 MB, Apache-2.0, for English.
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# Pinned, so that a training gives the same model next year.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

# The first of these is taken: a quantised network is a quarter of the size.
_NETWORKS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_Reader = Callable[[str], bytes | None]


def fetch_encoder(name: str | None, progress: Progress = silent) -> EncoderFiles:
    """`name` is a folder, else a hub model; None is the default. Downloads are cached.

    Raises `encoder_not_found`, `bad_encoder` or `extra_missing`.
    """
    progress("Getting the encoder")
    name = name or DEFAULT_ENCODER
    folder = Path(name).expanduser()
    read = _folder_reader(folder) if folder.is_dir() else _hub_reader(name)
    tokenizer = read("tokenizer.json")
    network = next(filter(None, map(read, _NETWORKS)), None) if tokenizer else None
    if not (tokenizer and network):
        raise ClassificoogleError(
            "encoder_not_found",
            f"Cannot get the encoder {name!r}. Name a folder, or a hub model that this machine can "
            "reach, with tokenizer.json and onnx/model.onnx or model.onnx in it.",
        )
    shown = folder.resolve().name if folder.is_dir() else name
    pooling = None if name == DEFAULT_ENCODER else read("1_Pooling/config.json")
    return EncoderFiles(shown, network, tokenizer, _pooling(name, pooling))


def _pooling(name: str, config: bytes | None) -> str:
    """As sentence-transformers records it."""
    try:
        fields = json.loads(config or "{}")
        first = fields.get("pooling_mode_cls_token") or fields.get("pooling_mode") == "cls"
    except (ValueError, AttributeError) as error:
        raise ClassificoogleError(
            "bad_encoder", f"1_Pooling/config.json of {name} is not a JSON object. Copy it again."
        ) from error
    return "first" if first else "mean"


def _folder_reader(folder: Path) -> _Reader:
    def read(path: str) -> bytes | None:
        try:
            return (folder / path).read_bytes()
        except OSError:
            return None

    return read


def _hub_reader(name: str) -> _Reader:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise extra_missing(error) from error
    revision = _DEFAULT_REVISION if name == DEFAULT_ENCODER else None

    def read(path: str) -> bytes | None:
        try:
            return Path(hf_hub_download(name, path, revision=revision)).read_bytes()
        # The hub's client raises those of its HTTP library too, which differs between releases.
        except Exception:
            return None

    return read
