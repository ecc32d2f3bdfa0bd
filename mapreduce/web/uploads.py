"""Receives uploads straight into the folder that becomes the job's, within the limits."""

import os
import time
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, BinaryIO, cast

from flask import Flask, Request, Response, request
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge
from werkzeug.formparser import FormDataParser

from mapreduce.queue.inputs import InputFile, Staging
from mapreduce.settings import KIB, MIB, Settings, format_size
from mapreduce.web.context import client, jobs

REFUSED_UNREAD = 16 * MIB
"""A smaller upload is read even if it will be refused, so that the form can keep what was typed."""
LINGER_SECONDS = 5
OTHER_FIELDS = 200
"""How many of the form's fields may be other than files."""
_BLOCK = 512 * KIB
"""Werkzeug asks for 64 KiB at a time but takes more, which makes an upload a third quicker."""


class UploadRequest(Request):
    """A request whose files are written once, to where the runner will read them."""

    @cached_property
    def staging(self) -> Staging:
        return Staging(jobs().folder)

    @cached_property
    def _parser(self) -> FormDataParser:
        return _UploadParser(self)

    def make_form_data_parser(self) -> FormDataParser:
        return self._parser

    def received(self, field: str) -> tuple[InputFile, ...]:
        """The files sent in a field. An empty file input sends one with no name and no bytes."""
        files = []
        for file in self.files.getlist(field):
            path = Path(file.stream.name)
            if (size := path.stat().st_size) or file.filename:
                files.append(InputFile(file.filename or "upload", path.name, size))
        return tuple(files)

    def close(self) -> None:
        if "staging" in self.__dict__:
            self.staging.close()
        super().close()


class _UploadParser(FormDataParser):
    """Reads one request's body, once."""

    def __init__(self, request: UploadRequest) -> None:
        # If it were silent, a broken body would read as one with no files.
        super().__init__(self._next_file, max_form_parts=request.max_form_parts, silent=False)
        self._request = request
        self._writing: BinaryIO | None = None
        self._written = self._taken = 0
        self._begun = False

    def parse(self, stream: IO[bytes], *args: Any, **kwargs: Any) -> Any:
        if self._begun:  # It failed, and now the error page looks at the form.
            return stream, ImmutableMultiDict(), ImmutableMultiDict()
        self._begun = True
        bounded = SimpleNamespace(read=partial(self._read, stream))
        try:
            _, form, files = super().parse(cast(IO[bytes], bounded), *args, **kwargs)
            return stream, form, files
        except RequestEntityTooLarge:
            raise RequestEntityTooLarge(limits(jobs().settings)) from None
        except ValueError:
            raise BadRequest("The upload was cut short or malformed. Send it again.") from None
        finally:
            if self._writing:
                self._writing.close()

    def _next_file(self, *_: object, **__: object) -> IO[bytes]:
        if self._writing:
            self._written = self._on_disk()
            self._writing.close()  # A process may not have 10,000 files open.
        elif (size := self._request.content_length or 0) > REFUSED_UNREAD:
            jobs().admit(client(), size)
        self._writing = self._request.staging.new_file()
        return self._writing

    def _read(self, stream: IO[bytes], size: int = -1) -> bytes:
        """Bound all that is not a file, since it is held in memory. Werkzeug has no such sum."""
        if self._taken - self._on_disk() > _memory_limit(jobs().settings):
            raise RequestEntityTooLarge
        self._taken += len(block := stream.read(max(size, _BLOCK) if size > 0 else size))
        return block

    def _on_disk(self) -> int:
        return self._written + (os.fstat(self._writing.fileno()).st_size if self._writing else 0)


def upload_request() -> UploadRequest:
    return cast(UploadRequest, request)


def limits(settings: Settings) -> str:
    return (
        f"That is too much for one job, which takes up to {format_size(settings.max_upload)}"
        f" (LEXMILL_MAX_UPLOAD) in up to {settings.max_files:,} files (LEXMILL_MAX_FILES), and up"
        f" to {format_size(settings.max_paste)} of pasted text (LEXMILL_MAX_PASTE)."
    )


def _overhead(settings: Settings) -> int:
    """Bytes for the parts' headers and the options. Submission checks the exact limits."""
    return settings.max_files * KIB + MIB


def _memory_limit(settings: Settings) -> int:
    # Percent-encoding can triple a paste.
    return 3 * settings.max_paste + _overhead(settings)


def _linger(response: Response) -> Response:
    """Once a refusal is sent, let the upload run on for a moment.

    Many clients read nothing until they have sent everything. Hanging up on them would replace
    our message with "connection reset".
    """
    body = request.input_stream

    def discard() -> None:
        deadline = time.monotonic() + LINGER_SECONDS
        with suppress(OSError, ValueError):
            while time.monotonic() < deadline and body.read(64 * KIB):
                pass

    if response.status_code >= 400 and request.content_length:
        response.call_on_close(discard)
    return response


def init_app(app: Flask, settings: Settings) -> None:
    app.after_request(_linger)

    @app.before_request
    def refuse_what_is_too_long() -> None:
        if request.mimetype != "multipart/form-data":
            request.max_content_length = min(
                request.max_content_length or 0, _memory_limit(settings)
            )
        if (request.content_length or 0) > (request.max_content_length or 0):
            # The error page looks at the form, and must not be refused in its turn.
            request.form, request.files = ImmutableMultiDict(), ImmutableMultiDict()
            raise RequestEntityTooLarge(limits(settings))

    app.request_class = UploadRequest
    app.config.update(
        MAX_CONTENT_LENGTH=settings.max_upload + _overhead(settings),
        MAX_FORM_MEMORY_SIZE=None,
        MAX_FORM_PARTS=settings.max_files + OTHER_FIELDS,
    )
