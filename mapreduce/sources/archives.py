"""Compressed files, zip and tar as streams of their members."""

import bz2
import copy
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple, Self

from mapreduce.readers.identify import identify_zip
from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.text import encoding_of
from mapreduce.sources.streams import damage_reported, watched

_UTF8_NAME = 0x800
_ENCRYPTED = 0x1


class Member(NamedTuple):
    """One file in an archive. Its name is only ever shown."""

    name: str
    open: Callable[[], IO[bytes]] | None
    """None for a link or a device, which holds no data."""
    inflates: bool = True


def decompressed(format: str, file: IO[bytes]) -> IO[bytes]:
    """What a gz, bz2 or xz file holds."""
    if format == "gz":
        from isal import igzip  # Three times as fast as zlib.

        stream: IO[bytes] = igzip.open(file)  # type: ignore[no-untyped-call]
        return stream
    return bz2.open(file) if format == "bz2" else lzma.open(file)


def open_zip(
    file: IO[bytes] | str, expect: Callable[[int], object] = int
) -> tuple[zipfile.ZipFile, str]:
    """Open a zip, and say whether it is a "zip" of files or one document, such as a "docx".

    `expect` hears how many files a long list has so far, and may refuse it before it fills memory.
    """

    class Listing(list[zipfile.ZipInfo]):
        def append(self, entry: zipfile.ZipInfo) -> None:
            super().append(entry)
            if len(self) % 10_000 == 0:
                expect(len(self) // 2)  # Each file may come with an entry for its folder.

    class Zip(zipfile.ZipFile):
        def __setattr__(self, name: str, value: object) -> None:
            super().__setattr__(name, Listing() if name == "filelist" else value)

    with damage_reported():
        archive = Zip(file)
        names = set(archive.namelist())
        media_type = b""
        if "mimetype" in names and not archive.getinfo("mimetype").flag_bits & _ENCRYPTED:
            with _open_member(archive, archive.getinfo("mimetype")) as member:
                media_type = member.read(100)
    return archive, identify_zip(names, media_type)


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
    return members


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
        return bz2.open(archive.open(packed))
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
            if not entry.isdir():
                opener: Any = partial(archive.extractfile, entry) if entry.isreg() else None
                yield Member(entry.name.removeprefix("./"), opener, inflates=entry.issparse())
        # A compressed stream is checked against its checksum only at its very end.
        while file.read(1 << 20):
            pass
