"""The `lexmill` command. A subcommand is imported only when it runs."""

import atexit
import errno
import gc
import io
import os
import signal
import stat
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from mapreduce.errors import LexmillError, OptionError
from mapreduce.options.wording import for_command
from mapreduce.printable import printable
from mapreduce.process import tune_process
from mapreduce.userjobs.mistakes import JobError
from mapreduce.version import __version__

_MODULES = {
    "serve": "serve",
    "count": "count",
    "run": "run",
    "stream": "run",
    "timing": "timing",
    "frequencies": "count",
    "crawl": "crawl",
    "concordance": "explore",
    "keywords": "explore",
    "merge": "count",
    "worker": "serve",
    "jobs": "jobs",
}


class _Commands(UserDict[str, Any]):
    """Imports a subcommand's module when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"{__name__}.{self.data[name]}"), name)


COMMANDS = _Commands(_MODULES)


class Lexmill(click.Group):
    """Keeps the subcommands' order, and turns our errors into messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OptionError as error:
            raise click.UsageError(printable(for_command(str(error)))) from None
        except (LexmillError, OSError) as error:
            if isinstance(error, OSError) and _is_closed_pipe(error):
                # Click then ends quietly, as `lexmill count x | head` should.
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None
            if isinstance(error, JobError):  # The user's own code and text are shown as they are.
                lines = [*error.report.split("\n"), *map(for_command, error.advice)]
            else:
                lines = [for_command(str(error))]
            raise click.ClickException("\n".join(map(printable, lines))) from None


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to a closed pipe an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


@click.group(
    cls=Lexmill, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="lexmill")
def lexmill() -> None:
    """Count words the way Hadoop does: split, map, reduce, combine.

    \b
    lexmill count book.txt --top 10
    lexmill timing book.txt -n 4
    lexmill run my_job.py essays/
    lexmill serve
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # NumPy would start a thread for each core, for algebra that we never do, and they spin a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_process()
    atexit.register(gc.freeze)  # A search for cycles at exit would slow a short command.
    # Ending by an exception lets every temporary file be removed.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    # On Windows, Click would expand a pattern such as [a-z]* into file names. We expand sources.
    lexmill(prog_name="lexmill", windows_expand_args=False)
