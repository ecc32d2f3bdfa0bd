"""What every benchmark uses: texts, clocks, and the row that it reports."""

import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

LEXMILL = (sys.executable, "-P", "-m", "mapreduce")
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Row:
    """One measure of ours beside a peer's, or beside a floor that nothing could beat.

    `at_least` is a target for peer / ours, `at_most` one for ours / peer. With no peer, `at_most`
    is a target for our figure itself.
    """

    measure: str
    interface: Literal["page", "JSON API", "command", "Python"]
    input: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    unit: Literal["s", "MB", "tries"] = "s"


@dataclass(frozen=True)
class Bench:
    corpora: Path
    """What ../shared/corpora.sh builds. Inputs that are slow to make may be kept here too."""
    shared: Path
    scratch: Path
    """An empty folder that is removed afterwards."""

    def text(self, name: str) -> Path:
        """One of the texts, by the name that `texts.py` or corpora.sh gives it, made if need be."""
        from benchmarks import texts

        return texts.made(self.corpora, name)

    def label(self, name: str) -> str:
        return f"{name}, {self.text(name).stat().st_size / 1e6:,.0f} MB"

    def peer(self, name: str) -> ModuleType:
        """A module of ../shared/peers."""
        spec = importlib.util.spec_from_file_location(name, self.shared / "peers" / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "s" and value < 1:
        return f"{1000 * value:.3g} ms"
    return f"{value:.3g} s" if unit == "s" else f"{value:,.0f} {unit}"


def race(*sides: Callable[[], object], rounds: int = 3, warm_up: bool = True) -> list[float]:
    """Each side's best time in seconds. The sides take turns, so that noise hits them alike."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds + warm_up):
        for side, its_times in zip(sides, times, strict=True):
            start = time.perf_counter()
            side()
            its_times.append(time.perf_counter() - start)
    return [min(its_times[warm_up:]) for its_times in times]


def command(*arguments: str | Path) -> Callable[[], object]:
    """A side for `race` that runs a program and throws its output away."""
    return lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(*arguments: str | Path) -> float:
    """The most resident memory that a program takes, in millions of bytes."""
    # A child starts with its parent's peak, so a small process has to stand in between.
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", probe, *map(os.fspath, arguments)]))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
