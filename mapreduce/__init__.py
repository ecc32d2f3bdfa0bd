"""Lexmill: count words the way Hadoop does.

>>> import mapreduce
>>> mapreduce.count_text("a b a")["a"]
2
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mapreduce import progress
from mapreduce.errors import CancelledError, InputError, LexmillError, LimitError, OptionError
from mapreduce.version import __version__

if TYPE_CHECKING:
    from mapreduce.api import concordance, count, count_text, crawl, keywords, load
    from mapreduce.api.run import run, timing

__all__ = [
    "CancelledError",
    "InputError",
    "LexmillError",
    "LimitError",
    "OptionError",
    "__version__",
    "concordance",
    "count",
    "count_text",
    "crawl",
    "keywords",
    "load",
    "progress",
    "run",
    "timing",
]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `lexmill --help` and web workers need no Numba."""
    if name in __all__:
        module = "mapreduce.api.run" if name in ("run", "timing") else "mapreduce.api"
        return getattr(import_module(module), name)
    raise AttributeError(f"module 'mapreduce' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
