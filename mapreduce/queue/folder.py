"""The data folder: where each thing lies in it."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mapreduce.drafts import write_whole
from mapreduce.settings import MIB, Settings

RESERVE = MIB
"""Bytes held back so that the job table can still record a failure when the disk is full."""
_OURS = re.compile(r"jobs|incoming|run|jobs\.sqlite(-wal|-shm)?|secret|access-token|\.lexmill-.*")


class DataFolder:
    """The paths of one server's data. Only their owner can enter the folder."""

    def __init__(self, settings: Settings) -> None:
        root = settings.data_dir or user_data_path("lexmill", appauthor=False)
        self.root = root.expanduser().absolute()
        self.table = self.root / "jobs.sqlite"
        self.jobs = self.root / "jobs"
        self.incoming = self.root / "incoming"
        self.run = self.root / "run"
        """Locks and scratch files, which mean nothing once the server has stopped."""
        self.heartbeat = self.run / "heartbeat"
        self._reserve = self.run / "reserve"

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        # A folder that holds other things, such as /tmp, is not ours to close. All that we put
        # there is private by itself.
        if all(_OURS.fullmatch(path.name) for path in self.root.iterdir()):
            _make_private(self.root)
        for folder in (self.jobs, self.incoming, self.run):
            folder.mkdir(mode=0o700, exist_ok=True)
        for path in self.root.iterdir():
            if _OURS.fullmatch(path.name):
                _make_private(path)

    def lock(self, name: str) -> FileLock:
        """A lock that the system frees when its holder dies."""
        return FileLock(self.run / f"{name}.lock", poll_interval=0.01)

    def remove_lock(self, name: str) -> None:
        """On Windows this fails while the sweeper has the file open, and the sweeper does it."""
        with suppress(OSError):
            os.unlink(self.lock(name).lock_file)

    def secret(self, name: str) -> str:
        """A random value that is made once and that every process of the server shares."""
        path = self.root / name
        with self.lock("setup"):
            if not (path.exists() and path.read_bytes().strip()):
                store_text(path, secrets.token_urlsafe(32))
        return path.read_text(encoding="utf-8").strip()

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free

    def room_for_jobs(self) -> int:
        """The free bytes, less those that a spent reserve gave to the job table."""
        return max(self.free_bytes() - 2 * RESERVE, 0)

    def keep_reserve(self) -> None:
        if not self._reserve.exists() and self.room_for_jobs():
            self._reserve.write_bytes(os.urandom(RESERVE))  # Zeros could be compressed away.

    def spend_reserve_if_full(self) -> None:
        if self.free_bytes() < RESERVE // 4:
            self._reserve.unlink(missing_ok=True)


def is_held(lock: FileLock) -> bool:
    with suppress(Timeout), lock.acquire(blocking=False):
        return False
    return True


def _make_private(path: Path) -> None:
    """Also mends a copy that was restored with looser modes."""
    # SQLite's side files come and go, and a mounted folder may belong to somebody else.
    with suppress(FileNotFoundError, PermissionError):
        path.chmod(path.stat().st_mode & 0o700)


def store_text(path: Path, text: str) -> None:
    write_whole(path, [text.encode()], stored=True)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
