"""What every stage of a job works with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import MIB, Settings
from mapreduce.spool import Spool


@dataclass(frozen=True)
class Context:
    """The user's options, the operator's settings, a place for text, and the way to stop."""

    options: Options = field(default_factory=Options)
    settings: Settings = field(default_factory=Settings)
    spool: Spool = field(default_factory=Spool)
    progress: Progress = field(default_factory=Progress)
    trusted: bool = True
    """False when the input comes from a web visitor or a site, and not from the local user."""
    cutter: Callable[..., Any] | None = None
    """Cuts each reducer's output down where it is made, if not all of it is wanted."""
    block_bytes: int = MIB
    """How much of a table is parsed at a time."""
    has_spare_thread: bool = True
    """Whether a thread would stand idle, and so may unpack ahead of the one that reads."""

    def with_options(self, options: Options) -> Self:
        return replace(self, options=options)

    def silenced(self) -> Self:
        """This context for work that shows no progress, but is cancelled with the rest."""
        return replace(self, progress=self.progress.silenced())
