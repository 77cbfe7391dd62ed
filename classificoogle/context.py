"""What every workflow is given. It imports and connects to nothing until that is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from classificoogle.domain.names import check_name, split_reference
from classificoogle.domain.progress import Progress, silent

if TYPE_CHECKING:
    from classificoogle.engine.connection.client import Engine
    from classificoogle.engine.corpus.store import Corpus
    from classificoogle.methods.model import Model


@dataclass
class Context:
    progress: Progress = silent
    # By default to the cluster that the settings name, or else to the local engine.
    connect: "Callable[[], Engine] | None" = None

    @cached_property
    def engine(self) -> "Engine":
        from classificoogle.engine.connection.client import connect

        return self.connect() if self.connect else connect(self.progress)

    def commit(self) -> None:
        """Called before a step that cannot be taken back. A job can be cancelled until then."""

    def corpus(self, name: str) -> "Corpus":
        from classificoogle.engine.corpus.store import Corpus

        check_name(name, "corpus")  # Before an engine is started for nothing.
        return Corpus.open(self.engine, name)

    def model(self, reference: str) -> "Model":
        """The model that a name, NAME@VERSION or a path stands for. A file needs no engine."""
        if is_model_file(reference):
            from classificoogle.methods.registry import load_model

            return load_model(reference)
        from classificoogle.engine.models import ModelStore

        return ModelStore(self.engine).load(reference)


def is_model_file(reference: str) -> bool:
    return split_reference(reference) is None or Path(reference).is_file()
