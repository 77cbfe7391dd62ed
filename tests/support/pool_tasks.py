"""Tasks for a pool's workers, which cannot import a file of tests."""

import os
import signal
import time

from classificoogle.runtime import parallel


def die_replying(item):
    """Have this process killed when half of its next reply is sent."""

    def send_half(reply, pipe):
        os.write(pipe.fileno(), reply[: len(reply) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    parallel._send = send_half


def signed(batch):
    """With replies as large as the requests, and both more than a pipe holds."""
    time.sleep(0.002)
    return [(os.getpid(), number, bytes(2000)) for number, _ in batch]
