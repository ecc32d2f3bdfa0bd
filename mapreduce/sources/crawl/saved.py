"""A site saved as a folder or a zip, answered as a web server would answer it."""

import os
import threading
import zipfile
import zlib
from pathlib import Path
from typing import IO
from urllib.parse import quote, unquote

from mapreduce.errors import InputError
from mapreduce.sources.crawl.site import Response, Site, Wish
from mapreduce.sources.crawl.urls import Scope, canonical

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

    def open(self, name: str) -> IO[bytes]:
        return (self._root / name).open("rb")

    def close(self) -> None:
        pass


class Zip:
    """The members of a zip, less the one folder that zipping a folder puts them all in."""

    def __init__(self, name: str, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{name} is a damaged zip: {error}.") from None
        members = {
            member.filename.replace("\\", "/"): member
            for member in self._zip.infolist()
            if not member.is_dir()
            and not member.filename.startswith("__MACOSX/")
            and not member.filename.endswith(".DS_Store")
        }
        shared = os.path.commonprefix(list(members))
        self.wrapper = shared[: shared.rfind("/") + 1]
        self._members = {key.removeprefix(self.wrapper): value for key, value in members.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._members[name])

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
        self.seed = seed[0]

    def fetch(self, url: str, wish: Wish, stopped: threading.Event) -> Response:
        if (found := self._locate(url)) is None:
            return Response(404, problem="not in the saved site")
        proper_url, name = found
        if proper_url != url:
            return Response(301, location=proper_url)
        if not wish.takes(url, ""):
            return Response(200)
        try:
            with self._files.open(name) as file:
                return Response(200, file.read(wish.limit + 1))
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            # An OSError's own text has our path in it; zipfile's for a password, a ZipInfo.
            reason = error.strerror if isinstance(error, OSError) else "damaged or encrypted"
            return Response(0, problem=f"the file cannot be read: {reason}")

    def scope(self, seed: str, kind: str) -> Scope:
        return Scope.around(seed if kind == "folder" else self._root, "folder")

    def robots_folders(self, url: str, seed_folder: str) -> list[str]:
        return [self._root, seed_folder]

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


def _quote(name: str) -> str:
    """A file's name as a relative link, in the spelling that a browser would send."""
    return "./" + quote(name, safe="/!$&'()*+,;=:@[]", errors="surrogateescape")
