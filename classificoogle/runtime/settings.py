"""Settings come from environment variables named `CLASSIFICOOGLE_<NAME>`.

Each is read where it is used, and listed in docs/settings.md.
"""

import os
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.paths import is_url

PREFIX = "CLASSIFICOOGLE_"


def setting(name: str) -> str | None:
    """The value of a setting; an empty one counts as unset."""
    return os.environ.get(PREFIX + name, "").strip() or None


def secret(name: str) -> str | None:
    """A setting that may also be kept in the file that `<name>_FILE` names."""
    path = setting(f"{name}_FILE")
    if path is None or setting(name):
        return setting(name)
    try:
        return Path(path).read_text(encoding="utf-8").strip() or None
    except (OSError, UnicodeError) as error:
        raise ClassificoogleError(
            "bad_setting", f"{PREFIX}{name}_FILE names a file that cannot be read: {error}"
        ) from error


def number(name: str, default: int, minimum: int = 0) -> int:
    value = setting(name)
    if value is None:
        return default
    if not value.isdecimal() or int(value) < minimum:
        raise ClassificoogleError(
            "bad_setting", f"{PREFIX}{name} must be a whole number from {minimum}, not {value!r}."
        )
    return int(value)


def flag(name: str) -> bool:
    value = (setting(name) or "0").lower()
    if value not in ("0", "1", "false", "true"):
        raise ClassificoogleError("bad_setting", f"{PREFIX}{name} must be 1 or 0, not {value!r}.")
    return value in ("1", "true")


def _folder(name: str) -> Path | None:
    if not (chosen := setting(name)):
        return None
    if is_url(chosen):
        raise ClassificoogleError("bad_setting", f"{PREFIX}{name} must be a folder, not a URL.")
    return Path(chosen).expanduser().resolve()


def home() -> Path:
    """The folder for the local engine and other state on this machine."""
    if chosen := _folder("HOME"):
        return chosen
    if os.geteuid() == 0:
        # The engine refuses to run as root, and its user cannot reach root's home folder.
        return Path("/var/lib/classificoogle")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "classificoogle"


def cache() -> Path:
    """The folder for what only saves time, and may be deleted."""
    if chosen := _folder("CACHE"):
        return chosen
    if setting("HOME"):
        return home() / "cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "classificoogle"


def index_prefix() -> str:
    return setting("PREFIX") or "classificoogle"


def files() -> Path:
    """The folder for uploads, and for the files that jobs make."""
    return (_folder("FILES") or home() / "files") / index_prefix()


def most_upload_bytes() -> int:
    return number("UPLOAD_MB", 1024, minimum=1) << 20


def most_job_bytes() -> int:
    return number("JOB_MB", 4096, minimum=1) << 20
