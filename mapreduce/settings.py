"""What an operator can set. Each field is read from the variable LEXMILL_<FIELD>."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from mapreduce.errors import OptionError

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
_UNITS = {"": 1, "k": KIB, "m": MIB, "g": GIB, "t": TIB}
_MAY_BE_ZERO = ("port", "proxies", "max_archive_depth", "unpack_ratio_from")
T = TypeVar("T")


def parse_size(text: str) -> int:
    """Read a size in bytes, such as 4096, 500MB or 1.5 GiB. Every unit is a power of 1024."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise ValueError("it must be a size such as 500MB or 2GiB")
    return int(float(match[1]) * _UNITS[match[2] or ""])


def format_size(size: float) -> str:
    """Write a size in the largest unit that it fills."""
    for name, unit in (("TiB", TIB), ("GiB", GIB), ("MiB", MIB), ("KiB", KIB)):
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{size:.0f} bytes"


def parse_switch(text: str) -> bool:
    """Read yes or no in the spellings that shells, forms and query strings use."""
    answer = text.strip().lower()
    if answer not in ("1", "true", "yes", "y", "on", "0", "false", "no", "n", "off"):
        raise ValueError("it must be true or false")
    return answer in ("1", "true", "yes", "y", "on")


def parse_list(text: str) -> tuple[str, ...]:
    """Read entries that commas separate."""
    return tuple(entry.strip() for entry in text.split(",") if entry.strip())


@cache
def _variable(name: str) -> str:
    return f"LEXMILL_{name.upper()}"


def _setting(default: T, parse: Callable[[str], T]) -> T:
    return field(default=default, metadata={"parse": parse})


@dataclass(frozen=True)
class Settings:
    """Limits and places. docs/deployment.md describes each."""

    data_dir: Path | None = _setting(None, Path)
    jobs: Path | None = _setting(None, Path)
    job_seconds: float = _setting(300.0, float)
    retention_days: float | None = _setting(None, float)
    disk_quota: int | None = _setting(None, parse_size)

    host: str = _setting("127.0.0.1", str)
    port: int = _setting(8000, int)
    allowed_hosts: tuple[str, ...] = _setting((), parse_list)
    access_token: str | None = _setting(None, str)
    open_to_all: bool = _setting(False, parse_switch)
    proxies: int = _setting(0, int)

    max_queue: int = _setting(1_000, int)
    max_queue_per_client: int = _setting(500, int)
    max_requests_per_minute: int = _setting(30_000, int)

    max_upload: int = _setting(2 * GIB, parse_size)
    max_files: int = _setting(10_000, int)
    max_paste: int = _setting(10 * MIB, parse_size)

    max_unpacked: int = _setting(8 * GIB, parse_size)
    max_unpack_ratio: int = _setting(200, int)
    unpack_ratio_from: int = _setting(1 * GIB, parse_size)
    max_archive_depth: int = _setting(3, int)
    max_documents: int = _setting(200_000, int)
    max_html_depth: int = _setting(5_000, int)
    parser_seconds: float = _setting(120.0, float)
    parser_memory: int = _setting(4 * GIB, parse_size)

    allow_urls: bool = _setting(True, parse_switch)
    allow_private_urls: bool = _setting(False, parse_switch)
    crawl_lanes: int = _setting(4, int)
    crawl_seconds: float = _setting(3600.0, float)
    request_seconds: float = _setting(30.0, float)
    max_page_size: int = _setting(64 * MIB, parse_size)

    workers: tuple[str, ...] = _setting((), parse_list)
    worker_token: str | None = _setting(None, str)
    max_worker_request: int = _setting(1 * GIB, parse_size)
    task_seconds: float = _setting(120.0, float)
    dask: str | None = _setting(None, str)

    def __post_init__(self) -> None:
        # A retention time of 0 or less would delete every job, which nobody means by it.
        for name, value in vars(self).items():
            if type(value) in (int, float) and not value > 0 and name not in _MAY_BE_ZERO:
                variable = _variable(name)
                raise OptionError(variable, f"{variable} is {value}: it must be more than 0.")

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        """Read the LEXMILL_* variables. An override that is not None wins."""
        values = {}
        for setting in fields(cls):
            variable = _variable(setting.name)
            if text := os.environ.get(variable):
                try:
                    values[setting.name] = setting.metadata["parse"](text)
                except ValueError as error:
                    raise OptionError(variable, f"{variable} is {text!r}: {error}.") from None
        return cls(**values | {k: v for k, v in overrides.items() if v is not None})

    def to_environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        values = {name: "" if value is None else value for name, value in vars(self).items()}
        return {
            _variable(name): ",".join(value) if isinstance(value, tuple) else str(value)
            for name, value in values.items()
        }
