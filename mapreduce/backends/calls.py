"""One HTTP request to a worker. It follows no redirect and uses no proxy."""

import http.client
import re
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from mapreduce.backends.roster import watched
from mapreduce.documents import Extent
from mapreduce.engine.namenode import Split
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.errors import InputError, OptionError
from mapreduce.printable import printable
from mapreduce.settings import format_size

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Answer:
    body: bytes
    headers: http.client.HTTPMessage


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
        headers: dict[str, str],
        body: Sequence[bytes | Extent],
        attempt: Try,
        seconds: float,
    ) -> Answer:
        """Raises TaskError unless the whole of a 200 answer arrives in time."""
        parts = urlsplit(self.url)
        kind = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        connection = kind(parts.netloc, timeout=_CONNECT_SECONDS)
        size = sum(len(piece) if isinstance(piece, bytes) else piece.size for piece in body)
        headers = headers | {"Content-Length": str(size)}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}".encode().decode("latin-1")
        line: socket.socket | None = None

        def exchange() -> tuple[Answer, float]:
            nonlocal line
            connection.request("POST", parts.path + path, headers=headers)
            assert connection.sock
            line = connection.sock
            line.settimeout(None)
            with suppress(BrokenPipeError, ConnectionResetError):  # A refusal may be waiting.
                for piece in body:
                    _send(line, piece)
            sent = time.perf_counter()
            with connection.getresponse() as response:
                waited = time.perf_counter() - sent
                return self._read(response), waited

        start = time.perf_counter()
        try:
            answer, work = watched(exchange, attempt, seconds)
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise TaskError(f"The request failed: {printable(reason[:100])}.") from None
        finally:
            with suppress(OSError):
                if line:
                    line.shutdown(socket.SHUT_RDWR)  # Wakes the thread, if it was given up on.
            connection.close()
        # A service that does not time itself is taken to have worked for as long as we waited.
        if timed := re.fullmatch(r"work;dur=(\d+\.\d+)", answer.headers.get("Server-Timing", "")):
            work = float(timed[1]) / 1000
        attempt.transfer_seconds += max(time.perf_counter() - start - work, 0)
        return answer

    def _read(self, response: http.client.HTTPResponse) -> Answer:
        if response.status != 200:
            said = " ".join(response.read(200).decode(errors="replace").split())
            hint = " Check LEXMILL_WORKER_TOKEN." if response.status == 401 else ""
            raise TaskError(f"It answered {response.status}: {printable(said)}{hint}")
        if (response.length or 0) <= self.max_answer:
            body = response.read(response.length or self.max_answer + 1)
            if len(body) <= self.max_answer:
                return Answer(body, response.headers)
        limit = format_size(self.max_answer)
        raise TaskError(f"Its answer is over {limit} (LEXMILL_MAX_WORKER_REQUEST).")


def text_of(split: Split) -> Iterator[bytes | Extent]:
    """The pieces that make up a split's text."""
    left = split.size
    for extent in split.extents:
        yield extent
        left -= extent.size + 1
        if left >= 0:
            yield b"\n"


def read_text(split: Split) -> bytes:
    pieces = [piece if isinstance(piece, bytes) else piece.read() for piece in text_of(split)]
    if sum(map(len, pieces)) != split.size:
        raise InputError("A file got shorter while it was being counted.")
    return b"".join(pieces)


def _send(line: socket.socket, piece: bytes | Extent) -> None:
    if isinstance(piece, bytes):
        line.sendall(piece)
    elif isinstance(piece.source, bytes):
        line.sendall(memoryview(piece.source)[piece.start : piece.end])
    elif piece.size:
        with piece.open() as file:
            if line.sendfile(file, piece.start, piece.size) < piece.size:
                raise InputError(f"{piece.source} got shorter while it was being counted.")
