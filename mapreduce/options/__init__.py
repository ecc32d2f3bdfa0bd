"""A job's options and their ranges, declared once for the form, the API, the command and Python."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from mapreduce.errors import OptionError
from mapreduce.options.counting import CountOptions, Filters
from mapreduce.options.crawl import CrawlOptions
from mapreduce.options.reading import ReadOptions
from mapreduce.options.running import MAX_THREADS, EngineOptions, JobOptions, usable_cores
from mapreduce.options.spec import Spec, specs
from mapreduce.options.supplies import SupplyOptions
from mapreduce.options.words import MAX_WORD_BYTES, WordOptions

__all__ = [
    "GROUPS",
    "MAX_THREADS",
    "MAX_WORD_BYTES",
    "CountOptions",
    "CrawlOptions",
    "EngineOptions",
    "Filters",
    "JobOptions",
    "Options",
    "ReadOptions",
    "Spec",
    "SupplyOptions",
    "WordOptions",
    "specs",
    "usable_cores",
]


@dataclass(frozen=True)
class Options:
    """Every option of a job, in groups. Each stage reads the groups that concern it."""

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
            chosen.setdefault(group, {})[name] = specs(GROUPS[group])[name].parse(name, value)
        return cls(**{group: GROUPS[group](**given) for group, given in chosen.items()})

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults, fit for JSON and for `parse`."""
        return {
            option: value
            for name, group in vars(self).items()
            if vars(group) != _DEFAULTS[name]
            for option, default in _DEFAULTS[name].items()
            if (value := vars(group)[option]) != default
        }

    def replace(self, **values: Any) -> Self:
        """These options with some changed."""
        return self.parse(**self.chosen() | values)


GROUPS: dict[str, Any] = {group.name: group.default_factory for group in fields(Options)}
_DEFAULTS = {name: {x.name: x.default for x in fields(group)} for name, group in GROUPS.items()}
_GROUP_OF = {option: name for name, group in GROUPS.items() for option in specs(group)}
