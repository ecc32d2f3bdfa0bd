"""The pictures of the Explore pages."""

from collections.abc import Callable

import numpy as np

from mapreduce.results.table import Table
from mapreduce.web.pages.charts import Chart, label

MAX_BARS = 300
"""Past this many documents, neighbours share a bar."""


def strip(positions: Table, link: Callable[[int], str]) -> Chart:
    """Where in the text a word falls. `link` gives the address of a line from its offset."""
    rows = list(positions)
    bars = {
        "type": "bar",
        "x": [row["percent"] + 0.5 for row in rows],
        "y": [row["count"] for row in rows],
        "hovertext": [f"{row['percent']}%, in {label(row['document'][-60:])}" for row in rows],
        "hovertemplate": "%{y:,} at %{hovertext}<extra></extra>",
    }
    layout = {
        "xaxis": {"range": [0, 100], "ticksuffix": "%", "showgrid": False},
        "yaxis": {"nticks": 3, "tickformat": ",d"},
        "bargap": 0.15,
        "hovermode": "x",
    }
    links = [link(row["offset"]) if row["count"] else "" for row in rows]
    return Chart("Where it falls in the text", [bars], layout, 100, links)


def trend(documents: Table, short: Callable[[str], str], link: Callable[[int], str]) -> Chart:
    """A word's rate in each document, in the documents' order."""
    columns = documents.to_arrow()
    names, lines = columns["document"].to_pylist(), columns["offset"].to_pylist()
    step = -(-len(names) // MAX_BARS)
    firsts = np.arange(0, len(names), step)
    counts, words = (np.add.reduceat(columns[x].to_numpy(), firsts) for x in ("count", "words"))
    rates = columns["per_million"].to_numpy() if step == 1 else counts * 1e6 / np.maximum(words, 1)
    labels = [short(names[first]) for first in firsts]
    bars = {
        "type": "bar",
        "x": (firsts + 1).tolist(),
        "y": rates.tolist(),
        "hovertext": [f"{'From ' * (step > 1)}{label(name)}" for name in labels],
        "hovertemplate": "%{hovertext}: %{y:,.0f} per million<extra></extra>",
    }
    title = "Documents in order" + (f", {step:,} to a bar" if step > 1 else "")
    axis: dict[str, object] = {"title": {"text": title}, "showgrid": False}
    if len(names) <= 12:
        axis |= {"tickvals": bars["x"], "ticktext": [label(name, 18) for name in labels]}
    layout = {"xaxis": axis, "yaxis": {"title": {"text": "Per million words"}}, "hovermode": "x"}
    links = [
        link(lines[first]) if count else "" for first, count in zip(firsts, counts, strict=True)
    ]
    return Chart("Trend across documents", [bars], layout, links=links)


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
