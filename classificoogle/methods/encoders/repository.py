"""Where an encoder's files are: a folder, or a model on the Hugging Face hub."""

import hashlib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.encoders.encoder import extra_missing
from classificoogle.runtime import settings


class Repository(ABC):
    """A file that does not exist is None. One that cannot be had raises `encoder_not_found`."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def find(self, file: str) -> Path | None: ...

    def read(self, file: str) -> bytes | None:
        try:
            return path.read_bytes() if (path := self.find(file)) else None
        except OSError as error:
            raise self.unavailable(file, error, "Check the file and its permissions.") from error

    def config(self, file: str, kind: type = dict) -> Any:
        """A JSON file, which is empty if it does not exist."""
        content = self.read(file)
        with suppress(ValueError):
            if isinstance(found := kind() if content is None else orjson.loads(content), kind):
                return found
        raise ClassificoogleError(
            "bad_encoder", f"{file} of {self.name} is damaged. Copy it again."
        )

    def unavailable(self, file: str, error: Exception, remedy: str) -> ClassificoogleError:
        reason = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        return ClassificoogleError(
            "encoder_not_found",
            f"Cannot get {file} of the encoder {self.name!r} ({reason}). {remedy}",
        )


class Folder(Repository):
    def find(self, file: str) -> Path | None:
        path = Path(self.name, file)
        return path if path.exists() or path.is_symlink() else None


class HubModel(Repository):
    """All files come from the commit of the first, and the hub is asked once about each."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        super().__init__(name)
        self._commit = revision
        # Until some file is found, a 404 may mean that this mirror lacks the whole model for now.
        self._is_there = False

    def find(self, file: str) -> Path | None:
        try:
            import huggingface_hub as hub
            from huggingface_hub import constants
        except ImportError as error:
            raise extra_missing(error) from error
        # The hub's client keeps no record of a mirror's 404, and offline it could not ask again.
        facts = f"{constants.ENDPOINT} {self.name} {self._commit} {file}"
        key = hashlib.sha256(facts.encode(errors="replace"))
        absence = settings.cache() / "absent" / key.hexdigest()
        try:
            if self._commit:
                cached = hub.try_to_load_from_cache(self.name, file, revision=self._commit)
                if isinstance(cached, str):
                    self._is_there = True
                    return Path(cached)
                if cached is not None or _exists(absence):
                    return None
                if not self._is_there:
                    # This fails at once without a network, where a download retries for minutes.
                    hub.get_hf_file_metadata(hub.hf_hub_url(self.name, file, revision=self._commit))
            path = Path(hub.hf_hub_download(self.name, file, revision=self._commit))
        # The hub's client raises those of its HTTP library too, which differs between releases.
        except Exception as error:
            if not _is_absence(error):
                remedy = "Check the name, and that this machine can reach the hub."
                raise self.unavailable(file, error, remedy) from error
            if self._is_there:
                with suppress(OSError):
                    absence.parent.mkdir(parents=True, exist_ok=True)
                    absence.touch()
            return None
        self._commit, self._is_there = path.parents[file.count("/")].name, True
        return path


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _is_absence(error: Exception) -> bool:
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    return any(getattr(response, "status_code", None) == 404 for response in responses)
