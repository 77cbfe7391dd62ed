"""How an encoder is meant to be used, from the files that sentence-transformers writes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.encoders.encoder import Conventions
from classificoogle.methods.encoders.repository import Repository

# An excerpt's 160 words seldom take more, and time grows faster than the length.
MOST_TOKENS = 512
_FEWEST_TOKENS = 8
_STATIC = "StaticEmbedding"
_MODULES = ("Transformer", _STATIC, "Pooling", "Normalize")
# Embeddings have unit length, so it is all the same what their sum is divided by.
_POOLINGS = {
    "cls": "first",
    "cls_token": "first",
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
}
# Only the model cards of this family tell of its prefix.
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
_AFTER_PADDING = ("roberta", "xlm-roberta", "mpnet")


def read_conventions(repository: Repository) -> Conventions:
    """Raises `bad_encoder` for what we would not do as sentence-transformers does."""
    with _reading(repository):
        config = repository.config("config.json")
        usage = repository.config("sentence_bert_config.json")
        prefix, is_static = _prefix(repository, config), static_folder(repository) is not None
        return Conventions(
            _pooling(repository, bool(prefix)),
            prefix,
            MOST_TOKENS if is_static else _max_tokens(repository, config, usage),
            bool(usage.get("do_lower_case")),
        )


def static_folder(repository: Repository) -> str | None:
    """What the paths of a static encoder's files start with. None for a transformer."""
    with _reading(repository):
        if (folder := _modules(repository).get(_STATIC)) is not None:
            return "" if folder in ("", ".") else f"{folder}/"
        return "" if repository.config("config.json").get("model_type") == "model2vec" else None


@contextmanager
def _reading(repository: Repository) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ClassificoogleError(
            "bad_encoder",
            f"The configuration of {repository.name} is not as sentence-transformers writes it "
            f"({error!r}). Copy its JSON files again.",
        ) from error


def first_position(config: dict[str, Any]) -> int:
    """The row of the position table that a text starts at."""
    return (
        int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in _AFTER_PADDING else 0
    )


def _modules(repository: Repository) -> dict[str, str]:
    """The folder of each kind of module."""
    modules = repository.config("modules.json", list)
    return {module["type"].rpartition(".")[2]: module["path"] for module in modules}


def _pooling(repository: Repository, has_prefix: bool) -> str:
    folders = _modules(repository)
    if others := [kind for kind in folders if kind not in _MODULES]:
        raise _unsupported(repository, f"has a {others[0]} module")
    file = f"{folders.get('Pooling', '1_Pooling')}/config.json"
    config = repository.config(file)
    if not config:
        if "Pooling" in folders:
            raise ClassificoogleError(
                "bad_encoder", f"{repository.name} lacks {file}, which it names. Copy it again."
            )
        return "mean"
    flags = [key for key, is_set in config.items() if key.startswith("pooling_mode_") and is_set]
    named = config.get("pooling_mode") or [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = named if isinstance(named, str) else " and ".join(named) or "mean"
    if mode not in _POOLINGS:
        raise _unsupported(repository, f"pools by {mode}")
    if has_prefix and not config.get("include_prompt", True):
        raise _unsupported(repository, "leaves its prompt out of the pooling")
    return _POOLINGS[mode]


def _prefix(repository: Repository, config: dict[str, Any]) -> str:
    usage = repository.config("config_sentence_transformers.json")
    prompts = {name.lower(): text for name, text in (usage.get("prompts") or {}).items()}
    names = PurePath(repository.name).name, PurePath(config.get("_name_or_path") or "").name
    choices = (
        prompts.get("classification"),
        prompts.get((usage.get("default_prompt_name") or "").lower()),
        "query: " if any(map(_E5.search, names)) else None,
        prompts.get("document"),
        prompts.get("passage"),
    )
    return str(next(filter(None, choices), ""))


def _max_tokens(repository: Repository, config: dict[str, Any], usage: dict[str, Any]) -> int:
    stated = usage.get("max_seq_length")
    stated = stated or repository.config("tokenizer_config.json").get("model_max_length")
    limits = [int(stated)] if stated else []
    if positions := config.get("max_position_embeddings"):
        limits.append(int(positions) - first_position(config))
    length = min(*limits, MOST_TOKENS) if limits else Conventions().max_tokens
    if length < _FEWEST_TOKENS:
        raise ValueError(f"a length of {length} tokens")
    return length


def _unsupported(repository: Repository, what: str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_encoder",
        f"The encoder {repository.name} {what}, which is not supported. Choose a static one, or "
        "one that is only a transformer with mean or CLS pooling, such as `multilingual`.",
    )
