"""Receives uploads straight into the folder that becomes the job's, within the limits."""

from functools import cached_property
from pathlib import Path
from typing import IO, BinaryIO, cast

from flask import Flask, Request, request
from werkzeug.exceptions import RequestEntityTooLarge

from mapreduce.jobs.inputs import Intake, Received
from mapreduce.settings import KIB, MIB, Settings, format_size
from mapreduce.web.context import client, jobs

OTHER_FIELDS = 200
"""Room for the form's fields that are not files."""


class UploadRequest(Request):
    """A request whose files are written once, to where the runner will read them."""

    _writing: BinaryIO | None = None

    @cached_property
    def intake(self) -> Intake:
        return Intake(jobs().folder)

    def received(self, field: str) -> tuple[Received, ...]:
        """The files sent in a field. An empty file input sends one with no name."""
        paths = [(file.filename, Path(file.stream.name)) for file in self.files.getlist(field)]
        return tuple(Received(name, path.name, path.stat().st_size) for name, path in paths if name)

    def _get_file_stream(self, *_: object, **__: object) -> IO[bytes]:
        if self._writing:
            self._writing.close()  # A process may not have 10,000 files open.
        else:
            jobs().admit(client(), self.content_length or 0)
        self._writing = self.intake.new_file()
        return self._writing

    def _load_form_data(self) -> None:
        settings = jobs().settings
        try:
            super()._load_form_data()
        except BaseException as error:
            # Error pages may look at the form, and must not start reading the body again.
            self.__dict__.update(
                form=self.parameter_storage_class(), files=self.parameter_storage_class()
            )
            if isinstance(error, RequestEntityTooLarge):
                raise RequestEntityTooLarge(limits(settings)) from None
            raise
        finally:
            if self._writing:
                self._writing.close()

    def close(self) -> None:
        if "intake" in self.__dict__:
            self.intake.close()
        super().close()


def upload_request() -> UploadRequest:
    return cast(UploadRequest, request)


def limits(settings: Settings) -> str:
    return (
        f"That is too much for one job, which takes up to {format_size(settings.max_upload)}"
        f" (LEXMILL_MAX_UPLOAD) in up to {settings.max_files:,} files (LEXMILL_MAX_FILES), and up"
        f" to {format_size(settings.max_paste)} of pasted text (LEXMILL_MAX_PASTE)."
    )


def max_body(settings: Settings) -> int:
    """The largest request: the largest upload, and its wrapping."""
    return settings.max_upload + min(settings.max_files * KIB, settings.max_upload // 8) + 16 * KIB


def _field_limit(settings: Settings) -> int:
    # The parser's buffer counts against this too. The exact limit is checked on submission.
    return settings.max_paste + MIB


def init_app(app: Flask, settings: Settings) -> None:
    @app.before_request
    def limit_what_is_held_in_memory() -> None:
        if request.mimetype != "multipart/form-data":
            # Percent-encoding can triple a paste.
            request.max_content_length = min(
                request.max_content_length or 0, 3 * _field_limit(settings)
            )

    app.request_class = UploadRequest
    app.config.update(
        MAX_CONTENT_LENGTH=max_body(settings),
        MAX_FORM_MEMORY_SIZE=_field_limit(settings),
        MAX_FORM_PARTS=settings.max_files + OTHER_FIELDS,
    )
