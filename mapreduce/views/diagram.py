"""Lays a trace out as a flow diagram: columns of boxes, and the bands between them.

Places and sizes are in hundredths of the diagram's breadth.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mapreduce.trace import InputRecord, Trace

MOST_BOXES = 16
"""With more tasks than this, neighbours share a box."""
_GAP = 1.4
_FILLED = 0.75
"""How much of its box an enlarged band may cover."""


class Box(NamedTuple):
    members: slice
    """The inputs or tasks that it stands for."""
    start: float
    size: float


class Band(NamedTuple):
    source: int
    target: int
    amount: int
    start: float
    end: float
    width: float
    end_width: float


class Diagram(NamedTuple):
    columns: dict[str, list[Box]]
    bands: dict[str, list[Band]]
    """Those that lead into each column."""
    zoom: int
    """How many times pairs are enlarged once they have left the map tasks."""


def diagram_of(trace: Trace) -> Diagram:
    """Text is as wide as its bytes, and from the map tasks on everything is as wide as pairs."""
    inputs = trace.inputs or [InputRecord("", 1, 0, trace.maps[-1].end)]
    documents, maps, reduces = (_grouped(len(x)) for x in (inputs, trace.maps, trace.reduces))
    splits = [(trace.maps[x][0].start, trace.maps[x][-1].end) for x in maps]
    read = [[_overlap(input, *split) for split in splits] for input in inputs]
    sizes = [end - start for start, end in splits]
    sent = [sum(task.pairs for task in trace.maps[x]) for x in maps]
    mapped = [max(sum(x.words for x in trace.maps[y]), n) for y, n in zip(maps, sent, strict=True)]
    output = [sum(task.distinct_words for task in trace.reduces[x]) for x in reduces]
    shuffled = [[_shuffled(trace, x, y) for y in reduces] for x in maps]
    reduced = [max(sum(row[i] for row in shuffled), pairs) for i, pairs in enumerate(output)]

    byte = 0.9 * min(_scale(list(map(sum, read))), _scale(sizes))
    pair = min(_scale(mapped), _scale(reduced))
    columns = {
        "documents": _column(documents, list(map(sum, read)), byte),
        "split": _column(maps, sizes, byte),
        "map": _column(maps, mapped, pair),
    }
    room = [box.size / pairs for box, pairs in zip(columns["map"], sent, strict=True) if pairs]
    zoom = max(int(_FILLED * min([_scale(reduced), *room]) / pair), 1) if room else 1
    pair *= zoom
    one_each = [[size * (i == j) for j in range(len(maps))] for i, size in enumerate(sizes)]
    flows = {"split": (read, byte), "map": (one_each, byte)}
    if reduces:
        columns["reduce"] = _column(reduces, reduced, pair)
        columns["combine"] = _column(_grouped(1), [sum(output)], pair)
        flows |= {"reduce": (shuffled, pair), "combine": ([[x] for x in output], pair)}
    last = [sum(output)] if reduces else sent
    columns["output"] = _column(_grouped(1), [sum(last)], pair)
    flows["output"] = [[x] for x in last], pair
    sources = zip(flows, columns.values(), strict=False)
    return Diagram(columns, {x: _bands(y, columns[x], *flows[x]) for x, y in sources}, zoom)


def _grouped(count: int) -> list[slice]:
    step = max(-(-count // MOST_BOXES), 1)
    return [slice(first, min(first + step, count)) for first in range(0, count, step)]


def _overlap(input: InputRecord, start: int, end: int) -> int:
    return max(min(input.end, end) - max(input.start, start), 0)


def _shuffled(trace: Trace, maps: slice, reduces: slice) -> int:
    if trace.maps[0].shares:
        return sum(sum(task.shares[reduces]) for task in trace.maps[maps])
    # An old trace has only each task's total. The page says that its bands are estimates.
    sent, got = (sum(x.pairs for x in y) for y in (trace.maps[maps], trace.reduces[reduces]))
    return sent * got // max(sum(task.pairs for task in trace.maps), 1)


def _sizes(amounts: Sequence[int], scale: float) -> list[float]:
    """Even an empty box has room for its name."""
    return [max(amount * scale, min(20, 64 / len(amounts))) for amount in amounts]


def _scale(amounts: Sequence[int]) -> float:
    """About the largest scale at which boxes of these amounts fit in a column."""
    scale = 100 / max(sum(amounts), 1)
    while sum(_sizes(amounts, scale)) + _GAP * (len(amounts) - 1) > 100:
        scale *= 0.98
    return scale


def _column(groups: Sequence[slice], amounts: Sequence[int], scale: float) -> list[Box]:
    sizes = _sizes(amounts, scale)
    gap = min((100 - sum(sizes)) / max(len(sizes) - 1, 1), 6)
    boxes, start = [], (100 - sum(sizes) - gap * (len(sizes) - 1)) / 2
    for members, size in zip(groups, sizes, strict=True):
        boxes.append(Box(members, start, size))
        start += size + gap
    return boxes


def _bands(left: list[Box], right: list[Box], amounts: list[list[int]], scale: float) -> list[Band]:
    """`amounts[i][j]` flows from `left[i]` to `right[j]`. A box's bands lie about its middle."""
    totals = [sum(column) * scale for column in zip(*amounts, strict=True)]
    # A split narrows on its way to a map task that makes few pairs of it.
    widths = [min(total, box.size) for total, box in zip(totals, right, strict=True)]
    ends = [box.start + (box.size - width) / 2 for box, width in zip(right, widths, strict=True)]
    bands = []
    for i, (box, row) in enumerate(zip(left, amounts, strict=True)):
        start = box.start + (box.size - sum(row) * scale) / 2
        for j, amount in enumerate(row):
            if width := amount * scale:
                end_width = width * widths[j] / totals[j]
                bands.append(Band(i, j, amount, start, ends[j], width, end_width))
                start, ends[j] = start + width, ends[j] + end_width
    return bands
