"""A conversation."""

import threading
import weakref
from contextlib import suppress
from ctypes import POINTER
from typing import Any

from . import _abi, _arguments, _results
from ._errors import CancelledError, ClosedError
from ._library import call, collect, function
from ._results import Answer, Turn
from ._stream import Stream
from ._worker import Job, Worker


def _release(worker: Worker, key: object) -> None:
    with suppress(ClosedError):  # the worker has released it
        worker.submit(lambda _: function("conversation_close")(worker.conversations.pop(key)))


def _find(worker: Worker, key: object) -> Any:
    if key not in worker.conversations:
        raise ClosedError("the Chat is closed")
    return worker.conversations[key]


class Chat:
    """A stored conversation of any length. `Memory.chat` makes one."""

    def __init__(
        self,
        owner: object,
        worker: Worker,
        name: str,
        options: _abi.engram_conversation_options,
        asking: _abi.engram_ask_options,
    ) -> None:
        self._owner = owner  # which would close if it were dropped
        self._worker = worker
        self._name = encoded = _arguments.text(name, "name")
        self._asking = asking
        self._key = key = object()
        self._lock = threading.RLock()
        self._resting: Job[None] | None = None

        def start(memory: Any) -> None:
            conversation = POINTER(_abi.engram_conversation)()
            call("conversation_open", memory, encoded, options, conversation)
            worker.conversations[key] = conversation

        worker.run(start)
        self._finaliser = weakref.finalize(self, _release, worker, key)

    def say(self, message: str) -> Answer:
        """Replies to a message. The answer's sources are what was recalled."""
        return self.say_stream(message).result()

    def say_stream(self, message: str) -> Stream:
        """The same, as it is made. What was made of a reply that is stopped is stored."""
        worker, key, asking = self._worker, self._key, self._asking
        encoded = _arguments.text(message, "message")

        def rest(_: Any) -> None:
            call("conversation_rest", _find(worker, key), asking, None)

        def say(_: Any) -> Answer:
            return _results.fetch(
                "conversation_say", _find(worker, key), encoded, asking, convert=_results.answer
            )

        with self._lock:
            if not self._finaliser.alive:
                raise ClosedError("the Chat is closed")
            resting, self._resting = self._resting or worker.submit(rest), None
            resting.result()
            stream = Stream(worker.submit(say), self)
            # The model takes in this turn while the caller thinks of the next.
            self._resting = worker.submit(rest, quietly=True)
        return stream

    def turns(self) -> list[Turn]:
        """The whole conversation, oldest first."""
        worker, key, name = self._worker, self._key, self._name

        def show(memory: Any) -> list[Turn]:
            if function("conversation_describe")(_find(worker, key)).contents.n_turns == 0:
                return []
            return collect(
                *("conversations_show", memory, name, _abi.engram_conversation_fn()),
                visitor=_abi.engram_turn_fn,
                convert=_results.turn,
            )

        return worker.run(show)

    def close(self) -> None:
        """Waits for the model to take in the last turn. The conversation stays in the store."""
        with self._lock:
            resting, self._resting = self._resting, None
            self._finaliser()
        if resting:
            with suppress(CancelledError):  # the Memory was closed first
                resting.result()

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self._resting = None  # it may be behind a long reply, and Ctrl-C must not wait for that
        self.close()
