"""Which worker gets the next try, and how long it may take over it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from mapreduce.engine.job import P
from mapreduce.engine.scheduler import TaskError, Try

T = TypeVar("T")
_LOOK_EVERY = 0.1


class Roster:
    """One job's workers, each with room for so many tasks at a time."""

    def __init__(self, room: dict[str, int]) -> None:
        self.room = room
        """Never empty. Replace it when workers come or go."""
        self.failed: set[str] = set()
        self._busy, self._given = Counter[str](), Counter[str]()
        self._changed = threading.Condition()

    @contextmanager
    def place(self, attempt: Try) -> Iterator[str]:
        """Wait for a worker to run this try on. If the try fails, others will be preferred."""
        with self._changed:
            while not (worker := self._free_worker(attempt)):
                self._changed.wait(_LOOK_EVERY)
                attempt.check()
            self._busy[worker] += 1
            self._given[worker] += 1
        attempt.begin_on(worker)
        try:
            yield worker
        except TaskError:
            self.failed.add(worker)
            raise
        finally:
            with self._changed:
                self._busy[worker] -= 1
                self._changed.notify()

    def _free_worker(self, attempt: Try) -> str | None:
        """It is better to wait for a worker that has not failed than to take one that has."""
        room = self.room
        doubts = {each: (each in self.failed, attempt.failed_on.count(each)) for each in room}
        least = min(doubts.values())
        free = [each for each in doubts if doubts[each] == least and self._busy[each] < room[each]]
        return min(free, key=lambda each: (self._busy[each], self._given[each]), default=None)


def watched(
    call: Callable[[], T], attempt: Try, seconds: float, check: Callable[[], None] = lambda: None
) -> T:
    """Make a call that may never return, and give up on it after `seconds` or if `check` raises.

    The call gets a thread of its own, so that a stalled worker cannot hold up Cancel or Ctrl-C.
    """
    outcome, deadline = Future[T](), time.monotonic() + seconds

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], _LOOK_EVERY).done:
        attempt.check()
        check()
        if time.monotonic() > deadline:
            raise TaskError(f"It gave no answer in {seconds:g} s (LEXMILL_TASK_SECONDS).")
    return outcome.result()


def checked(answer: P, total: int) -> P:
    """A reducer's answer, if its counts add up to those it was given."""
    if answer.total != total:
        raise TaskError(
            f"It was given counts that add up to {total:,}, and answered {answer.total:,}."
        )
    return answer
