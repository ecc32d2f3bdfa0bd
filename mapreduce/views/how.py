"""How a job ran, as the templates in templates/how show it: on the web, in a file or a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from mapreduce.documents import Document
from mapreduce.drafts import AnyPath, write_whole
from mapreduce.options.wording import for_page
from mapreduce.printable import and_more, number, plural, printable, seconds, shorten
from mapreduce.settings import format_size
from mapreduce.trace import Trace, Trail
from mapreduce.userjobs.supplies import ENGINE_COUNTERS
from mapreduce.views.diagram import Diagram, diagram_of
from mapreduce.views.timeline import task_name, task_rows, ticks

_WEB = Path(__file__).parents[1] / "web"
PAGES_ROOT = _WEB if (_WEB / "templates").is_dir() else _WEB.parents[1]
"""Where templates/ and static/ are: in the package when installed, on top in a checkout."""
FILTERS = {each.__name__: each for each in (number, plural, printable, seconds, shorten)} | {
    "message": lambda text: printable(for_page(text)),
    "size": format_size,
}


def last_part(name: str) -> str:
    """Of a path or an address."""
    return PureWindowsPath(name).name or name


GLOBALS: dict[str, Any] = {each.__name__: each for each in (last_part, task_name, task_rows, ticks)}
GLOBALS["ENGINE_COUNTERS"] = ENGINE_COUNTERS


class Code(NamedTuple):
    """A user's job, to be shown."""

    name: str
    text: str


@dataclass(frozen=True)
class Step:
    """One run of the engine, and the word or key that is followed through it."""

    trace: Trace
    key: str | None = None
    program: Code | None = None
    """None for the built-in count."""

    @cached_property
    def diagram(self) -> Diagram:
        return diagram_of(self.trace)

    @cached_property
    def trails(self) -> list[Trail]:
        """The key's values in each map task."""
        if self.key is None:
            return [Trail()] * len(self.trace.maps)
        if self.program:
            return [task.trails.get(self.key, Trail()) for task in self.trace.maps]
        counts = (task.sample.get(self.key, 0) for task in self.trace.maps)
        return [Trail(made=count, sent=min(count, 1)) for count in counts]

    @property
    def reducer(self) -> int | None:
        if self.program:
            return sum(self.trails, Trail()).reducer
        return next((i for i, x in enumerate(self.trace.reduces) if self.key in x.sample), None)

    @property
    def output(self) -> Trail:
        """What a user's reducers yielded under the key."""
        found = (x.trails[self.key] for x in self.trace.reduces if self.key in x.trails)
        return sum(found, Trail())

    @property
    def combines(self) -> bool:
        return "combine_input_records" in self.trace.counters


@dataclass(frozen=True, repr=False)
class Explanation:
    """A job's diagram, timeline and counters. A notebook shows it, and `save` writes it as HTML."""

    title: str
    documents: int
    steps: Sequence[Step]
    problem: str = ""
    """Why the key that was asked for is not followed."""
    forms: Mapping[str, int] = field(default_factory=dict)
    """Those of the followed word's lemma."""
    timings: Mapping[str, Any] = field(default_factory=dict)
    """Timings of the same job, by their headings."""

    def save(self, path: AnyPath) -> None:
        """Write one file that needs no server or network."""
        write_whole(path, [self._html(whole=True).encode()])

    def _repr_html_(self) -> str:
        return self._html(whole=False)

    def __repr__(self) -> str:
        return f"<How {self.title} ran: show it in a notebook, or save it as HTML>"

    def _html(self, whole: bool) -> str:
        return str(_template().render(how=self, whole=whole).lstrip())


@cache
def _template() -> Any:
    import jinja2  # Slow to load, and only a page needs it.

    loader = jinja2.FileSystemLoader(PAGES_ROOT / "templates")
    jinja = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    jinja.filters.update(FILTERS)
    jinja.globals.update(GLOBALS, static=_static)
    return jinja.get_template("how/page.html")


def _static(name: str) -> str:
    return (PAGES_ROOT / "static" / name).read_text(encoding="utf-8")


def title_and_number(documents: Sequence[Document]) -> tuple[str, int]:
    """Of the documents that were counted, since no other reached a task."""
    names = [document.name for document in documents if document.status == "counted"]
    title = last_part(names[0]) + and_more(len(names) - 1) if names else "no documents"
    return title, len(names)


def with_samples(trace: Trace, again: Trace) -> Trace:
    """A run's own tries and times, with the samples of a second run that followed another key."""
    if len(again.maps) != len(trace.maps):  # A cluster may cut the text in another way.
        return again
    return replace(trace, maps=again.maps, reduces=again.reduces, followed=again.followed)


def explain_job(
    traces: Sequence[Trace], codes: Sequence[Code], documents: Sequence[Document], key: str | None
) -> Explanation:
    """Follow this key, which the traces must have. With None, each step follows its busiest."""
    steps = []
    for trace, code in zip(traces, codes, strict=True):
        step = Step(trace, trace.busiest if key is None else key, code)
        is_there = step.output.made or any(trail.made or trail.sent for trail in step.trails)
        steps.append(step if is_there else replace(step, key=None))
    problem = ""
    if key is not None and all(step.key is None for step in steps):
        problem = (
            f"This job has no key “{shorten(key, 60)}”, so there is nothing to follow."
            " Give the key as the tsv format writes it."
        )
    title, number = title_and_number(documents)
    return Explanation(f"{codes[0].name} on {title}", number, steps, problem)
