"""Workers forked from one process that has made a lab's imports, which is most of marking's cost.

Each notebook still has a process and a folder of its own, and the real worker.
"""

import gc
import os
import socket
import sys
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil

from facelab import plots
from facelab.course.marking import worker
from facelab.course.marking.sandbox import SETTINGS, unconfined
from facelab.course.processes import family, running
from facelab.plots.canvas import rasterise


@contextmanager
def forked(imports):
    """Gives a launcher, to use in place of `unconfined` for one notebook at a time."""
    if not psutil.LINUX:  # Elsewhere, forking is missing or unsafe.
        yield unconfined
        return
    ours, theirs = socket.socketpair()
    command = [sys.executable, __file__, imports]
    with ours, theirs, running(command, env=os.environ | SETTINGS, stdin=theirs):
        theirs.close()
        yield partial(_launch, ours)


@contextmanager
def _launch(server):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rb") as replies, TemporaryDirectory(prefix="facelab-") as folder:
        with theirs:
            socket.send_fds(server, [os.fsencode(folder)], [theirs.fileno()])
        pid = int(replies.readline())
        requests = SimpleNamespace(write=ours.sendall, flush=lambda: None)
        process = SimpleNamespace(pid=pid, args=[sys.executable], stdin=requests, stdout=replies)
        try:
            yield process
        finally:
            for member in family(process):
                with suppress(psutil.Error):
                    member.kill()


def _serve(imports):
    exec(imports, {})
    rasterise(plots.curves([0, 1], {"": [0, 1]}, "x", "y"))  # The first figure loads the fonts.
    gc.freeze()  # Otherwise each fork copies every page that the collector looks at.
    with socket.socket(fileno=os.dup(0)) as server:
        while True:
            folder, (channel,), *_ = socket.recv_fds(server, 4096, 1)
            if os.fork() == 0:
                break
            os.close(channel)
            os.wait()
    os.chdir(folder)
    sys.path[0], os.environ["IPYTHONDIR"] = "", os.fsdecode(folder)
    for stream in 0, 1:
        os.dup2(channel, stream)
    print(os.getpid(), flush=True)
    worker.main()


if __name__ == "__main__":
    _serve(sys.argv.pop())
