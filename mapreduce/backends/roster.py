"""Which worker gets the next try, on every back end."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from mapreduce.engine.scheduler import TaskError, Try

_CHECK_EVERY = 0.05


def _preferred(workers: Collection[str], attempt: Try, failed: Collection[str]) -> list[str]:
    """The workers with the best record: first in the whole job, and then with this task."""
    failures = {each: (each in failed, attempt.failed_on.count(each)) for each in workers}
    fewest = min(failures.values(), default=None)
    return [each for each in workers if failures[each] == fewest]


class Roster:
    """One job's workers, each with slots for so many tasks at a time."""

    def __init__(self, slots: dict[str, int], are_replaced: bool = False) -> None:
        """Workers that `are_replaced` when they fail are as good as new for the next try."""
        self.slots, self._are_replaced = slots, are_replaced
        self.failed: set[str] = set()
        self._busy, self._given = Counter[str](), Counter[str]()
        self._changed = threading.Condition()

    @contextmanager
    def worker_for(self, attempt: Try, near: str = "") -> Iterator[str]:
        """Wait for a worker to run this try on. If the try fails, others will be preferred.

        `near` is the one that has its input.
        """
        with self._changed:
            while not (worker := self._free_worker(attempt, near)):
                self._changed.wait(_CHECK_EVERY)
                attempt.check()
            self._busy[worker] += 1
            self._given[worker] += 1
        try:
            attempt.begin_on(worker)
            yield worker
        except TaskError:
            if not self._are_replaced:
                self.failed.add(worker)
            raise
        finally:
            with self._changed:
                self._busy[worker] -= 1
                self._changed.notify()

    def _free_worker(self, attempt: Try, near: str) -> str | None:
        free = [each for each, slots in self.slots.items() if self._busy[each] < slots]
        # It is better to wait for a sound worker than to take one that may be broken.
        best = _preferred(free if self._are_replaced else self.slots, attempt, self.failed)
        choices = [each for each in best if each in free]
        if near in choices:
            return near
        return min(choices, key=lambda x: (self._busy[x], self._given[x]), default=None)
