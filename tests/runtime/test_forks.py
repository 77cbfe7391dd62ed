"""A process that is forked while another thread classifies can classify too."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import pytest

from classificoogle import load_model
from classificoogle.reading.decoding.pdf import PdfLimits, pdf_to_html
from classificoogle.runtime.forks import NoFork
from tests.support.corpora import ROOT
from tests.support.pdfs import pdf, printed

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

# Words that a model has never seen keep it longest.
TEXT = "robot servo " + " ".join(
    "".join(chr(97 + int(digit)) for digit in str(number)) + "ing" for number in range(20_000)
)


@contextmanager
def repeating(work):
    """In another thread. Gives a list of what it raised."""
    stop, errors = threading.Event(), []

    def repeat():
        try:
            while not stop.is_set():
                work()
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield errors
    finally:
        stop.set()
        thread.join()


def fork(work, seconds):
    """The child's id. It exits with 0 if `work` gives something true in time."""
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        try:
            os._exit(0 if work() else 1)
        finally:
            os._exit(1)
    return child


@pytest.mark.parametrize("method", ["centroid", "kmeans", "linear", "semantic"])
def test_a_child_gets_the_same_answer(method):
    if method == "semantic":
        pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    model = load_model(ROOT / f"tests/released/1.0.0/{method}.model")
    expected = model.classify(text="robot servo")
    with repeating(lambda: model.classify(text=TEXT)) as errors:
        for _ in range(25):
            child = fork(lambda: model.classify(text="robot servo") == expected, 10)
            assert os.waitpid(child, 0)[1] == 0
    assert errors == []


def test_a_fork_waits_for_all_threads_to_leave_the_block():
    block, library, both_inside = NoFork(), threading.Semaphore(2), threading.Barrier(3)

    def use_library():
        with block, library:
            both_inside.wait()
            time.sleep(0.2)

    for _ in range(2):
        threading.Thread(target=use_library).start()
    both_inside.wait(10)

    def child():
        with block:
            return library.acquire(blocking=False) and library.acquire(blocking=False)

    assert os.waitpid(fork(child, 10), 0)[1] == 0


def test_a_child_does_not_hold_up_a_pdf_that_is_being_read():
    content, children = pdf(printed("Robot kits")) + b"\n" * 500_000, []
    try:
        with repeating(lambda: pdf_to_html(content, PdfLimits(seconds=2))) as errors:
            for _ in range(20):
                time.sleep(0.01)
                children.append(fork(signal.pause, 30))
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    assert errors == []
