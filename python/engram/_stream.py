"""An answer that is read as it is made."""

from collections.abc import Generator, Iterator

from ._errors import CancelledError
from ._results import Answer
from ._worker import Job


class Stream(Iterator[str]):
    """Yields an answer's text, piece by piece. Closing or dropping it stops the model."""

    def __init__(self, job: Job[Answer], owner: object) -> None:
        self._job = job
        self._owner = owner  # which would close if it were dropped
        self._pieces: Generator[str, None, Answer] = job.follow()
        self._outcome: Answer | Exception | None = None

    def __next__(self) -> str:
        try:
            return next(self._pieces)
        except StopIteration as end:
            self._outcome = self._outcome or end.value
            raise
        except Exception as error:
            self._outcome = error
            raise

    def result(self) -> Answer:
        """Waits for the rest, and returns the whole answer with its sources."""
        for _ in self:
            pass
        if isinstance(self._outcome, Answer):
            return self._outcome
        raise self._outcome or CancelledError("the answer was stopped")

    def close(self) -> None:
        """Stops the model. Any thread may call this."""
        self._job.cancel()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
