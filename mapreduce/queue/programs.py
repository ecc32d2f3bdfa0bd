"""The map and reduce programs that a server offers, and the pairs that they leave.

A visitor only ever names one. The web process runs none of their code: it reads their files as
text, or asks a child process.
"""

import ast
import json
import mmap
import subprocess
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.resources import files
from importlib.util import decode_source
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from mapreduce import children
from mapreduce.errors import OptionError
from mapreduce.options import Options, WordOptions, conflicts
from mapreduce.settings import Settings
from mapreduce.trace import Trace

_LOAD_SECONDS = 20
SHOWN_BYTES = 2000
"""Of one pair. A value may list every document."""


def offered(settings: Settings) -> dict[str, Path]:
    """Each program's file, by name. The operator's take the place of shipped ones of their name."""
    folders = (Path(str(files("mapreduce.jobs"))), *filter(None, [settings.jobs]))
    paths = (path for folder in folders for path in sorted(folder.expanduser().glob("*.py")))
    return {path.stem: path for path in paths if not path.name.startswith(("_", "."))}


def find(name: str, settings: Settings) -> Path:
    if name not in (programs := offered(settings)):
        raise OptionError("job", f"Job is {name!r:.100}: it must be one of {', '.join(programs)}.")
    return programs[name]


def check(path: Path, options: Options) -> None:
    """Raise OptionError for an option that this program would ignore."""
    conflicts.check_job(options)
    if options.reading.field or options.words != WordOptions():
        conflicts.check_job(options, *_mapper_takes(path, path.stat().st_mtime_ns))


@lru_cache(maxsize=64)
def _mapper_takes(path: Path, modified: int) -> list[bool]:
    """Whether it takes rows, and word options. A broken program is reported when it runs."""
    command = "mapreduce.userjobs.program", str(path)
    with children.start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        with suppress(subprocess.TimeoutExpired, ValueError):
            return list(json.loads(child.communicate(timeout=_LOAD_SECONDS)[0]))
        child.kill()
    return []


def summary_of(path: Path) -> str:
    """The first line of a program's docstring. A broken program is reported when it runs."""
    with suppress(OSError, SyntaxError, ValueError):
        return (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
    return ""


def code_for_visitors(path: Path) -> str:
    """Of an operator's program only the functions and classes, as a constant may be a secret."""
    text = decode_source(path.read_bytes())
    if path.parent == Path(str(files("mapreduce.jobs"))):
        return text
    parts = (x for x in ast.parse(text).body if isinstance(x, ast.FunctionDef | ast.ClassDef))
    return "\n\n\n".join(ast.get_source_segment(text, part) or "" for part in parts)


class PairText(NamedTuple):
    key: str
    value: str
    """As JSON."""
    whole: bool


class StoredPairs:
    """A program's output: a line of key, tab and JSON for each pair, and where each line starts."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "pairs.tsv"
        self._starts_file = folder / "starts"
        self.trace_file = folder / "trace.json"
        self.code_file = folder / "code.txt"

    def index(self) -> None:
        with open(self.file, "rb") as lines, open(self._starts_file, "wb") as starts:
            for start in accumulate(map(len, lines), initial=0):
                starts.write(start.to_bytes(8))

    @cached_property
    def trace(self) -> Trace:
        return Trace.from_dict(json.loads(self.trace_file.read_bytes()))

    @property
    def code(self) -> str:
        """The program as it was when it ran. Lexmill 0.2 did not keep it."""
        return self.code_file.read_text(encoding="utf-8") if self.code_file.exists() else ""

    def __len__(self) -> int:
        return self._starts_file.stat().st_size // 8 - 1

    def page(self, offset: int, limit: int) -> list[PairText]:
        rows = []
        with open(self.file, "rb") as lines:
            for row in range(offset, min(offset + limit, len(self))):
                lines.seek(self._start(row))
                line = lines.readline(SHOWN_BYTES)
                key, _, value = line.decode(errors="ignore").removesuffix("\n").partition("\t")
                rows.append(PairText(key, value, line.endswith(b"\n")))
        return rows

    def row_of(self, *spellings: str) -> int | None:
        """The first pair whose key, or a tuple's first part, is one of these or starts with it."""
        if not len(self):
            return None
        forms = ("{}\t", '["{}"', "[{},", "{}", '["{}')
        starts = [form.format(x).encode(errors="replace") for form in forms for x in spellings]
        with (
            open(self.file, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            for start in dict.fromkeys(starts):
                if text[: len(start)] == start:
                    return 0
                if (found := text.find(b"\n" + start)) >= 0:
                    return bisect_left(range(len(self)), found + 1, key=self._start)
        return None

    def _start(self, row: int) -> int:
        with open(self._starts_file, "rb") as starts:
            starts.seek(8 * row)
            return int.from_bytes(starts.read(8))
