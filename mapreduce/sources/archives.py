"""Compressed files, zip and tar as streams of their members."""

import bz2
import copy
import io
import lzma
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple, Self, cast

from isal import igzip

from mapreduce.errors import InputError
from mapreduce.readers.identify import identify_zip
from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.text import HEAD, encoding_of
from mapreduce.settings import MIB
from mapreduce.sources.blocks import fill_from_memory
from mapreduce.sources.folders import VERSIONED, versioned_tables
from mapreduce.sources.streams import damage_reported, watched

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_UTF8_NAME = 0x800
_ENCRYPTED = 0x1
_LISTED = b"PK\1\2"
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    # Dumps such as Reddit's are packed with --long=31, which a reader must allow.
    "zst": partial(zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}),
}


class Member(NamedTuple):
    """One file in an archive. Its name is only ever shown."""

    name: str
    open: Callable[[], IO[bytes]] | None
    """None for a link or a device, which holds no data."""
    inflates: bool = True


def decompressed(format: str, file: IO[bytes]) -> IO[bytes]:
    """What a gz, bz2, xz or zstd file holds."""
    if format == "gz":
        return cast(IO[bytes], _Gzip(fileobj=file, mode="rb"))  # type: ignore[no-untyped-call]
    return io.BufferedReader(_Streams(file, _DECOMPRESSORS[format]))


class _Gzip(igzip.IGzipFile):
    """Three times as fast as zlib."""

    def readinto(self, buffer: Any) -> int:
        """Before Python 3.14, the inherited one makes a copy under the GIL."""
        return int(self._buffer.readinto(buffer))


class _Streams(io.RawIOBase):
    """Every stream of a bz2, xz or zstd file.

    Python's own readers take padding, or damage early in a later stream, for the file's end.
    """

    def __init__(self, file: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._file, self._new, self._stream = file, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data.lstrip(b"\0")
                while not packed:
                    if not (more := self._file.read(HEAD)):
                        return 0
                    packed = more.lstrip(b"\0")
                self._stream = self._new()
            elif self._stream.needs_input and not (packed := self._file.read(MIB)):
                raise UnreadableError(DAMAGED)
            data = self._stream.decompress(packed, len(buffer))
        return fill_from_memory(data)(buffer)


class _ZipFileBytes(io.BufferedReader):
    """zipfile reads its list of members in one piece, and then makes an object of each entry."""

    expect: Callable[[int], object] | None = None

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if self.expect:
            self.expect(data.count(_LISTED) // 2)  # Each file may have an entry for its folder.
        return data


def open_zip(
    content: bytes | str, expect: Callable[[int], object] = int
) -> tuple[zipfile.ZipFile, str]:
    """Open a zip's bytes or path. Say whether it is a "zip" of files, or a document, as a "docx".

    `expect` hears about how many files it lists, and may refuse them before they fill memory.
    """
    with damage_reported():
        raw: Any = io.BytesIO(content) if isinstance(content, bytes) else io.FileIO(content)
        file = _ZipFileBytes(raw)
        file.expect = expect
        archive = _Zip(file)
        file.expect = None
        names = set(archive.namelist())
        media_type = b""
        if "mimetype" in names and not archive.getinfo("mimetype").flag_bits & _ENCRYPTED:
            with _open_member(archive, archive.getinfo("mimetype")) as member:
                media_type = member.read(100)
    return archive, identify_zip(names, media_type)


class _Zip(zipfile.ZipFile):
    """A zip that closes the file that it was given."""

    def close(self) -> None:
        file = self.fp
        super().close()
        if file:
            file.close()


def zip_members(archive: zipfile.ZipFile) -> list[Member]:
    """The files in a zip, under the names that they had when it was made."""
    entries = archive.infolist()
    # Most programs write names in the local code page or in UTF-8, and do not say which.
    unlabelled = {
        entry: entry.orig_filename.encode("cp437")
        for entry in entries
        if not entry.flag_bits & _UTF8_NAME
    }
    encoding = _names_encoding(list(unlabelled.values()))
    members = []
    for entry in entries:
        name = entry.filename
        if entry in unlabelled:
            name = unlabelled[entry].decode(encoding, "backslashreplace")
        name = name.replace("\\", "/")
        if not name.endswith("/"):
            link = entry.external_attr >> 28 == 0o12
            members.append(Member(name, None if link else partial(_open_member, archive, entry)))
    tables = versioned_tables(member.name for member in members)
    return [x._replace(open=_refuse) if x.name.startswith(tables) else x for x in members]


def _refuse() -> IO[bytes]:
    raise UnreadableError(VERSIONED)


def _names_encoding(names: list[bytes]) -> str:
    try:
        return encoding_of(b"\n".join(name for name in names if not name.isascii())).name
    except UnreadableError:
        return "cp437"


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise UnreadableError("It is encrypted. Unpack it with its password and count the files.")
    if entry.compress_type == zipfile.ZIP_BZIP2:
        # zipfile would inflate all that it has read at once: gigabytes, from a few kilobytes.
        packed = copy.copy(entry)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
        del packed.CRC
        return decompressed("bz2", archive.open(packed))
    if entry.compress_type == zipfile.ZIP_LZMA:
        return watched(archive.open(entry), most=4096)  # The same, but megabytes.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("It is packed by an unusual method. Unpack it and count the files.")
    return archive.open(entry)


class _CheckedHeader(tarfile.TarInfo):
    """Left alone, tarfile takes a cut or damaged header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise UnreadableError(DAMAGED) from None


def tar_members(file: IO[bytes]) -> Iterator[Member]:
    """The files in a tar, in one pass. Each can be read until the next is asked for."""
    with (
        damage_reported(),
        tarfile.open(
            None, "r|", file, tarinfo=_CheckedHeader, encoding="utf-8", errors="backslashreplace"
        ) as archive,
    ):
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if versioned_tables([entry.name]):  # Its rows may have been counted already.
                raise InputError(f"{entry.name} in a tar file cannot be counted. {VERSIONED}")
            if not entry.isdir():
                opener: Any = partial(archive.extractfile, entry) if entry.isreg() else None
                yield Member(entry.name.removeprefix("./"), opener, inflates=entry.issparse())
        # A compressed stream is checked against its checksum only at its very end.
        while file.read(1 << 20):
            pass
