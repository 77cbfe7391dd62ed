"""What the tests of faults share: pages, commands in the background, and what must hold after."""

import os
import pickle
import signal
import subprocess
from contextlib import contextmanager

from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import variant_index
from tests.support.cli import COMMAND
from tests.support.indices import topic_of
from tests.support.pages import topic_html

# Only a guard against hangs.
PATIENCE = 300


def labelled_records(count):
    return [
        {"id": str(n), "html": topic_html(topic_of(n), n), "category": topic_of(n)}
        for n in range(count)
    ]


@contextmanager
def started(*args, env=None):
    """The real command, running beside the test, and killed if the test leaves it behind."""
    with subprocess.Popen(
        [*COMMAND, *map(str, args)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    """The exit status of a started command, and what it said."""
    _, said = process.communicate(timeout=PATIENCE)
    assert "Traceback" not in said, said
    return process.returncode, said


def die_replying(item):
    """For a pool's worker: have this process killed when half of its next reply is sent."""

    def send_half(reply, pipe):
        content = pickle.dumps(reply)
        os.write(pipe.fileno(), content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    pickle.dump = send_half


def assert_loaded(engine, name, count, corrections=None):
    """The corpus and each of its variants hold `labelled_records(count)`, each page once."""
    corpus = Corpus.open(engine, name)
    expected = {str(n): topic_of(n) for n in range(count)} | (corrections or {})
    pages = CorpusDataset(corpus).pages
    assert {page.id: page.label for page in pages} == expected
    assert len(pages) == count
    for variant in corpus.variants:
        index = variant_index(corpus, variant)
        engine.refresh(index)
        found = {key: page["category"] for key, page in engine.scan_values(index, ["category"])}
        assert found == {page.key: page.label for page in pages}
