"""A PDF as a page, read in a process of its own.

PDFium is not thread-safe, and a damaged file may make it hang, crash or take all memory.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.pdf_layout import as_html
from classificoogle.reading.limits import too_large
from classificoogle.runtime.forks import fork_safe_lock
from classificoogle.runtime.sharing import needs_own_thread


class PdfLimits(NamedTuple):
    # What lies past these two is left unread.
    pages: int = 50
    characters: int = 200_000
    # Processor time, so that waiting on a busy machine does not count.
    seconds: int = 10
    memory: int = 512 * 2**20


LIMITS = PdfLimits()
MOST_AT_ONCE = 4
# The clock ends a process that stalls without using the processor.
_CLOCK_FACTOR = 3
_WORKER = Path(__file__).with_name("pdf_worker.py")
_FAILURES = {
    "encrypted": "This PDF file is encrypted. Send a copy that opens without a password.",
    "damaged": "This PDF file is damaged or cut short. Download or save it again.",
}

_slots = threading.Semaphore(MOST_AT_ONCE)
# A fork at that moment would keep the worker's ends of its pipes open.
_starting = fork_safe_lock()


def can_read_pdf() -> bool:
    return _library_folder() is not None


def pdf_to_html(content: bytes, limits: PdfLimits = LIMITS) -> str:
    """Raises `not_html`, `no_text` or `too_large`."""
    if (library := _library_folder()) is None:
        raise ClassificoogleError(
            "not_html",
            "This is a PDF file, not an HTML page. To read PDF files, install the pdf extra: "
            'pip install ".[pdf]"',
        )
    needs_own_thread()
    read = _run_worker(library, content, limits)
    if "failure" in read:
        raise ClassificoogleError("not_html", _FAILURES[read["failure"]])
    # A title alone does not count: a scan's is the scanner's or the file's name.
    if not any(character.isalnum() for page in read["pages"] for character in page):
        raise ClassificoogleError(
            "no_text", "This PDF file has no text. If it is a scan, run it through OCR first."
        )
    return as_html(read["title"], read["pages"])


@cache
def _library_folder() -> Path | None:
    """Where pypdfium2 is installed. This process never loads it."""
    spec = find_spec("pypdfium2")
    return Path(spec.origin).parents[1] if spec and spec.origin else None


def _run_worker(library: Path, content: bytes, limits: PdfLimits) -> Any:
    # Isolated and without `site`, for a quick start.
    command = [sys.executable, "-I", "-S", str(_WORKER), str(library)]
    command += map(str, (len(content), *limits))
    too_slow = too_large(f"is a PDF file that takes more than {limits.seconds} s to read")
    try:
        with _slots:
            with _starting:
                worker = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
            with worker:
                try:
                    out, errors = worker.communicate(content, _CLOCK_FACTOR * limits.seconds)
                finally:
                    worker.kill()
    except subprocess.TimeoutExpired:
        raise too_slow from None
    except OSError as error:
        raise _not_run(error.strerror or "") from error
    if worker.returncode == 0:
        return json.loads(out)
    if sys.platform != "win32" and worker.returncode == -signal.SIGXCPU:
        raise too_slow
    complaint = errors.decode(errors="replace").strip().rpartition("\n")[2]
    if complaint.startswith(("ImportError", "ModuleNotFoundError", "OSError")):
        raise _not_run(complaint)
    raise ClassificoogleError(
        "not_html",
        f"This PDF file is damaged, or needs more than {limits.memory // 2**20} MiB of memory to "
        "read. Save it again, or send its text as text.",
    )


def _not_run(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "not_html", f"This is a PDF file, and its reader could not be started ({reason[:200]})."
    )


def _free_slots() -> None:
    """The threads that held them do not exist in a forked process."""
    global _slots
    _slots = threading.Semaphore(MOST_AT_ONCE)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_free_slots)
