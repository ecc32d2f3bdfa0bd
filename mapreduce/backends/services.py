"""The back end that calls REST services: our own in the compact form, others in the plain one.

The services keep nothing, so map output comes back here and is sent out again to be reduced.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from mapreduce.backends import strangers
from mapreduce.backends.calls import Answer, Caller, text_of
from mapreduce.backends.roster import Roster, the_sum
from mapreduce.counts import Counts
from mapreduce.engine import compact, plain
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.engine.shuffle import Pile, share_out
from mapreduce.engine.tasks import MapOutput, MapTask, ReduceTask, Tally
from mapreduce.engine.tasktracker import REDUCE_ROOM, reduce_shares, reduce_within_memory
from mapreduce.kernel.ranking import merge
from mapreduce.options import Options
from mapreduce.settings import MIB, Settings

BLOCK_BYTES = 30 * MIB
"""Text for one request. Each costs a fresh table; past 32 MiB, also fresh pages from the system."""
_GREETING_SECONDS = 15
_TEXT = {"Content-Type": "text/plain; charset=utf-8"}


class Services:
    name = "services"

    def __init__(self, tokens: dict[str, str | None], settings: Settings) -> None:
        """`tokens` has each worker's URL, with the token to send it."""
        self._services = {url: _Service(url, token, settings) for url, token in tokens.items()}
        self._roster = Roster(dict.fromkeys(tokens, 1))
        self._most = settings.max_worker_request // 4

    def map(self, task: MapTask, namenode: NameNode, attempt: Try) -> MapOutput[Pile]:
        def tallies(service: _Service) -> Iterator[Tally]:
            size = min(BLOCK_BYTES, self._most, task.memory // 8)
            for block in namenode.blocks(task.split, size, task.counting.ngram - 1):
                yield from service.map(replace(task, split=block), attempt)
                attempt.tick(block.size)

        with self._service_for(attempt) as service:
            output, attempt.spilled_records = share_out(task, tallies(service))
        return output

    def reduce(self, task: ReduceTask[Pile], attempt: Try) -> Counts:
        task = replace(task, memory=min(task.memory, REDUCE_ROOM * self._most))
        with self._service_for(attempt) as service:
            return reduce_within_memory(task, partial(service.sum, "/reduce", attempt), attempt)

    def combine(self, pair: tuple[Counts, Counts], attempt: Try) -> Counts:
        if sum(words.nbytes for words in pair) > self._most:
            return merge(*pair)
        with self._service_for(attempt) as service:
            return service.sum("/combine", attempt, list(pair))

    def notes(self) -> list[str]:
        return [
            f"{url} is not a Lexmill worker, so its own idea of a word applies to what it mapped."
            for url, service in self._services.items()
            if service.has_mapped_plainly
        ]

    @contextmanager
    def _service_for(self, attempt: Try) -> Iterator["_Service"]:
        if attempt.failed_on:
            # Find out who is there, rather than spend the task's few tries on dead addresses.
            unknown = self._services.keys() - self._roster.failed
            with ThreadPoolExecutor(len(self._services)) as pool:
                list(pool.map(partial(self._look_for, attempt), unknown))
            attempt.transfer_seconds = 0
        with self._roster.place(attempt) as url:
            try:
                self._roster.room[url] = self._services[url].greet(attempt)
                yield self._services[url]
            except compact.FormError as error:
                raise TaskError(f"Its answer cannot be used. {error}") from None

    def _look_for(self, attempt: Try, url: str) -> None:
        try:
            self._services[url].greet(attempt)
        except (TaskError, compact.FormError):
            self._roster.failed.add(url)


class _Service:
    """One worker, and what this job has learned about it."""

    def __init__(self, url: str, token: str | None, settings: Settings) -> None:
        self._caller = Caller(url, token, settings.max_worker_request)
        self._seconds = settings.task_seconds
        self._threads = 0
        self._is_ours = self.has_mapped_plainly = False
        self._offers: dict[str, bool] = {}

    def greet(self, attempt: Try) -> int:
        """Learn which form it speaks, from the one request that every service must answer.

        Gives the number of tasks that it may have at a time.
        """
        if not self._threads:
            accept = {"Accept": f"{compact.MEDIA_TYPE}, {plain.MEDIA_TYPE}"}
            seconds = min(self._seconds, _GREETING_SECONDS)
            answer = self._caller.post("/map", _TEXT | accept, [b"hello"], attempt, seconds)
            self._is_ours = answer.headers.get_content_type() == compact.MEDIA_TYPE
            unpack = compact.unpack_lists if self._is_ours else _unpack_plainly
            if sum(words.total for words in unpack(answer.body)) != 1:
                raise TaskError("It does not count the text 'hello' as one word.")
            threads = answer.headers.get("Lexmill-Threads", "")[:3]
            self._threads = max(int(threads), 1) if threads.isdecimal() else 2
        return self._threads

    def map(self, task: MapTask, attempt: Try) -> Iterator[Tally]:
        if self._is_ours:
            body = [compact.pack_task(task), *text_of(task.split)]
            headers = {"Content-Type": compact.MEDIA_TYPE}
            answer = self._caller.post("/map", headers, body, attempt, self._seconds)
            yield compact.unpack_tally(answer.body, task)
            return
        query = urlencode(Options(words=task.words).chosen())
        path = f"/map?{query}" if query else "/map"

        def count(text: bytes) -> Counts:
            answer = self._caller.post(path, _TEXT, [text], attempt, self._seconds)
            return plain.unpack_counts(answer.body)

        yield from strangers.tallies(task, count)
        self.has_mapped_plainly = True

    def sum(self, path: str, attempt: Try, lists: list[Counts]) -> Counts:
        """Have it reduce or combine. If it only maps, stand in for it."""
        total = sum(words.total for words in lists)
        if self._is_ours:
            answer = self._post(path, compact.MEDIA_TYPE, compact.pack_lists(lists), attempt)
            return the_sum(compact.unpack_lists(answer.body), total)
        if self._can_sum(path, attempt):
            answer = self._post(path, plain.MEDIA_TYPE, plain.pack_parts(lists), attempt)
            lists = [the_sum(_unpack_plainly(answer.body), total)]
        else:
            attempt.worker = "this process"
        return reduce_shares(lists)  # A JSON object need not be in order.

    def _can_sum(self, path: str, attempt: Try) -> bool:
        if path not in self._offers:
            offers = False
            with suppress(TaskError, compact.FormError):
                parts = [b'{"parts": [{"a": 2}, {"b": 3}]}']
                headers = {"Content-Type": plain.MEDIA_TYPE}
                seconds = min(self._seconds, _GREETING_SECONDS)
                answer = self._caller.post(path, headers, parts, attempt, seconds)
                offers = dict(plain.unpack_counts(answer.body)) == {"a": 2, "b": 3}
            self._offers[path] = offers
        return self._offers[path]

    def _post(self, path: str, media_type: str, body: bytes, attempt: Try) -> Answer:
        return self._caller.post(path, {"Content-Type": media_type}, [body], attempt, self._seconds)


def _unpack_plainly(message: bytes) -> list[Counts]:
    return [plain.unpack_counts(message)]
