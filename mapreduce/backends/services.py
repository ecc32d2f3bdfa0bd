"""The back end that calls REST services: our own in the compact form, others in the plain one.

The services keep nothing, so map output comes back here and is sent out again to be reduced. They
run no code of the caller's either: a request only names a job that the service has.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from mapreduce.backends.calls import Caller, Reply
from mapreduce.backends.roster import Roster
from mapreduce.backends.sent_chunks import checked, chunks_to_send, mapped
from mapreduce.engine.frames import COMPACT, FormError, frame
from mapreduce.engine.job import Chunk, Counters, Job, Resources
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.engine.shuffle import size_of
from mapreduce.engine.tasktracker import Backend, MapTask, ReduceTask, Task
from mapreduce.settings import MIB, Settings

BLOCK_BYTES = 30 * MIB
"""Text for one request. Each costs a fresh table; past 32 MiB, also fresh pages from the system."""
_GREETING_SECONDS = 15
_TEXT, _JSON = "text/plain; charset=utf-8", "application/json"


class Services(Backend):
    name = "services"

    def __init__(self, tokens: dict[str, str | None], settings: Settings) -> None:
        """`tokens` has each worker's URL, with the token to send it."""
        self._services = {url: _Service(url, token, settings) for url, token in tokens.items()}
        self._roster = Roster(dict.fromkeys(tokens, 1))
        self._most = settings.max_worker_request // 4

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        """Run the task here, with a call to a service in place of the job's own function."""
        if isinstance(task, MapTask):
            size = min(BLOCK_BYTES, self._most, task.resources.memory // 8)
            with self._service_for(attempt) as service:
                return task.run(attempt, partial(service.map, task.job, attempt), size)
        if isinstance(task, ReduceTask):
            task = replace(task, most_bytes=self._most)
            with self._service_for(attempt) as service:
                return task.run(attempt, partial(service.sum, "/reduce", task.job, attempt))
        if not task.fits or sum(map(size_of, task.outputs)) > self._most:
            return task.run(attempt)
        with self._service_for(attempt) as service:
            return [service.sum("/combine", task.job, attempt, [x for [x] in task.outputs])], 0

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
                list(pool.map(partial(self._probe, attempt), unknown))
            attempt.transfer_seconds = 0
        with self._roster.worker_for(attempt) as url:
            try:
                self._roster.slots[url] = self._services[url].greet(attempt)
                yield self._services[url]
            except FormError as error:
                raise TaskError(f"Its answer cannot be used. {error}") from None

    def _probe(self, attempt: Try, url: str) -> None:
        try:
            self._services[url].greet(attempt)
        except TaskError:
            self._roster.failed.add(url)


class _Service:
    """One worker, and what this job has learned about it.

    A job that others' services can help with has a `plain_form`, as `counting/plain.py` is.
    """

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
            answer = self._ask("/map", _TEXT, b"hello", attempt)
            if list(_counts_in(answer).values()) != [1]:
                raise TaskError("It does not count the text 'hello' as one word.")
            self._is_ours = answer.headers.get("lexmill-form") == COMPACT
            threads = answer.headers.get("lexmill-threads", "")[:3]
            self._threads = max(int(threads), 1) if threads.isdecimal() else 2
        return self._threads

    def map(
        self,
        job: Job[Any],
        attempt: Try,
        chunks: Iterator[Chunk],
        resources: Resources,
        counters: Counters,
    ) -> Iterator[Any]:
        def post(query: str, text: bytes) -> bytes:
            return self._post(f"/map?{query}".removesuffix("?"), _TEXT, [text], attempt)

        if not self._is_ours and not job.plain_form:
            raise TaskError("It speaks only the plain form, in which words can only be counted.")
        for sent, text in chunks_to_send(chunks, job.cuts):
            if self._is_ours:
                head = frame([_described(job), sent.pack()])
                answer = self._post("/map", COMPACT, (head, text), attempt)
                yield mapped(job, answer, sent.documents, counters)
            else:
                where = bytes(text), sent.ends, sent.documents
                yield from job.plain_form.map(*where, counters, post)
                self.has_mapped_plainly = True

    def sum(self, path: str, job: Job[Any], attempt: Try, batches: Sequence[Any]) -> Any:
        """Have it reduce or combine. If it has no such service, do the work here."""
        total = sum(pairs.total for pairs in batches)
        if self._is_ours:
            body = [frame([_described(job), *map(job.pack, batches)])]
            return checked(job, job.unpack(self._post(path, COMPACT, body, attempt)), total)
        form = job.plain_form
        if form and not form.by_document and self._can_sum(path, attempt):
            summed = form.sum(batches, lambda body: self._post(path, _JSON, [body], attempt))
            return job.reduce([checked(job, summed, total)])
        attempt.worker = "this process"
        return job.reduce(batches) if path == "/reduce" else job.merge(*batches)

    def _can_sum(self, path: str, attempt: Try) -> bool:
        if path not in self._offers:
            offers = False
            with suppress(TaskError):
                answer = self._ask(path, _JSON, b'{"parts": [{"a": 2}, {"b": 3}]}', attempt)
                offers = _counts_in(answer) == {"a": 2, "b": 3}
            self._offers[path] = offers
        return self._offers[path]

    def _ask(self, path: str, media_type: str, body: bytes, attempt: Try) -> Reply:
        seconds = min(self._seconds, _GREETING_SECONDS)
        return self._caller.post(path, media_type, [body], attempt, seconds)

    def _post(
        self, path: str, media_type: str, body: Sequence[bytes | memoryview], attempt: Try
    ) -> bytes:
        return self._caller.post(path, media_type, body, attempt, self._seconds).body


def _described(job: Any) -> bytes:
    return json.dumps([type(job).__name__, asdict(job)]).encode()


def _counts_in(answer: Reply) -> dict[str, Any]:
    try:
        return dict(json.loads(answer.body)["counts"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise TaskError('Its answer is not JSON such as {"counts": {"hello": 1}}.') from None
