"""Where output may go: never over an input, and to a terminal only as harmless text."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError
from mapreduce.printable import printable

_GZIP = 31
"""The window bits that ask for gzip's header."""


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


def compressed(chunks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """As one stream of gz or zst."""
    from isal import isal_zlib

    from mapreduce.sources.archives import zstd

    packer = isal_zlib.compressobj(wbits=_GZIP) if compression == "gz" else zstd.ZstdCompressor()
    yield from map(packer.compress, chunks)
    yield packer.flush()


def send(chunks: Iterable[bytes], stream: BinaryIO) -> None:
    """Write to an open stream. A terminal gets no control character but tab and line feed."""
    for chunk in chunks:
        if stream.isatty():
            lines = chunk.decode(errors="replace").replace("\r\n", "\n").split("\n")
            chunk = "\n".join("\t".join(map(printable, x.split("\t"))) for x in lines).encode()
        stream.write(chunk)
    stream.flush()
