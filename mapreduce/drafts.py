"""Writes a file or a folder whole or not at all: as a draft, which then takes its name."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

AnyPath = str | os.PathLike[str]
_IN_USE = "Cannot replace the file. If Excel or another program has it open, close it there"


@contextmanager
def drafting(path: AnyPath) -> Iterator[Path]:
    """Give a name for a file or folder that becomes `path` if the block ends well."""
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".lexmill-{os.urandom(6).hex()}.draft")
    try:
        yield draft
        draft.replace(final)
    except OSError as error:
        # The draft's name would mean nothing to the user, and a full disk comes with none.
        if error.errno and str(error.filename or draft).startswith(str(draft)):
            # Windows does not let a file be replaced while it is open.
            is_in_use = os.name == "nt" and error.errno == errno.EACCES and final.is_file()
            raise OSError(
                error.errno, _IN_USE if is_in_use else error.strerror, os.fspath(path)
            ) from None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: AnyPath, stored: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, with its permissions, once it is whole.

    A file that the web app has `stored` is private, and is on the disk before it gets its name.
    """
    exists = os.path.exists(path)
    if exists and (
        not os.path.isfile(path) or os.fspath(path).startswith(("/dev/std", "/dev/fd/"))
    ):
        with open(path, "ab") as stream:  # A pipe or a device cannot be replaced.
            yield stream
        return
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    opener = partial(os.open, mode=0o600 if stored else 0o666)
    with drafting(path) as draft, open(draft, "xb", opener=opener) as file:
        if exists:
            shutil.copymode(path, draft)
        yield file
        if stored:
            file.flush()
            os.fsync(file.fileno())


def write_whole(path: AnyPath, chunks: Iterable[bytes], stored: bool = False) -> None:
    with replacing(path, stored) as file:
        file.writelines(chunks)
