"""Which REST worker gets the next try."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from mapreduce.engine.scheduler import TaskError, Try

_LOOK_EVERY = 0.1


class Roster:
    """One job's workers, each with room for so many tasks at a time."""

    def __init__(self, room: dict[str, int]) -> None:
        self.room = room
        """Never empty."""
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
