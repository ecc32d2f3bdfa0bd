"""The pictures of the Explore pages."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mapreduce.documents import NO_GROUP
from mapreduce.exports.table import Table
from mapreduce.printable import printable, shorten
from mapreduce.web.pages.charts import Chart, Json, label, row_axis, told_apart

MAX_POINTS = 300
"""Past this many documents, neighbours share a point."""
MAX_GROUPS = 1000
"""Groups never share a point. Past this many, those with most of the words are drawn."""
MAX_LABELS = 16
FEW_DOCUMENTS = 8
"""Up to this many have bars side by side. More are taken for a series, such as chapters."""
_HEIGHT = 290
_NUMBER, _DATE = r"-?(0|[1-9]\d{0,14})(\.\d+)?", r"[12]\d{3}-[01]\d(-[0-3]\d)?"
# The theme has four colours, and a printed page may have none.
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "2px,8px", "14px,3px")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "triangle-down", "star")
_PATTERNS = ("", "/", ".", "x", "\\", "-", "+", "|")


def _bars(number: int) -> Json:
    pattern = {"shape": _PATTERNS[number], "fillmode": "overlay", "fgcolor": "--ink", "size": 6}
    return {"type": "bar", "marker": {"pattern": pattern}}


def _line(number: int) -> Json:
    line, marker = {"dash": _DASHES[number]}, {"symbol": _SYMBOLS[number]}
    return {"type": "scatter", "mode": "lines+markers", "line": line, "marker": marker}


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
    word = printable(shorten(positions.about["word"].strip('"'), 40))
    title = f"Where “{word}” falls in the text"
    return Chart(title, [bars], layout, 100, links)


def tenths(positions: Sequence[Table], link: Callable[[str, int], str]) -> Chart:
    """The trend within a single document. `link` takes a query and the offset of a line."""
    data, links = [], []
    for number, table in enumerate(positions):
        word, rows = table.about["word"], list(table)
        counts = [sum(row["count"] for row in rows[at : at + 10]) for at in range(0, 100, 10)]
        points = {"name": label(word), "x": list(range(5, 100, 10)), "y": counts}
        data.append(points | _line(number) | {"hovertemplate": "%{y:,}"})
        links += [
            link(word, x["offset"]) if n else "" for x, n in zip(rows[::10], counts, strict=True)
        ]
    layout = {
        "xaxis": {"title": {"text": "Place in the text"}, "range": [0, 100], "ticksuffix": "%"},
        "yaxis": {"title": {"text": "Count in each tenth"}, "rangemode": "tozero"},
        "showlegend": True,
    }
    return Chart("Trend through the text", data, layout, _HEIGHT, links)


def trend(
    documents: Table,
    field: str | None,
    short: Callable[[str], str],
    link: Callable[[str, str, int], str],
) -> Chart | None:
    """The rate in each document, or each value of a field.

    `link` takes a query, the name of a document or group, and the offset of its first line.
    """
    if not documents:
        return None
    # Not by way of Arrow, which would take a second to load pandas.
    table = dict(zip(documents.columns, zip(*documents.rows(), strict=True), strict=True))
    words = list(dict.fromkeys(table.get("word", [documents.about["word"]])))
    names = table["document"][:: len(words)]
    counts, sizes, rates, lines = (
        np.reshape(table[x], (-1, len(words))) for x in ("count", "words", "per_million", "offset")
    )
    title, step = label(field) if field else "Documents in order", -(-len(names) // MAX_POINTS)
    if field:
        rows, step = np.flatnonzero([name != NO_GROUP for name in names]), 1
        if len(rows) > MAX_GROUPS:
            title += f": the {MAX_GROUPS:,} of {len(rows):,} with the highest counts"
            rows = np.sort(rows[np.argsort(-counts[rows].sum(1), kind="stable")[:MAX_GROUPS]])
    else:
        rows = np.arange(0, len(names), step)
    if not len(rows):
        return None
    if step > 1:
        title += f", {step:,} to a point"
        counts, sizes = (np.add.reduceat(x, rows).repeat(step, axis=0) for x in (counts, sizes))
        rates = counts * 1e6 / np.maximum(sizes, 1)
    scale = _true_axis([names[row] for row in rows]) if field else None
    if scale:
        rows = rows[np.argsort(scale[0], kind="stable")]
    shown = [short(names[row]) for row in rows]
    places, axis = (sorted(scale[0]), scale[1]) if scale else _named_axis(shown)
    is_series = scale or (not field and len(words) > 1 and len(rows) > FEW_DOCUMENTS)
    hover = told_apart(shown, 60)
    data = [
        {
            "name": label(word),
            "x": places,
            "y": rates[rows, number].tolist(),
            "hovertext": [f"{'From ' * (step > 1)}{label(hover[name], 90)}" for name in shown],
            "hovertemplate": "%{hovertext}: %{y:,.0f} per million",
        }
        | (_line(number) if is_series else _bars(number))
        for number, word in enumerate(words)
    ]
    layout = {
        "xaxis": axis | {"title": {"text": title}, "showgrid": False},
        "yaxis": {"title": {"text": "Per million words"}, "rangemode": "tozero"},
        "hovermode": "closest" if len(words) > 1 else "x",
        "showlegend": True,
    }
    links = [
        link(word, names[row], int(lines[row, number])) if counts[row, number] else ""
        for number, word in enumerate(words)
        for row in rows
    ]
    heading = f"Trend by {printable(field)}" if field else "Trend across documents"
    gaps = _gaps(places) if scale else ()
    return Chart(heading, data, layout, _HEIGHT + 60 * (not scale), links, gaps)


def _gaps(places: list[Any]) -> list[int]:
    """The points that come after a missing one: well over the usual step from the one before."""
    steps = np.diff(np.array(places, "datetime64[D]" if isinstance(places[0], str) else float))
    usual = np.sort(steps)[(len(steps) - 1) // 2 :][:1]
    return [int(before) + 1 for before in np.flatnonzero(2 * steps > 3 * usual)]


def _true_axis(values: list[str]) -> tuple[list[Any], Json] | None:
    """Numbers or dates, and an axis on which they lie as far apart as they are."""
    if all(re.fullmatch(_DATE, value) for value in values):
        return values, {"type": "date"}
    if not all(re.fullmatch(_NUMBER, value) for value in values):
        return None
    numbers = list(map(float, values))
    if not all(number.is_integer() for number in numbers):
        return numbers, {"type": "linear"}
    # Left to itself, Plotly would write 1,999.5 between two years.
    ticks = {"dtick": 1} if max(numbers) - min(numbers) < 8 else {}
    return list(map(int, numbers)), {"type": "linear", "tickformat": "d", **ticks}


def _named_axis(names: list[str]) -> tuple[list[Any], Json]:
    """Labels come at even steps, and the last point has one in place of a close neighbour's."""
    last, gap = len(names) - 1, -(-len(names) // MAX_LABELS)
    ticks, labels = [*range(0, last - gap + 1, gap), last], told_apart(names)
    return list(range(len(names))), {
        "range": [-0.5, last + 0.5],
        "zeroline": False,
        "tickvals": ticks,
        "ticktext": [label(labels[names[tick]]) for tick in ticks],
        "ticklabeloverflow": "allow",
        "autotickangles": [0, -45, -90],
    }


def keywords(sides: Sequence[tuple[str, Table]], links: Sequence[str]) -> Chart:
    """Each side's name and its surest words, as bars."""
    words: list[str] = []
    data = []
    for number, (name, table) in enumerate(sides):
        rows = list(table)
        bars = {
            "name": f"Typical of {label(name, 40)}",
            "orientation": "h",
            "x": [row["log_likelihood"] for row in rows],
            "y": list(range(len(words), len(words) + len(rows))),
            "hovertext": [label(row["word"]) for row in rows],
            "hovertemplate": "%{hovertext}: %{x:,.1f}<extra></extra>",
        }
        data.append(bars | _bars(number))
        words += [row["word"] for row in rows]
    layout: Json = {
        "xaxis": {"title": {"text": "Log-likelihood"}},
        "yaxis": row_axis(words),
        "barmode": "overlay",
        "hovermode": "y",
        "showlegend": True,
    }
    lines = max((text.count("<br>") + 1 for text in layout["yaxis"]["ticktext"]), default=1)
    return Chart("Keywords", data, layout, 100 + (3 + 17 * lines) * len(words), links)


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
