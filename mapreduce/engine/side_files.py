"""Where a task finds the files that were sent with its job."""

from contextvars import ContextVar
from pathlib import Path

side_folder = ContextVar[Path | None]("side_folder", default=None)
"""Set on a cluster's worker. On the coordinator's machine, they are read where they lie."""
