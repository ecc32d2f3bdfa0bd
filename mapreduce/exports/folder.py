"""A folder of part files, on a disk or on S3, committed as Hadoop commits one.

Each try writes a draft under `_temporary`. When all tasks are done, the drafts of the tries that
count get their names, the others are removed, and `_SUCCESS` comes last.
"""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self

from pyarrow import fs

from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError, PassingError
from mapreduce.readers.parsed import UnreadableError
from mapreduce.sources import s3


class Folder:
    """Use it in a `with`, around the writing. Unless that ends in `commit`, nothing is left."""

    def __init__(self, address: AnyPath) -> None:
        """Raises InputError if it exists already."""
        self.address = os.fspath(address)
        self._is_remote = self.address.startswith(s3.SCHEME)
        path = s3.path_of(self.address) if self._is_remote else os.path.abspath(self.address)
        self._path = path.replace(os.sep, "/").rstrip("/")
        self._mark = f"{self._path}/_temporary/job-{secrets.token_hex(8)}"
        """A task that finds this file sees the very folder that the coordinator does."""
        if self._has(self._path) or (not self._is_remote and os.path.lexists(path)):
            raise InputError(
                f"{self.address} already exists. As in Hadoop, the output folder must be new:"
                " remove it or choose another."
            )

    def __enter__(self) -> Self:
        with self._store() as store:
            if not self._is_remote:
                os.makedirs(self._path)  # Of two jobs that began at once, only one gets past this.
                os.mkdir(f"{self._path}/_temporary")
            store.open_output_stream(self._mark).close()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            with suppress(PassingError, OSError), self._store() as store:
                store.delete_dir(self._path)

    def draft(self, chunks: Iterable[bytes]) -> str | None:
        """Write a try's part, and give its path. None says that this machine lacks the folder."""
        if not self._has(self._mark):
            return None
        path = f"{self._mark}-try-{secrets.token_hex(8)}"
        with self._store() as store:
            try:
                with store.open_output_stream(path, compression=None) as file:
                    for chunk in chunks:
                        file.write(chunk)
            finally:
                # On S3 a try that was given up can finish after the job has cleared up.
                if self._is_remote and not self._has(self._mark):
                    store.delete_file(path)
        return path

    def commit(self, drafts: Sequence[Any], ending: str, is_map_only: bool = False) -> None:
        start = f"{self._path}/part-{'m' if is_map_only else 'r'}"
        names = [f"{start}-{number:05}{ending}" for number in range(len(drafts))]
        with self._store() as store, ThreadPoolExecutor(16) as pool:
            list(pool.map(store.move, drafts, names))  # S3 copies each, within the store.
            store.delete_dir(f"{self._path}/_temporary")
            store.open_output_stream(f"{self._path}/_SUCCESS").close()

    def _has(self, path: str) -> bool:
        with self._store() as store:
            return bool(store.get_file_info(path).type != fs.FileType.NotFound)

    @contextmanager
    def _store(self) -> Iterator[fs.FileSystem]:
        """A refusal by S3 may be due to one worker's keys, so another may try."""
        try:
            if self._is_remote:
                with s3.errors_sorted(self.address):
                    yield s3.store(self._path)
            else:
                yield fs.LocalFileSystem()
        except UnreadableError as error:
            raise PassingError(f"Cannot write {self.address!r}. {error.reason}") from None
        except OSError as error:  # A draft's name would mean nothing to the user.
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise OSError(error.errno, cause, self.address) from None
