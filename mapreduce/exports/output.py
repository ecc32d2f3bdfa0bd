"""Where results are written: never over an input, and whole or not at all."""

import errno
import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mapreduce.errors import InputError
from mapreduce.printable import printable

AnyPath = str | os.PathLike[str]


def refuse_inputs(output: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Raise InputError if the output is an input, under any name, or lies in a folder that is."""
    if not os.path.isfile(output):
        return
    target = os.stat(output)
    for path in (path for source in inputs for path in _files_of(os.fspath(source))):
        with suppress(OSError, ValueError):
            if os.path.samestat(target, os.fstat(0) if path == "-" else os.stat(path)):
                name = "standard input" if path == "-" else path
                raise InputError(
                    f"Cannot write {os.fspath(output)!r}: that would replace an input, {name}."
                    " Write to another name, outside any folder that is counted."
                )


def _files_of(source: str) -> Iterator[str]:
    if source == "-" or os.path.isfile(source):
        yield source
        return
    exists = os.path.lexists(source)
    for match in [source] if exists else glob.iglob(os.path.expanduser(source), recursive=True):
        yield match
        for folder, _, names in os.walk(match):
            yield from (os.path.join(folder, name) for name in names)


def refuse_existing(folder: AnyPath) -> None:
    if os.path.lexists(folder):
        raise InputError(
            f"{folder} already exists. As in Hadoop, the output folder must be new:"
            " remove it or choose another."
        )


@contextmanager
def drafting(path: AnyPath) -> Iterator[Path]:
    """Give a name for a file or folder that becomes `path` if the block ends well."""
    import shutil

    final = Path(os.path.realpath(path))
    draft = final.with_name(f".lexmill-{os.urandom(6).hex()}.draft")
    try:
        yield draft
        draft.replace(final)
    except OSError as error:
        # The draft's name would mean nothing to the user, and a full disk comes with none.
        if error.errno and str(error.filename or draft).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: AnyPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, with its permissions, once it is whole."""
    import shutil

    exists = os.path.exists(path)
    if exists and (
        not os.path.isfile(path) or os.fspath(path).startswith(("/dev/std", "/dev/fd/"))
    ):
        with open(path, "ab") as stream:  # A pipe or a device cannot be replaced.
            yield stream
        return
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    with drafting(path) as draft, open(draft, "xb") as file:
        if exists:
            shutil.copymode(path, draft)
        yield file


def write_whole(path: AnyPath, chunks: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines(chunks)


def send(chunks: Iterable[bytes], stream: BinaryIO) -> None:
    """Write to an open stream. A terminal gets no control character but tab and line feed."""
    for chunk in chunks:
        if stream.isatty():
            lines = chunk.decode(errors="replace").replace("\r\n", "\n").split("\n")
            chunk = "\n".join("\t".join(map(printable, x.split("\t"))) for x in lines).encode()
        stream.write(chunk)
    stream.flush()
