"""Charts as Plotly's JSON, which static/charts.js draws in the page's colours."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from operator import eq
from typing import Any

from mapreduce.printable import printable, shorten

Json = dict[str, Any]
_MARGINS = 70


@dataclass(frozen=True)
class Chart:
    """One figure. A colour may name a variable of static/theme.css, such as "--map"."""

    title: str
    data: list[Json]
    layout: Json = field(default_factory=dict)
    height: int = 320
    links: Sequence[str] = ()
    """Where a click on each point leads, trace after trace."""
    gaps: Sequence[int] = ()
    """The points before which every line is broken."""

    def spec(self) -> Json:
        name = "-".join(re.findall(r"\w+", self.title.lower()))
        points = {"links": list(self.links), "gaps": list(self.gaps)}
        return {"data": self.data, "layout": self.layout, "name": name, **points}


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
        shared = first[: sum(takewhile(bool, map(eq, first, others[-1])))]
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
