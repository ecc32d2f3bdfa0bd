"""The pictures of the Explore pages."""

from collections.abc import Callable

import numpy as np

from mapreduce.exports.table import Table
from mapreduce.printable import printable
from mapreduce.web.pages.charts import Chart, Json, label, told_apart
from mapreduce.web.pages.wording import shorten

MAX_POINTS = 300
"""Past this many documents, neighbours share a point."""
MAX_LABELS = 16
_DASHES = ("solid", "dot")
"""The theme has four colours, so the second four lines are dotted."""


def strip(positions: Table, link: Callable[[int], str]) -> Chart:
    """Where in the text a word falls. `link` gives the address of a line from its offset."""
    rows = list(positions)
    bars: Json = {
        "type": "bar",
        "x": [row["percent"] + 0.5 for row in rows],
        "y": [row["count"] for row in rows],
        "hovertext": [
            f"{row['percent']}%" + (f", first in {label(name[-60:])}" if name else "")
            for row in rows
            for name in [row["document"]]
        ],
        "hovertemplate": "%{y:,} at %{hovertext}<extra></extra>",
    }
    layout = {
        "xaxis": {"range": [0, 100], "ticksuffix": "%", "showgrid": False},
        "yaxis": {"tickvals": [max(bars["y"])], "tickformat": ",d"},
        "bargap": 0.15,
        "hovermode": "x",
    }
    links = [link(row["offset"]) if row["count"] else "" for row in rows]
    title = f"Where “{printable(shorten(positions.about['word'], 40))}” falls in the text"
    return Chart(title, [bars], layout, 100, links)


def trend(
    documents: Table,
    field: str | None,
    short: Callable[[str], str],
    link: Callable[[str, int], str],
) -> Chart:
    """The rate in each document, or each value of a field: bars for a word, lines for several."""
    table = documents.to_arrow()
    named = table["word"].unique().to_pylist() if "word" in documents.columns else None
    words = named or [documents.about["word"]]
    names = table["document"].to_pylist()[:: len(words)]
    step = -(-len(names) // MAX_POINTS)
    firsts = np.arange(0, len(names), step)
    counts, sizes, rates, lines = (
        table[x].to_numpy().reshape(-1, len(words))
        for x in ("count", "words", "per_million", "offset")
    )
    counts, sizes = np.add.reduceat(counts, firsts), np.add.reduceat(sizes, firsts)
    rates = rates if step == 1 else counts * 1e6 / np.maximum(sizes, 1)
    shown = [short(names[first]) for first in firsts]
    hover = told_apart(shown, 60)
    data = [
        {
            "name": label(word),
            "x": (firsts + 1).tolist(),
            "y": rates[:, at].tolist(),
            "hovertext": [f"{'From ' * (step > 1)}{label(hover[name], 90)}" for name in shown],
            "hovertemplate": "%{hovertext}: %{y:,.0f} per million",
        }
        | ({"line": {"dash": _DASHES[at // 4]}} if len(words) > 1 else {"type": "bar"})
        for at, word in enumerate(words)
    ]
    # Labels come at even steps, and the last point has one, in the place of a close neighbour's.
    last, gap = len(firsts) - 1, -(-len(firsts) // MAX_LABELS)
    ticks = np.append(np.arange(0, last - gap + 1, gap), last)
    labels = told_apart(shown)
    title = label(field) if field else "Documents in order"
    axis = {
        "title": {"text": title + (f", {step:,} to a point" if step > 1 else "")},
        "showgrid": False,
        "range": [1 - step / 2, int(firsts[-1]) + 1 + step / 2],
        "tickvals": (firsts[ticks] + 1).tolist(),
        "ticktext": [label(labels[shown[tick]]) for tick in ticks],
        "ticklabeloverflow": "allow",
        "autotickangles": [0, -90],
    }
    layout = {
        "xaxis": axis,
        "yaxis": {"title": {"text": "Per million words"}, "rangemode": "tozero"},
        "hovermode": "closest" if len(words) > 1 else "x",
        "showlegend": True,
    }
    links = [
        link(word, int(line)) if count else ""
        for at, word in enumerate(words)
        for line, count in zip(lines[firsts, at], counts[:, at], strict=True)
    ]
    return Chart(
        f"Trend by {printable(field)}" if field else "Trend across documents",
        data,
        layout,
        400,
        links,
    )


def zipf(ranks: Table, link: Callable[[str], str]) -> Chart:
    """Count against rank on logarithmic axes, beside the straight line of Zipf's law."""
    rank, words, counts, expected = map(list, zip(*ranks.rows(), strict=True))
    counted = {
        "name": "Counted",
        "mode": "markers",
        "x": rank,
        "y": counts,
        "hovertext": [label(word) for word in words],
        "hovertemplate": "%{hovertext}: rank %{x:,}, count %{y:,}<extra></extra>",
    }
    law = {
        "name": "Zipf's law: the first count ÷ rank",
        "mode": "lines",
        "x": rank,
        "y": expected,
        "line": {"dash": "dot", "color": "--muted"},
        "hoverinfo": "skip",
    }
    layout = {
        axis: {"type": "log", "dtick": 1, "title": {"text": text}}
        for axis, text in (("xaxis", "Rank"), ("yaxis", "Count"))
    }
    return Chart("Zipf plot", [counted, law], layout, 460, [link(word) for word in words])
