"""The service's log: one JSON object a line on stderr, with no secrets."""

import logging
import os
import re
from datetime import UTC, datetime
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings

_LEVELS = ("info", "warning", "error")
# Messages of libraries quote URLs and headers as they came.
_SECRETS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=\S\?)\S+|(?<=bearer )\S+", re.IGNORECASE)


def log_level() -> str:
    level = (settings.setting("LOG_LEVEL") or "info").lower()
    if level not in _LEVELS:
        raise ClassificoogleError(
            "bad_setting",
            f"CLASSIFICOOGLE_LOG_LEVEL is one of {', '.join(_LEVELS)}, not {level!r}.",
        )
    return level


def log_as_json() -> None:
    """Libraries are heard from their warnings up."""
    level = log_level().upper()
    logging.basicConfig(
        level="ERROR" if level == "ERROR" else "WARNING", handlers=[_JsonHandler()], force=True
    )
    logging.getLogger("classificoogle").setLevel(level)


def write_line(level: str, message: str, fields: dict[str, Any]) -> None:
    """One write for each line, so that workers do not mix theirs.

    Requests are logged straight through this, at a fraction of what a `LogRecord` costs.
    """
    line = {"time": datetime.now(UTC), "level": level, "message": message, "pid": os.getpid()}
    try:
        os.write(2, orjson.dumps(line | fields, option=orjson.OPT_APPEND_NEWLINE))
    except OSError:  # A closed log must not fail requests.
        return


def without_secrets(text: str) -> str:
    return _SECRETS.sub("[hidden]", text.encode(errors="replace").decode())


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"logger": record.name}
        if request_id := getattr(record, "request_id", None):
            fields["request_id"] = request_id
        if record.exc_info:
            fields["exception"] = without_secrets(
                logging.Formatter().formatException(record.exc_info)
            )
        write_line(record.levelname.lower(), without_secrets(record.getMessage()), fields)
