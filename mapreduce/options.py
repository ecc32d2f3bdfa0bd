"""A job's options and their ranges, declared once for the form, the API, the command and Python."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, Literal, Self, TypeVar

from mapreduce.errors import OptionError
from mapreduce.settings import MIB, format_size, parse_list, parse_size, parse_switch

MAX_THREADS = 256
MAX_WORD_BYTES = 64 * 1024
T = TypeVar("T")
Kind = Literal["text", "texts", "list", "switch", "integer", "number", "size"]


@dataclass(frozen=True)
class Spec:
    """How one option is shown and which values it takes.

    A `local` option names code, hosts or memory, so a web visitor may not set it.
    """

    kind: Kind
    label: str
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 2**53
    local: bool = False

    def convert(self, value: Any) -> Any:
        """Turn what was typed or passed into the option's type, or raise ValueError."""
        match self.kind:
            case "switch":
                return parse_switch(str(value))
            case "list" if isinstance(value, str):
                return parse_list(value)
            case "texts" | "list":
                many = isinstance(value, Iterable) and not isinstance(value, str)
                return tuple(map(str, value if many else [value]))
            case "text":
                if self.choices and value not in self.choices:
                    raise ValueError(f"it must be one of {', '.join(self.choices)}")
                return str(value)
            case "size":
                if (size := parse_size(str(value))) < self.low:
                    raise ValueError(f"it must be at least {format_size(self.low)}")
                return size
        return self._number(str(value))

    def _number(self, text: str) -> float:
        try:
            number = int(text) if self.kind == "integer" else float(text)
            if self.low <= number <= self.high:
                return number
        except ValueError:
            pass
        noun = "a whole number" if self.kind == "integer" else "a number"
        if self.high == Spec.high:
            raise ValueError(f"it must be {noun}, {self.low} or more")
        raise ValueError(f"it must be {noun} from {self.low} to {self.high}")


def _option(default: T, kind: Kind, label: str, help: str, **details: Any) -> T:
    return field(default=default, metadata={"spec": Spec(kind, label, help, **details)})


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


# fmt: off
@dataclass(frozen=True)
class WordOptions:
    """What a word is."""

    rule: str = _option(
        "words", "text", "Word rule",
        "words: Unicode's word boundaries. alnum: runs of letters and digits. "
        "whitespace: cut only at spaces, as Hadoop does.",
        choices=("words", "alnum", "whitespace"))
    pattern: str | None = _option(
        None, "text", "Pattern", "Each match of this regular expression within a line is a word.",
        metavar="REGEX", local=True)
    keep_case: bool = _option(False, "switch", "Keep case", "Count The and the as two words.")
    split_hyphens: bool = _option(
        False, "switch", "Split at hyphens", "Count well-known as well and known.")
    language: str | None = _option(
        None, "text", "Language",
        "tr and az: I lowers to ı. fr, it and ca: l'homme is l' and homme.", metavar="CODE")

    def __post_init__(self) -> None:
        code = self.language_code
        if self.language and not (code.isalpha() and 2 <= len(code) <= 3):
            raise OptionError(
                "language", f"Language is {self.language!r}: it must be a code such as tr or fr.")
        if self.pattern is not None:
            import regex

            try:
                regex.compile(self.pattern)
            except (regex.error, RecursionError) as error:
                raise OptionError(
                    "pattern", f"The pattern {self.pattern!r} is not a regular expression: {error}."
                ) from None

    @cached_property
    def language_code(self) -> str:
        """The language without its region: fr for fr-CA."""
        return (self.language or "").lower().replace("_", "-").partition("-")[0]


@dataclass(frozen=True)
class ReadOptions:
    """How files become text."""

    encoding: str | None = _option(
        None, "text", "Encoding", "Read text in this encoding instead of detecting it.",
        metavar="NAME")
    as_: str | None = _option(
        None, "text", "Read as", "Take markup as plain text, so that tags are counted too.",
        choices=("text",))
    main_content: bool = _option(
        False, "switch", "Main content only", "Leave out the menus and footers of web pages.")

    def __post_init__(self) -> None:
        try:
            if self.encoding is not None:
                b"a".decode(self.encoding, "replace")
        except (LookupError, ValueError):
            raise OptionError(
                "encoding",
                f"Encoding is {self.encoding!r}: it must be a name such as utf-8 or cp1252.",
            ) from None


@dataclass(frozen=True)
class Filters:
    """Which rows are shown, and in what order. They apply after the count."""

    ignore: tuple[str, ...] = _option(
        (), "texts", "Words to ignore", "Leave out the words in this list.", metavar="FILE")
    stopwords: str | None = _option(
        None, "text", "Stop words",
        "Leave out a language's function words (en, de, ...), or html's tag names.", metavar="CODE")
    min_count: int = _option(
        1, "integer", "Minimum count", "Leave out words that occur less often.", metavar="K")
    top: int | None = _option(
        None, "integer", "Top", "Keep only the K commonest words.", metavar="K", low=1)
    sort: str = _option(
        "count", "text", "Order", "Commonest first, or as in a dictionary.",
        choices=("count", "word"))


@dataclass(frozen=True)
class CountOptions:
    """What is counted besides single words."""

    ngram: int = _option(
        1, "integer", "Phrase length", "Count phrases of K words.", metavar="K", low=1, high=5)
    by_document: bool = _option(
        False, "switch", "By document", "Also count each word in each document.")


@dataclass(frozen=True)
class EngineOptions:
    """Where and how widely the work runs. None of these changes a count."""

    n: int | None = _option(
        None, "integer", "N",
        "Splits, and threads to work them. Default: the usable cores, or 4 for a crawl.",
        metavar="N", low=1, high=MAX_THREADS)
    reducers: int | None = _option(
        None, "integer", "Reducers", "Reduce tasks, each with its own share of the words.",
        metavar="R", low=1, high=MAX_THREADS)
    memory: int | None = _option(
        None, "size", "Memory", "Spill map output to disk to stay under this size.",
        metavar="SIZE", low=MIB, local=True)
    workers: tuple[str, ...] = _option(
        (), "list", "Workers", "Run the tasks on these `lexmill worker` services, or: local.",
        metavar="URL[,URL...]", local=True)
    dask: str | None = _option(
        None, "text", "Dask", "Run the tasks on this Dask scheduler, or: local.",
        metavar="ADDRESS", local=True)
    fail_one_map: bool = _option(
        False, "switch", "Fail one map task", "Fail one map task on purpose, to watch its retry.")

    def __post_init__(self) -> None:
        if self.workers and self.dask:
            raise OptionError("dask", "Choose workers or Dask, not both.")

    @property
    def threads(self) -> int:
        """N for a count."""
        return self.n or usable_cores()


@dataclass(frozen=True)
class CrawlOptions:
    """How a site is crawled."""

    keyword: tuple[str, ...] = _option(
        (), "texts", "Keywords", "Report the pages that have this word or phrase.", metavar="WORD")
    order: str = _option(
        "bfs", "text", "Crawl order", "Breadth-first or depth-first.", choices=("bfs", "dfs"))
    scope: str = _option(
        "folder", "text", "Scope", "Stay in the seed's folder, or on its host.",
        choices=("folder", "host"))
    max_pages: int = _option(
        1000, "integer", "Page limit", "Stop after reading K pages.", metavar="K", low=1)
    max_words: int | None = _option(
        None, "integer", "Word limit", "Stop once K words have been read.", metavar="K", low=1)
    max_depth: int | None = _option(
        None, "integer", "Depth limit", "Go at most K links from the seed.", metavar="K")
    timeout_ms: int | None = _option(
        None, "integer", "Time limit (ms)", "Stop after this many milliseconds.",
        metavar="MS", low=1)
    delay: float = _option(
        0.0, "number", "Delay (s)", "Wait this long between requests.",
        metavar="SECONDS", high=3600)
    start: str | None = _option(
        None, "text", "Start page", "The first page of a saved site. Default: index.html.",
        metavar="PAGE")
    root_url: str | None = _option(
        None, "text", "Root URL", "Where a saved site came from, so that absolute links resolve.",
        metavar="URL")

    def __post_init__(self) -> None:
        if not all(keyword.strip() for keyword in self.keyword):
            raise OptionError("keyword", "A keyword is empty: give a word or a phrase to look for.")
# fmt: on


@cache
def specs(group: type) -> dict[str, Spec]:
    """The options of one group, by name."""
    return {option.name: option.metadata["spec"] for option in fields(group)}


@dataclass(frozen=True)
class Options:
    """Every option of a job, in groups that each stage takes its own from."""

    words: WordOptions = field(default_factory=WordOptions)
    reading: ReadOptions = field(default_factory=ReadOptions)
    filters: Filters = field(default_factory=Filters)
    counting: CountOptions = field(default_factory=CountOptions)
    engine: EngineOptions = field(default_factory=EngineOptions)
    crawl: CrawlOptions = field(default_factory=CrawlOptions)

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Check and convert options given by name, typed or as text. None means the default."""
        chosen: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            if name not in _GROUP_OF:
                raise OptionError(name, f"There is no option called {name!r}.")
            if value is None:
                continue
            group = _GROUP_OF[name]
            spec = specs(GROUPS[group])[name]
            try:
                chosen.setdefault(group, {})[name] = spec.convert(value)
            except ValueError as error:
                raise OptionError(name, f"{spec.label} is {value!r}: {error}.") from None
        return cls(**{group: GROUPS[group](**given) for group, given in chosen.items()})

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults, fit for JSON and for `parse`."""
        return {
            option.name: value
            for name, group in GROUPS.items()
            for option in fields(group)
            if (value := getattr(getattr(self, name), option.name)) != option.default
        }

    def replace(self, **values: Any) -> Self:
        """These options with some changed."""
        return self.parse(**self.chosen() | values)


GROUPS: dict[str, Any] = {group.name: group.default_factory for group in fields(Options)}
_GROUP_OF = {option: name for name, group in GROUPS.items() for option in specs(group)}
