import os
import subprocess
import sys

import pytest

from classificoogle import ClassificoogleError
from classificoogle.runtime.files import atomic_write, check_writable


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as stream:
        stream.writelines(bytes(1 // n) for n in (1, 0))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


KILLED_WRITER = """
import os, sys
from pathlib import Path
from classificoogle.runtime.files import atomic_write
if sys.argv[2] == "named":
    del os.O_TMPFILE
with atomic_write(Path(sys.argv[1])) as stream:
    stream.write(b"half")
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("drafts", ["nameless", "named"])
def test_a_killed_writer_s_draft_goes_but_a_live_one_s_stays(tmp_path, monkeypatch, drafts):
    if drafts == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "out[1].jsonl"

    def files_after_a_write():
        with atomic_write(path) as stream:
            stream.write(b"whole")
        return len(list(tmp_path.iterdir()))

    command = [sys.executable, "-c", KILLED_WRITER, path, drafts]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        own = len(list(tmp_path.iterdir()))  # Not every file system has nameless files.
        assert own == 1 or drafts == "nameless"
        assert files_after_a_write() == own + 1
        writer.kill()
    assert (files_after_a_write(), path.read_text()) == (1, "whole")


def test_a_link_and_permissions_outlive_a_write(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_write(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(ClassificoogleError, match="regular file"), atomic_write(pipe):
        pass
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["", "absent/out", "x" * 300])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name):
    with pytest.raises(ClassificoogleError, match="Cannot write"):
        check_writable(tmp_path / name)
