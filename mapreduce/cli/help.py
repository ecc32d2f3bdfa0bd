"""A command whose --help puts its options under headings."""

from typing import Any

import click

from mapreduce import options

_COMMON = "Common options"
_HEADINGS: dict[str, list[type]] = {
    "What a word is": [options.WordOptions],
    "What is counted": [options.CountOptions],
    "Filters": [options.Filters],
    "Reading files and tables": [options.ReadOptions],
    "Running": [options.EngineOptions, options.JobOptions, options.SupplyOptions],
    "Crawling": [options.CrawlOptions],
}


class Command(click.Command):
    """Its own options come first, with those of the shared ones that it calls `common`."""

    def __init__(self, *arguments: Any, common: tuple[str, ...] = (), **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._common = common

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {x: [] for x in (_COMMON, *_HEADINGS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[self._heading_of(parameter.name)].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _heading_of(self, name: str | None) -> str:
        for heading, groups in _HEADINGS.items():
            if name not in self._common and any(name in options.specs(x) for x in groups):
                return heading
        return _COMMON
