"""Where text waits for the count when it cannot be read where it lies."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

from mapreduce.documents import Extent
from mapreduce.settings import MIB

HELD_IN_MEMORY = 4 * MIB


class Spool:
    """Takes documents' UTF-8 text, from any thread, and says where it put it.

    With a folder, all text is written there and stays. Without one, the first few megabytes
    stay in memory and the rest goes to a temporary folder, which lasts as long as the spool.

    Documents that share a file have one line feed between them. That lets a task read
    neighbours as a single range, and no word spans two of them.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.kept_in = self._folder = folder
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._memory_left = 0 if folder else HELD_IN_MEMORY
        self._shared: tuple[BinaryIO, str] | None = None
        self._end = 0
        self._lock = threading.RLock()

    def add(self, text: bytes) -> Extent:
        """Keep one document's text."""
        with self._lock:
            if len(text) < self._memory_left:
                self._memory_left -= len(text)
                return Extent(text, 0, len(text))
            if not self._shared:
                self._shared = self.new_file()
                self._cleanup.enter_context(self._shared[0])
            file, path = self._shared
            file.writelines((text, b"\n"))
            file.flush()
            start, self._end = self._end, self._end + len(text) + 1
        return Extent(path, start, start + len(text))

    def add_stream(self, blocks: Iterable[bytes | memoryview]) -> Extent:
        """Keep one large document's text in a file of its own, without holding it."""
        file, path = self.new_file()
        try:
            with file:
                file.writelines(blocks)
                return Extent(path, 0, file.tell())
        except BaseException:
            os.unlink(path)
            raise

    def new_file(self) -> tuple[BinaryIO, str]:
        """Open a new file that lasts as long as the spooled text, and give its path."""
        with self._lock:
            if self._folder is None:
                self._folder = Path(tempfile.mkdtemp(prefix="lexmill-"))
                self._cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, path = tempfile.mkstemp(prefix="text-", dir=self._folder)
        return open(descriptor, "wb"), path

    def close(self) -> None:
        """Remove the temporary folder now, and not only when the spool is no longer wanted."""
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
