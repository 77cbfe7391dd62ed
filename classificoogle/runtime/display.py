"""Showing progress to a person: in a terminal, in a notebook, or in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from html import escape

from classificoogle.domain.progress import Progress, silent
from classificoogle.runtime.compiled import Tell, warn, with_compile_advice

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_REDRAWS = 0.2


@contextmanager
def show_progress(wanted: bool | None = True, tell: Tell | None = warn) -> Iterator[Progress]:
    """A bar where someone watches, and else a line now and then. None asks for no such lines.

    Wanted or not, `tell` gets the advice to compile if an uncompiled run turns out long.
    """
    if wanted is None:
        # Bars of several threads would overwrite each other.
        is_main = threading.current_thread() is threading.main_thread()
        wanted = is_main and (_in_notebook() or _on_terminal())
    with ExitStack() as stack:
        shown: list[Progress] = []

        # The display starts with the first report, which quick work never makes or waits for.
        def report(stage: str, done: int = 0, total: int | None = None) -> None:
            if not shown:
                shown.append(stack.enter_context(_display()))
            shown[0](stage, done, total)

        progress = report if wanted else silent
        yield with_compile_advice(progress, tell) if tell else progress


def _display() -> AbstractContextManager[Progress]:
    if _in_notebook():
        return _notebook_bar()
    return _terminal_bar() if _on_terminal() else nullcontext(_Lines())


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    """Plain HTML, which every notebook shows without an extension."""
    output = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)
    last_stage, drawn_at = "", 0.0

    def report(stage: str, done: int = 0, total: int | None = None) -> None:
        nonlocal last_stage, drawn_at
        if stage != last_stage or time.monotonic() - drawn_at >= _SECONDS_BETWEEN_REDRAWS:
            last_stage, drawn_at = stage, time.monotonic()
            text = f"{stage} {_count(done, total)}"
            position = f' value="{done}" max="{total}"' if total else ""
            html = f"<progress{position}></progress> {escape(text)}"
            output.update({"text/plain": text, "text/html": html}, raw=True)

    try:
        yield report
    finally:
        output.update({"text/plain": ""}, raw=True)


@contextmanager
def _terminal_bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as display:

        def report(stage: str, done: int = 0, total: int | None = None) -> None:
            if not display.tasks or display.tasks[0].description != stage:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(stage, total=total, count="")
            display.update(
                display.task_ids[0], completed=done, total=total, count=_count(done, total)
            )

        yield report


class _Lines:
    def __init__(self) -> None:
        self._stage = ""
        self._printed_at = 0.0

    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        now = time.monotonic()
        if stage != self._stage:
            print(f"{stage}...", file=sys.stderr, flush=True)
        elif done and now - self._printed_at >= _SECONDS_BETWEEN_LINES:
            print(f"{stage}: {_count(done, total)}", file=sys.stderr, flush=True)
        else:
            return
        self._stage, self._printed_at = stage, now


def _count(done: int, total: int | None) -> str:
    if total:
        return f"{done:,} of {total:,}"
    return f"{done:,}" if done else ""
