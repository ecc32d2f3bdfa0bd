"""The job table's SQLite file: its schema, its version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mapreduce.errors import LexmillError
from mapreduce.queue.folder import DataFolder

# A release that changes the table, or the files in a job's folder, adds a step and edits none.
MIGRATIONS = (
    """
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        backend TEXT NOT NULL,
        owner TEXT NOT NULL,
        created REAL NOT NULL,
        size INTEGER NOT NULL,
        total_words INTEGER,
        deleted INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX jobs_by_owner ON jobs (owner, created);
    CREATE TABLE tasks (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        kind TEXT NOT NULL,
        queue TEXT NOT NULL,
        client TEXT,
        state TEXT NOT NULL DEFAULT 'queued',
        lane TEXT,
        tries INTEGER NOT NULL DEFAULT 0,
        yields INTEGER NOT NULL DEFAULT 0,
        cancels INTEGER NOT NULL DEFAULT 0,
        progress TEXT,
        error TEXT,
        started REAL,
        finished REAL,
        UNIQUE (job, kind)
    );
    CREATE INDEX tasks_by_state ON tasks (state, queue);
    """,
    """
    ALTER TABLE jobs ADD COLUMN rerun_of TEXT;
    ALTER TABLE jobs ADD COLUMN program TEXT;
    ALTER TABLE jobs ADD COLUMN no_combiner INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE tasks RENAME TO work;
    ALTER TABLE work RENAME COLUMN kind TO name;
    ALTER TABLE work RENAME COLUMN cancels TO cancelled;
    ALTER TABLE work ADD COLUMN kind TEXT NOT NULL DEFAULT '';
    ALTER TABLE work ADD COLUMN arguments TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE work ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE work ADD COLUMN pid INTEGER;
    ALTER TABLE work ADD COLUMN deadline REAL;
    UPDATE work SET
        kind = CASE queue WHEN 'crawl' THEN 'crawl' ELSE name END,
        priority = name != 'count';
    """,
)
VERSION = len(MIGRATIONS)


class Database:
    """Opens a connection for each use, so that threads and forked workers share none."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._check_version()
        folder.create()
        with folder.lock("setup"):
            if not folder.table.exists():
                folder.table.touch(mode=0o600)
            with self.reading() as connection:
                connection.execute("PRAGMA journal_mode = WAL")
                for version in range(self._version(connection), VERSION):
                    connection.executescript(
                        f"BEGIN; {MIGRATIONS[version]} PRAGMA user_version = {version + 1}; COMMIT"
                    )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        self._folder.spend_reserve_if_full()
        connection = sqlite3.connect(self._folder.table, timeout=60, isolation_level=None)
        with closing(connection):
            connection.row_factory = sqlite3.Row
            yield connection

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction. If it is not `durable`, a power cut may undo it."""
        with self.reading() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            # A short log is reused rather than grown, so it fits in the folder's reserve.
            connection.execute("PRAGMA wal_autocheckpoint = 100")
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def _check_version(self) -> None:
        """Refuse a table that this release cannot read, before anything is written beside it."""
        table = self._folder.table
        if not table.exists():
            return
        try:
            with self.reading() as connection:
                version = self._version(connection)
        except sqlite3.DatabaseError as error:
            raise LexmillError(
                f"The job table {table} cannot be opened: {error}. Restore it from a backup, or"
                " choose another data folder."
            ) from None
        if version > VERSION:
            raise LexmillError(
                f"The data in {self._folder.root} was written by a newer release of Lexmill (format"
                f" {version}; this release reads up to {VERSION}). It has not been changed. Upgrade"
                " Lexmill, or choose another data folder."
            )

    @staticmethod
    def _version(connection: sqlite3.Connection) -> int:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])
