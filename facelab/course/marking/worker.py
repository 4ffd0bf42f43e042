"""The process that holds a student's code. It answers requests, one line of JSON each."""

import importlib
import json
import os
import random
import signal
import sys
from base64 import b64decode
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from unittest.mock import Mock, patch

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from facelab.course import checks
from facelab.course.checks.answers import call, parameters
from facelab.course.checks.errors import describe
from facelab.course.checks.wire import decode, encode


class Shell(InteractiveShell):
    """IPython with nobody watching."""

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        self.failure = sys.exception()  # %run and %%capture report their errors only here.


class Worker:
    def __init__(self) -> None:
        # Keep the pipes for ourselves, so that nothing a student prints or reads can touch them.
        self.requests, self.replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for stream in 0, 1, 2:
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        settings = {
            "HistoryManager": {"enabled": False},
            "DisplayFormatter": {"active_types": ["text/plain"]},
        }
        self.shell = Shell.instance(config=Config(settings), display_page=True)
        self.namespace = self.shell.user_ns
        self.busy = False
        signal.signal(signal.SIGINT, self.interrupt)
        # The session does the checking, with today's tests.
        patch.object(checks, "Grader", lambda *_: Mock()).start()

    def interrupt(self, *_: Any) -> None:
        if self.busy:
            self.busy = False
            raise KeyboardInterrupt

    def exchange(self, *reply: Any) -> list:
        self.busy = False
        self.replies.write(json.dumps(reply).encode() + b"\n")
        self.replies.flush()
        request = json.loads(self.requests.readline() or os._exit(0))
        self.busy = True
        return request

    def serve(self) -> None:
        reply: tuple = ("done", None)
        while True:
            action, *details = self.exchange(*reply)
            try:
                reply = "done", getattr(self, action)(*details)
            except BaseException as error:
                reply = "failed", str(error) if type(error) is AssertionError else describe(error)

    def write(self, name: str, data: str) -> None:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b64decode(data))
        importlib.invalidate_caches()

    def run(self, source: str, watched: list[str]) -> tuple[str, dict[str, bool]]:
        """The error, if any, and for each watched name that was bound, whether it is callable."""
        before = {name: self.namespace.get(name) for name in watched}
        self.shell.failure = None
        result = self.shell.run_cell(source)
        error = result.error_before_exec or result.error_in_exec or self.shell.failure
        after = {name: self.namespace.get(name) for name in watched}
        bound = {name: callable(new) for name, new in after.items() if new is not before[name]}
        return describe(error) if error else "", bound

    def get(self, name: str) -> list:
        if name not in self.namespace:
            return ["missing", None]
        value = self.namespace[name]
        return ["function", parameters(value)] if callable(value) else ["value", encode(value)]

    def call(self, name: str, arguments: Any, allow: list[str], forbid: list[str]) -> tuple:
        args, kwargs, stand_ins = decode(arguments, self.remote)
        function = self.namespace[name]
        with ExitStack() as stack:
            # An answer from a helper file finds the earlier ones there.
            for scope in self.namespace, getattr(function, "__globals__", {}):
                for key, stand_in in stand_ins.items():
                    if key in scope:
                        stack.callback(scope.update, {key: scope[key]})
                    else:
                        stack.callback(scope.pop, key, None)
                    scope[key] = stand_in
            return call(function, args, kwargs, allow, forbid)

    def remote(self, index: int) -> Callable:
        """A function that stays on the grader's side."""

        def function(*args: Any, **kwargs: Any) -> Any:
            outcome, value = self.exchange("callback", [index, encode((args, kwargs))])
            if outcome == "failed":
                raise ValueError(value)
            return decode(value)

        return function


def set_limits(megabytes: int) -> None:
    """Limits that the kernel enforces, in case code outruns the session that watches it."""
    import resource  # not on Windows, where nothing is confined

    limits = {
        resource.RLIMIT_AS: (2 * megabytes + 1000) * 10**6,  # libraries reserve more than they use
        resource.RLIMIT_FSIZE: 50 * 10**6,
        resource.RLIMIT_NOFILE: 64,
        resource.RLIMIT_NPROC: 128,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (most, most))
    with suppress(OSError):  # If the computer runs out, this process goes, and not the grader.
        Path("/proc/self/oom_score_adj").write_text("1000")


def main() -> None:
    if len(sys.argv) > 1:
        set_limits(int(sys.argv.pop()))
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 (students may use the global generator)
    Worker().serve()
