"""Runs a Streaming job's commands: in the user's folder and environment, with the job's files.

A command's input waits in a temporary file, so it may read as much or as little as it likes.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from mapreduce.children import kill_family
from mapreduce.engine.shuffle import SpillFile
from mapreduce.progress import Progress, beating, heartbeat
from mapreduce.settings import KIB, MIB
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.supplies import Supplies
from mapreduce.userjobs.values import to_json

_BLOCK = 64 * KIB
_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),(-?\d+)")
_LINES_SHOWN = 20
_LOOK_EVERY = 0.2


@dataclass(frozen=True)
class Shell:
    """Where commands run. By default, where this process does."""

    folder: str = field(default_factory=os.getcwd)
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)

    @contextmanager
    def supplied(self, supplies: Supplies) -> Iterator[Self]:
        """For one task: with the parameters as variables, and the files in the working folder."""
        # A worker process may be killed, so the folder is made in one that is removed for it.
        with tempfile.TemporaryDirectory(
            prefix="lexmill-", dir=SpillFile.shared_folder, ignore_cleanup_errors=True
        ) as own:
            folder = self._filled(Path(own), supplies) if supplies.files else self.folder
            variables = {
                re.sub(r"\W", "_", name): value if isinstance(value, str) else to_json(value)
                for name, value in supplies.params.items()
            }
            variables = {**self.environment, **variables}
            variables["PATH"] = variables.get("PATH", os.defpath) + os.pathsep + folder
            # The lines are UTF-8, whatever Python would take from Windows or from the locale.
            variables["PYTHONIOENCODING"] = "utf-8:surrogateescape"
            yield replace(self, folder=folder, environment=variables)

    def _filled(self, folder: Path, supplies: Supplies) -> str:
        """Links to all else in the user's folder keep a command's other paths as they were."""
        for name in supplies.files:
            source, target = supplies.path(name), folder / name
            if source.stat().st_size > MIB:
                with suppress(OSError):  # Windows lets few users make links.
                    target.symlink_to(source)
            if not target.exists():  # As a copy, a script imports the files that came with it.
                Path(shutil.copyfile(source, target)).chmod(0o700)
        with suppress(OSError):
            for name in set(os.listdir(self.folder)) - supplies.files.keys():
                (folder / name).symlink_to(Path(self.folder, name))
        return str(folder)


@dataclass(frozen=True)
class Command:
    role: str
    line: str
    shell: Shell
    counters: Counter[str]

    def run(
        self, text: Iterable[str], given: str = "its input", **variables: str
    ) -> Iterator[list[str]]:
        """Yield the lines that it writes, some at a time."""
        with tempfile.TemporaryFile() as input, tempfile.TemporaryFile() as errors:
            input.writelines(each.encode(errors="surrogateescape") for each in text)
            input.seek(0)
            process = subprocess.Popen(
                self.line,
                shell=True,
                cwd=self.shell.folder,
                env={**self.shell.environment, **variables},
                stdin=input,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
            with process, _watched(process, input, errors):
                for block in _whole_lines(process.stdout):
                    lines = block.decode(errors="surrogateescape").replace("\r\n", "\n")
                    yield lines.removesuffix("\n").split("\n")
            said = self._stderr_lines(errors)
        if status := process.returncode:
            how = f"status {status}" if status > 0 else f"signal {-status}"
            what = f"The {self.role} `{self.line}` failed on {given}, with {how}."
            if status == 1 and not said and "grep" in self.line:
                what += " grep does so when nothing matches: add || true"
            raise JobError(what, (), "".join(said[-_LINES_SHOWN:]))
        sys.stderr.writelines(said)

    def _stderr_lines(self, errors: IO[bytes]) -> list[str]:
        """Its standard error, but for the lines that report a counter or a status."""
        errors.seek(0)
        said = []
        for line in (each.decode(errors="replace") for each in errors):
            if match := _COUNTER.fullmatch(line.strip()):
                self.counters[f"{match[1]}.{match[2]}"] += int(match[3])
            elif not line.startswith("reporter:status:"):
                said.append(line)
        return said


def _whole_lines(output: Any) -> Iterator[bytearray]:
    """A command's output, in blocks that end with a line. Any of it is a sign of life."""
    waiting = bytearray()
    for some in beating(iter(partial(output.read1, _BLOCK), b"")):
        waiting += some
        if len(waiting) >= _BLOCK and b"\n" in some:
            end = waiting.rfind(b"\n") + 1
            yield waiting[:end]
            del waiting[:end]
    if waiting:
        yield waiting


@contextmanager
def _watched(process: subprocess.Popen[bytes], *files: IO[bytes]) -> Iterator[None]:
    """End a command with its task. As in Hadoop, it lives while it reads or reports."""
    progress, is_over = heartbeat.get(), threading.Event()

    def watch(progress: Progress) -> None:
        before = None
        while not is_over.wait(_LOOK_EVERY):
            places = [os.lseek(file.fileno(), 0, os.SEEK_CUR) for file in files]
            if progress.cancelled.is_set() or (places != before and progress.should_stop()):
                kill_family(process.pid)
                break
            before = places

    watcher = threading.Thread(target=watch, args=[progress], daemon=True)
    if progress:
        watcher.start()
    try:
        yield
        process.wait()
    except BaseException:
        kill_family(process.pid)
        raise
    finally:
        is_over.set()
        if progress:
            watcher.join()
