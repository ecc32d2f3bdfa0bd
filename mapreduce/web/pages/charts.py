"""Charts as Plotly's JSON, which static/charts.js draws in the page's colours."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from os.path import commonprefix
from typing import Any, NamedTuple

from mapreduce.printable import printable
from mapreduce.web.pages.wording import seconds, shorten

Json = dict[str, Any]
_MARGINS = 70
_HATCHED = {"shape": "/", "fillmode": "overlay", "fgcolor": "--ink", "fgopacity": 0.4}
_NAMED = 200
"""In a timeline with more bars than this, hardly one is wide enough for its name."""


@dataclass(frozen=True)
class Chart:
    """One figure. A colour may name a variable of static/theme.css, such as "--map"."""

    title: str
    data: list[Json]
    layout: Json = field(default_factory=dict)
    height: int = 320
    links: Sequence[str] = ()
    """Where a click on each point leads, trace after trace."""

    def spec(self) -> Json:
        name = "-".join(re.findall(r"\w+", self.title.lower()))
        return {"data": self.data, "layout": self.layout, "links": list(self.links), "name": name}


def label(text: str, length: int = 60) -> str:
    """Users' text for a chart, which would read <b> as markup and reorder right-to-left text."""
    return f"\u2068{html.escape(printable(shorten(text, length)), quote=False)}\u2069"


def told_apart(names: Iterable[str], length: int = 20) -> dict[str, str]:
    """A short label for each name. Names that start alike also keep the part where they differ."""
    labels = {}
    in_order = sorted(set(names))
    openings = Counter(name[:7] for name in in_order)
    for start, group in groupby(in_order, lambda name: name[: length - 1]):
        first, *others = alike = list(group)
        if not others:
            labels[first] = shorten(first, length)
            continue
        # The word before the difference says what it is: Volume 2, and not only 2.
        shared = commonprefix(alike)  # noqa: RUF071 - By character is what is wanted.
        at = len(shared) - len(re.findall(r"\w*\W?\w*$", shared[-8:])[0])
        ends = told_apart((name[at:] for name in alike), 14)
        head = start[:7] if openings[start[:7]] == len(alike) else start
        lead = f"{head}…" if at > len(head) + 1 else shared[:at]
        labels |= {name: lead + ends[name[at:]] for name in alike}
    return labels


def row_axis(names: Sequence[str]) -> Json:
    """An axis with a row for each name, top down, at positions 0, 1, ...

    Plotly's own categories would read 007 as a number, and merge names that are cut alike.
    """
    return {
        "tickvals": list(range(len(names))),
        "ticktext": ["<br>".join(map(label, _wrapped(name))) for name in names],
        "ticklabelstandoff": 6,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def _wrapped(name: str) -> list[str]:
    """A phrase is shown whole, on as many lines as it needs. A very long word is cut."""
    words = " ".join(shorten(word, 24) for word in shorten(name, 200).split(" "))
    return textwrap.wrap(words, 24, max_lines=5, placeholder="…", break_on_hyphens=False)


def bar_chart(
    title: str, rows: Sequence[tuple[str, float]], axis: str, links: Sequence[str] = ()
) -> Chart:
    """A horizontal bar for each (name, value)."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [value for _, value in rows],
        "y": list(range(len(rows))),
        "hovertext": [label(name) for name, _ in rows],
        "hovertemplate": "%{hovertext}: %{x:,}<extra></extra>",
    }
    layout = {
        "xaxis": {"title": {"text": axis}},
        "yaxis": row_axis([name for name, _ in rows]),
        "hovermode": "y",
        "bargap": 0.3,
        "barcornerradius": 3,
    }
    lines = max((len(_wrapped(name)) for name, _ in rows), default=1)
    return Chart(title, [bars], layout, _MARGINS + (9 + 17 * lines) * len(rows), links)


def time_unit(longest: float) -> tuple[int, str]:
    """What to multiply seconds by on an axis that reaches `longest`, and the axis's title."""
    return (1000, "Milliseconds") if longest < 2 else (1, "Seconds")


class Span(NamedTuple):
    """A period of one worker's time, in seconds. `kind` sets its colour and its legend entry."""

    lane: str
    start: float
    end: float
    kind: str
    name: str


def timeline(
    title: str, spans: Iterable[Span], colours: dict[str, str], until: float | None = None
) -> Chart:
    """Who did what when: a row for each lane. Timelines with one `until` share a scale."""
    spans = list(spans)
    lanes, rows = _rows(spans)
    until = until or max((span.end for span in spans), default=1)
    scale, unit = time_unit(until)
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": kind,
            "base": [span.start * scale for span in group],
            "x": [(span.end - span.start) * scale for span in group],
            "y": [rows[span] for span in group],
            "hovertext": [f"{label(s.name, 90)}<br>{seconds(s.end - s.start)}" for s in group],
            "hoverinfo": "text",
            "text": [label(span.name, 14) for span in group] if len(spans) <= _NAMED else None,
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "--card"},
            "width": 0.7,
            "marker": {
                "color": colour,
                # The outline keeps the briefest task visible, and tells neighbours apart.
                "line": {"color": "--ink", "width": 0.6},
                "pattern": _HATCHED if colour == "--failed" else {},
            },
        }
        for kind, colour in colours.items()
        if (group := [span for span in spans if span.kind == kind])
    ]
    layout = {
        "barmode": "overlay",
        "showlegend": True,
        "uniformtext": {"minsize": 11, "mode": "hide"},
        "margin": {"l": 92},
        "xaxis": {"title": {"text": unit}, "range": [0, until * scale * 1.01]},
        "yaxis": row_axis(lanes),
    }
    return Chart(title, data, layout, _MARGINS + 55 + (32 if len(lanes) <= 16 else 16) * len(lanes))


def _rows(spans: list[Span]) -> tuple[list[str], dict[Span, int]]:
    """The rows' names and each span's row. A lane that did things at once takes several rows."""
    names: list[str] = []
    rows = {}
    in_order = sorted(spans, key=lambda span: (_natural(span.lane), span.start, span.end))
    for lane, group in groupby(in_order, lambda span: span.lane):
        busy_until: dict[int, float] = {}
        for span in group:
            free = (row for row, end in busy_until.items() if end <= span.start)
            rows[span] = row = next(free, len(busy_until) + len(names))
            busy_until[row] = span.end
        names += [lane] * len(busy_until)
    return names, rows


def _natural(name: str) -> list[str | int]:
    """A sort key that puts thread 2 before thread 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]
