"""Tasks for a pool's workers, which cannot import a file of tests."""

import os
import pickle
import signal


def die_replying(item):
    """Have this process killed when half of its next reply is sent."""

    def send_half(reply, pipe):
        content = pickle.dumps(reply)
        os.write(pipe.fileno(), content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    pickle.dump = send_half
