"""One HTTP request to a worker. It follows no redirect and uses no proxy."""

import io
import re
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import pycurl

from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.errors import OptionError
from mapreduce.printable import printable
from mapreduce.settings import MIB, format_size

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Reply:
    body: bytes
    headers: dict[str, str]
    """By their names in lower case."""


@dataclass(frozen=True)
class Caller:
    """Calls one worker."""

    url: str
    token: str | None
    max_answer: int

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if "@" in self.url:
            raise OptionError("workers", "A worker's URL has a password: use LEXMILL_WORKER_TOKEN.")
        if not usable or not re.fullmatch(r"[!-~]+", self.url):
            example = "a URL such as http://127.0.0.1:8100"
            raise OptionError("workers", f"A worker is {self.url!r}: it must be {example}.")

    def post(
        self,
        path: str,
        media_type: str,
        body: Sequence[bytes | memoryview],
        attempt: Try,
        seconds: float,
    ) -> Reply:
        """Raises TaskError unless the whole of a 200 answer arrives in time."""
        answer, headers, start = io.BytesIO(), dict[str, str](), time.perf_counter()
        pieces = [memoryview(piece) for piece in body if len(piece)]

        def send(size: int) -> memoryview | bytes:
            if pieces and not pieces[0]:
                del pieces[0]
            if not pieces:
                return b""
            piece, pieces[0] = pieces[0][:size], pieces[0][size:]
            return piece

        def take_header(line: bytes) -> None:
            name, _, value = line.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()

        sent = [f"Content-Type: {media_type}", "Expect:"]
        sent += [f"Authorization: Bearer {self.token}"] if self.token else []
        options: dict[int, Any] = {
            pycurl.URL: self.url + path,
            pycurl.PROXY: "",
            pycurl.NOSIGNAL: True,
            pycurl.POST: True,
            pycurl.POSTFIELDSIZE_LARGE: sum(map(len, pieces)),
            pycurl.HTTPHEADER: [header.encode() for header in sent],
            pycurl.READFUNCTION: send,
            pycurl.UPLOAD_BUFFERSIZE: MIB,
            pycurl.HEADERFUNCTION: take_header,
            pycurl.WRITEFUNCTION: answer.write,
            pycurl.BUFFERSIZE: MIB,
            pycurl.MAXFILESIZE_LARGE: self.max_answer,
            pycurl.CONNECTTIMEOUT: _CONNECT_SECONDS,
            pycurl.TIMEOUT_MS: min(round(1000 * seconds), 2**31 - 1),
            pycurl.NOPROGRESS: False,
            pycurl.XFERINFOFUNCTION: lambda *_: int(attempt.should_stop()),
        }
        with closing(pycurl.Curl()) as curl:
            for option, value in options.items():
                curl.setopt(option, value)
            try:
                curl.perform()
            except pycurl.error as error:
                attempt.check()
                if curl.getinfo(pycurl.RESPONSE_CODE) in (0, 200):  # Else it is a refusal.
                    raise TaskError(self._failure(seconds, *error.args)) from None
            status = curl.getinfo(pycurl.RESPONSE_CODE)
            work = curl.getinfo(pycurl.TOTAL_TIME) - curl.getinfo(pycurl.PRETRANSFER_TIME)
        if status != 200:
            said = " ".join(answer.getvalue()[:200].decode(errors="replace").split())
            hint = " Check LEXMILL_WORKER_TOKEN." if status == 401 else ""
            raise TaskError(f"It answered {status}: {printable(said)}{hint}")
        # A service that does not time itself is taken to have worked for as long as we waited.
        if timed := re.fullmatch(r"work;dur=(\d+\.\d+)", headers.get("server-timing", "")):
            work = float(timed[1]) / 1000
        attempt.transfer_seconds += max(time.perf_counter() - start - work, 0)
        return Reply(answer.getvalue(), headers)

    def _failure(self, seconds: float, code: int, reason: str) -> str:
        if code == pycurl.E_FILESIZE_EXCEEDED:
            limit = format_size(self.max_answer)
            return f"Its answer is over {limit} (LEXMILL_MAX_WORKER_REQUEST)."
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return f"It gave no answer in {seconds:g} s (LEXMILL_TASK_SECONDS)."
        return f"The request failed: {printable(reason[:150])}."
