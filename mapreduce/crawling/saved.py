"""A site saved as a folder or a zip, answered as a web server would answer it."""

import os
import posixpath
import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from mapreduce.crawling.site import Accept, Response, Site
from mapreduce.crawling.urls import canonical, folder_of
from mapreduce.errors import InputError, LimitError
from mapreduce.readers.parsed import UnreadableError
from mapreduce.rules import nfc
from mapreduce.sources.archives import open_zip, zip_members
from mapreduce.sources.folders import clutter
from mapreduce.sources.streams import damage_reported

DEFAULT_ROOT = "http://saved.invalid/"
"""Stands in for the address of a site that came without one. No such host can exist."""
INDEXES = ("index.html", "index.htm")


class Folder:
    """The regular files below a folder. A symbolic link counts only if it stays inside."""

    def __init__(self, path: Path) -> None:
        self._root = path.resolve()

    def __contains__(self, name: str) -> bool:
        try:
            path = Path(os.path.realpath(self._root / name))
            return path.is_relative_to(self._root) and path.is_file()
        except (OSError, ValueError):  # The name is too long, or has a NUL.
            return False

    def read(self, name: str, size: int) -> bytes:
        try:
            with (self._root / name).open("rb") as file:
                return file.read(size)
        except OSError as error:
            raise UnreadableError(f"It cannot be opened: {error.strerror}.") from None

    def close(self) -> None:
        pass


class Zip:
    """The members of a zip, from the folder that holds the site."""

    def __init__(self, name: str, path: Path, max_files: int, start: str | None) -> None:
        def expect(files: int) -> None:
            if files > max_files:
                raise LimitError(f"{name} has over {max_files:,} files (LEXMILL_MAX_DOCUMENTS).")

        try:
            self._zip, _ = open_zip(str(path), expect)
        except UnreadableError as error:
            raise InputError(f"{name}: {error}") from None
        # A zip made on macOS spells é in a name as e and an accent; links to the file do not.
        members = {
            nfc(member.name.lstrip("/")): member.open
            for member in zip_members(self._zip)
            if member.open and not clutter(member.name)
        }
        self.wrapper = _site_folder(members, [nfc(start)] if start else INDEXES)
        self._members = {
            name.removeprefix(self.wrapper): member
            for name, member in members.items()
            if name.startswith(self.wrapper)
        }

    def __contains__(self, name: str) -> bool:
        return nfc(name) in self._members

    def read(self, name: str, size: int) -> bytes:
        with damage_reported(), self._members[nfc(name)]() as file:
            return file.read(size)

    def close(self) -> None:
        self._zip.close()


class SavedSite(Site):
    """Serves the files at a root URL."""

    def __init__(self, name: str, files: Folder | Zip, start: str | None, root: str) -> None:
        self._files = files
        self._root = root
        start = (start or "").replace("\\", "/").lstrip("/")
        if isinstance(files, Zip) and start not in files:
            start = start.removeprefix(files.wrapper)
        seed = self._locate(canonical(_quote(start), root))
        if seed is None:
            files.close()
            raise InputError(
                f"{name} has no {start or INDEXES[0]}. Name its first page as the start page."
            )
        self.seeds = [seed[0]]

    def fetch(self, url: str, accept: Accept, stopped: threading.Event) -> Response:
        if (found := self._locate(url)) is None:
            return Response(404, problem="not in the saved site")
        proper_url, name = found
        if proper_url != url:
            return Response(301, location=proper_url)
        if not accept.takes(url, Response(200)):
            return Response(200)
        try:
            return Response(200, self._files.read(name, accept.limit + 1))
        except UnreadableError as error:
            return Response(0, problem=str(error))

    def prefixes(self, seed: str, scope: str) -> list[str]:
        return [folder_of(seed) if scope == "folder" else self._root]

    def robots_folders(self, url: str, seed_folders: Sequence[str]) -> list[str]:
        return [self._root, *seed_folders]

    def close(self) -> None:
        self._files.close()

    def _locate(self, url: str) -> tuple[str, str] | None:
        """The one URL that stands for the file that a URL means, and that file's name."""
        if not url.startswith(self._root):
            return None
        whole = unquote(url.removeprefix(self._root))
        path = unquote(url.removeprefix(self._root).partition("?")[0])
        folder = path.rstrip("/") + "/" if path else ""
        # wget keeps a page's query in the name of its file, and may add .html.
        for name in (whole, path, *(folder + index for index in INDEXES), whole + ".html"):
            if name and name in self._files:
                return canonical(_quote(name), self._root), name
        return None


def _site_folder(names: Collection[str], first_pages: Sequence[str]) -> str:
    """The folder that all files are in; or, beside a README or the like, that of the first page."""

    def shared(names: Collection[str]) -> str:
        top = posixpath.commonpath(list(map(posixpath.dirname, names)) or [""])
        return top and top + "/"

    top = shared(names)
    if any(top + page in names for page in first_pages):
        return top
    endings = tuple(f"/{page}" for page in first_pages)
    folders = [n.removesuffix(end) + "/" for n in names for end in endings if n.endswith(end)]
    # Of two sites side by side neither is chosen, and the user is asked for the start page.
    return shared(folders) if folders else top


def _quote(name: str) -> str:
    """A file's name as a relative link, in the spelling that a browser would send."""
    return "./" + quote(name, safe="/!$&'()*+,;=:@[]", errors="surrogateescape")
