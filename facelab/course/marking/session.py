"""A worker process under supervision: asked for things, held to limits, restarted if it dies."""

import json
import shutil
import signal
import subprocess
import time
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import psutil

from facelab.course.checks.answers import Answer
from facelab.course.checks.wire import decode, encode
from facelab.course.errors import CourseError
from facelab.course.marking.result import StopReason
from facelab.course.processes import family

POLL_SECONDS = 0.05
LONGEST_REPLY = 64_000_000
MOST_PROCESSES = 32
STARTING_SECONDS = 60
GRACE_SECONDS = 1  # between interrupting code and killing it

Launcher = Callable[[], AbstractContextManager[subprocess.Popen]]


@dataclass(frozen=True)
class Limits:
    """Seconds are those that the code spends computing or sleeping, never waiting for a core."""

    seconds: float = 10  # for one statement, or one call of an answer
    megabytes: int = 2000
    budget_factor: int = 30

    @property
    def time_budget(self) -> float:
        """The seconds that a whole notebook may take."""
        return self.budget_factor * self.seconds


class Stopped(BaseException):
    """The code had to be ended. This is no Exception, so that no test can swallow it."""

    def __init__(self, reason: StopReason, hint: str) -> None:
        super().__init__(hint)
        self.reason = reason


class Session:
    """One notebook's variables, in a worker that starts when it is first needed."""

    def __init__(self, launch: Launcher, limits: Limits, halt: Event | None = None) -> None:
        self.launch, self.limits, self.halt = launch, limits, halt or Event()
        self.spent = 0.0
        self._history: list[tuple] = []  # what a new worker needs, to take a dead one's place
        self._process: Any = None
        self._cleanup = ExitStack()

    def write(self, name: str, data: bytes) -> None:
        self._history.append(("write", name, b64encode(data).decode()))

    def run(self, source: str, watched: Sequence[str] = ()) -> tuple[str, dict[str, bool]]:
        """As `Worker.run`. A notebook that has been slow is hurried, to save its answers' time."""
        seconds = self.limits.seconds
        if self.spent > self.limits.time_budget / 5:
            seconds /= 5
        error, bound = self._ask(("run", source, watched), seconds)
        self._history.append(("run", source, ()))
        return str(error)[:1000], dict(bound)

    def look_up(
        self,
        name: str,
        allow: Sequence[str] = (),
        forbid: Sequence[str] = (),
        stand_ins: Mapping[str, Callable] | None = None,
    ) -> Any:
        """A variable's value, or KeyError. A function sees `stand_ins` in place of its globals."""

        def invoke(args: tuple, kwargs: dict) -> Sequence:
            functions: list[Callable] = []
            arguments = encode((args, kwargs, dict(stand_ins or {})), functions)
            request = "call", name, arguments, allow, forbid
            return self._ask(request, self.limits.seconds, functions)

        kind, value = self._ask(("get", name), self.limits.seconds)
        if kind == "missing":
            raise KeyError(name)
        return Answer(name, value, invoke) if kind == "function" else decode(value)

    def close(self) -> None:
        self._process = None
        self._cleanup.close()

    def _start(self) -> None:
        self._pipe = self._cleanup.enter_context(ThreadPoolExecutor(1))
        self._process = self._cleanup.enter_context(self.launch())
        self._cpu, self._inspected = 0.0, time.monotonic()
        try:
            self._exchange(None, self.spent + STARTING_SECONDS)
        except Stopped as stop:  # No student's code has run yet, so this must not become a mark.
            raise CourseError(f"Python could not be started for marking ({stop.reason}).") from None
        for request in self._history:
            self._exchange(request, self.spent + self.limits.seconds)

    def _ask(self, request: tuple, seconds: float, functions: Sequence[Callable] = ()) -> Any:
        if self.spent > self.limits.time_budget:
            raise Stopped(
                StopReason.TIMEOUT, "The notebook had used all its time before this point."
            )
        try:
            if self._process is None:
                self._start()
            deadline = self.spent + seconds
            outcome, value = self._exchange(request, deadline)
            while outcome == "callback":
                outcome, value = self._exchange(_call_back(functions, value), deadline)
        except BaseException:
            self.close()
            raise
        if self.spent > deadline:
            raise _timeout()
        if outcome != "done":
            raise AssertionError(str(value)[:1000])
        return value

    def _exchange(self, message: Any, deadline: float) -> list:
        """Send a message and wait for the reply, watching the worker meanwhile."""
        reply = self._pipe.submit(_send_and_receive, self._process, message)
        finished = False
        while not finished:
            finished = bool(wait([reply], POLL_SECONDS).done)
            if not finished or time.monotonic() > self._inspected + POLL_SECONDS:
                self._inspect(waited=0 if finished else POLL_SECONDS, deadline=deadline)
        with suppress(OSError, ValueError, RecursionError):
            match json.loads(reply.result()):
                case [str(), _] as pair:
                    return pair
        raise Stopped(StopReason.CRASHED, "Python itself stopped while running this code.")

    def _inspect(self, waited: float, deadline: float) -> None:
        if self.halt.is_set():
            raise KeyboardInterrupt
        cpu, memory, working, members = 0.0, 0, False, family(self._process)
        is_confined = Path(self._process.args[0]).name == "bwrap"
        for member in members:
            with suppress(psutil.Error, ValueError), member.oneshot():
                cpu += sum(member.cpu_times()[:4])
                memory += member.memory_info().rss
                # Only Linux tells a process that waits for a core from one that sleeps.
                working |= psutil.LINUX and member.status() in ("running", "disk-sleep")
                if self.spent > deadline and member.name() != "bwrap":
                    member.send_signal(signal.SIGINT)
        if is_confined:  # Old bubblewrap cannot limit the scratch folder, which is held in RAM.
            with suppress(OSError, IndexError):
                memory += shutil.disk_usage(f"/proc/{members[-1].pid}/root/scratch").used
        asleep = not working and cpu == self._cpu
        self.spent += waited if asleep else max(cpu - self._cpu, 0)
        self._cpu, self._inspected = cpu, time.monotonic()
        if memory > self.limits.megabytes * 1e6 or len(members) > MOST_PROCESSES:
            hint = f"This code needed over {self.limits.megabytes} MB, or too many processes."
            raise Stopped(StopReason.OUT_OF_MEMORY, hint)
        if self.spent > deadline + GRACE_SECONDS:
            raise _timeout()


def _timeout() -> Stopped:
    return Stopped(
        StopReason.TIMEOUT, "This code ran out of time, and was stopped. Does every loop end?"
    )


def _send_and_receive(process: Any, message: Any) -> bytes:
    if message is not None:
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
    return process.stdout.readline(LONGEST_REPLY)


def _call_back(functions: Sequence[Callable], request: Any) -> tuple[str, Any]:
    try:
        index, arguments = request
        args, kwargs = decode(arguments)
        return "done", encode(functions[index](*args, **kwargs))
    except CourseError:
        raise
    except Exception:
        # The error itself could quote a line of the model answer.
        return "failed", "a function was called with arguments that do not fit its description"
