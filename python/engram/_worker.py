"""The thread that owns a handle.

Python runs signal handlers only between bytecodes, so a thread that is inside the library cannot
see Ctrl-C. Callers therefore hand their work to this thread, and wait where they can be
interrupted. That also makes them take turns, and gives llama.cpp one team of threads.
"""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from ctypes import POINTER
from dataclasses import dataclass
from queue import SimpleQueue
from types import FrameType
from typing import Any, Generic, TypeVar

from . import _abi
from ._errors import CancelledError, ClosedError, EngramError, EngramWarning
from ._library import call, function
from ._results import Progress, decode

T = TypeVar("T")

_log = logging.getLogger("engram")


@dataclass(frozen=True)
class _Event:
    kind: str
    text: str
    subject: str
    done: int
    total: int


def _warn(text: str) -> None:
    """Blames the nearest line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, EngramWarning, stacklevel=level)


class Job(Generic[T]):
    """Work for the thread. Its events wait in a queue, so that it never waits for its caller."""

    def __init__(
        self, work: Callable[[Any], T], on_progress: Callable[[Progress], object] | None
    ) -> None:
        self._work = work
        self._on_progress = on_progress
        self.events: SimpleQueue[_Event | None] = SimpleQueue()  # None ends them
        self._lock = threading.RLock()  # a finaliser may cancel from anywhere
        self._handle: Any = None  # while the work runs
        self._cancelled = False
        self._value: T
        self._error: Exception | None = None

    def run(self, handle: Any) -> None:
        try:
            with self._lock:
                self._handle = handle
            if self._cancelled:
                raise CancelledError("cancelled")
            self._value = self._work(handle)
        except Exception as error:
            self._error = error
        with self._lock:
            self._handle = None
        if self._cancelled:
            # The request may have come too late for this job, and would then stop the next.
            function("cancel")(handle)
            with suppress(CancelledError):
                call("get_stats", handle, _abi.engram_stats())
        self.events.put(None)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._handle:
                function("cancel")(self._handle)

    def follow(self) -> Generator[str, None, T]:
        """Yields the pieces of any answer, and returns the value. Leaving early cancels the job."""
        failures = []
        try:
            while event := self.events.get():
                if event.kind == "answer":
                    yield event.text
                elif event.kind == "failed":
                    failures.append(event.text)
                else:
                    self._report(event)
        except BaseException:
            self.cancel()
            raise
        if isinstance(self._error, EngramError):
            others = [text for text in failures if text != str(self._error)]
            raise type(self._error)("\n".join([str(self._error), *others]))
        if self._error:
            raise self._error
        return self._value

    def result(self) -> T:
        pieces = self.follow()
        try:
            while True:
                next(pieces)
        except StopIteration:
            return self._value
        finally:
            pieces.close()

    def _report(self, event: _Event) -> None:
        if event.kind == "warning":
            _warn(event.text)
        elif event.kind == "skipped":
            _log.info("skipped %s: %s", event.subject, event.text)
        elif event.kind == "progress" and self._on_progress:
            self._on_progress(
                Progress(
                    activity=event.text, done=event.done, total=event.total, unit=event.subject
                )
            )


class Worker:
    """Opens a handle, and runs jobs on it in order."""

    def __init__(
        self, options: _abi.engram_options, on_progress: Callable[[Progress], object] | None
    ) -> None:
        self._on_progress = on_progress
        self._jobs: SimpleQueue[Job[Any] | None] = SimpleQueue()  # None ends them
        self._running: Job[Any] | None = None
        self._lock = threading.RLock()
        self._closed = False
        self._process = os.getpid()
        self.conversations: dict[object, Any] = {}  # the open ones; for jobs alone to touch

        options.on_event = self._callback = _abi.engram_event_fn(self._forward)
        self._handle = POINTER(_abi.engram)()
        call("open", options, self._handle)
        self._thread = threading.Thread(target=self._serve, name="engram", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Any], T], *, quietly: bool = False) -> Job[T]:
        """`work` is given the handle."""
        if os.getpid() != self._process:
            raise ClosedError("a Memory does not survive fork(); open one in this process")
        job = Job(work, None if quietly else self._on_progress)
        with self._lock:
            if self._closed:
                raise ClosedError("the Memory is closed")
            self._jobs.put(job)
        return job

    def run(self, work: Callable[[Any], T]) -> T:
        return self.submit(work).result()

    def close(self) -> None:
        """Cancels what is running or waiting."""
        if os.getpid() != self._process:
            return
        with self._lock:
            self._closed = True
            self._jobs.put(None)
        if running := self._running:
            running.cancel()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            self._running = job
            if self._closed:
                job.cancel()
            job.run(self._handle)
            self._running = job = None
        for conversation in self.conversations.values():
            function("conversation_close")(conversation)
        function("close")(self._handle)

    def _forward(self, pointer: Any, _user: object) -> None:
        event = pointer.contents
        if self._running and event.kind < len(_abi.EVENTS):
            kind, text, subject = _abi.EVENTS[event.kind], decode(event.text), decode(event.subject)
            self._running.events.put(_Event(kind, text, subject, event.done, event.total))
