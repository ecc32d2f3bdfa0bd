"""The passes over a whole text. Each answers a question in JSON with a few small arrays.

A server can therefore hand one to its runner and store the answer. Others simply call `scan`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counts import Counts
from mapreduce.exports.table import Table
from mapreduce.lemmas import lemmas_of
from mapreduce.options import CountOptions
from mapreduce.results.filtering import Filtered
from mapreduce.results.merging import Sums, side_by_side
from mapreduce.results.ordering import dictionary_order
from mapreduce.terms import Term
from mapreduce.views.catalog import VIEWS
from mapreduce.views.fields import values_at
from mapreduce.views.lines import Line, batches, read_lines

Question = dict[str, Any]
"""The name of a `scan`, and its arguments. A query goes as its `terms`."""
Arrays = dict[str, NDArray[Any]]

SORT_WORDS = 3
_SORT_WIDTH = 50


def scan(result: Filtered, question: Question, context: Context) -> Arrays:
    """Make the pass, here and now. `context` says where its tasks run."""
    arguments = dict(question)
    if "terms" in arguments:
        arguments["terms"] = [Term(*term) for term in arguments["terms"]]
    return _SCANS[arguments.pop("scan")](result, searching(result, context), **arguments)


def run(result: Filtered, question: Question, context: Context, folder: Path) -> None:
    """Make the pass, and leave its answer in the folder for `load`."""
    for name, array in scan(result, question, context).items():
        np.save(folder / name, array)


def load(folder: Path) -> Arrays:
    return {path.stem: np.load(path) for path in folder.glob("*.npy")}


def searching(result: Filtered, context: Context) -> Context:
    """The caller's way of running, with the result's word rule, for single words."""
    options = replace(context.options, words=result.options.words, counting=CountOptions())
    return context.with_options(options.replace(group_by=None))


def counts_in(arrays: Arrays) -> Counts:
    return Counts(arrays["data"], arrays["offsets"], arrays["counts"])


def table_in(arrays: Arrays) -> Table:
    import pyarrow as pa

    rows = pa.ipc.open_stream(pa.py_buffer(arrays["rows"])).read_all()
    columns = {name: rows[name].combine_chunks() for name in rows.column_names}
    return Table.of(str(arrays["name"]), columns, str(arrays["methods"]))


def _table(result: Filtered, context: Context, view: str, **arguments: Any) -> Arrays:
    """The whole table of one of a result's own views that reads the text."""
    import pyarrow as pa

    table, sink = VIEWS[view].table(result, context, **arguments), pa.BufferOutputStream()
    rows = table.to_arrow()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    packed = np.frombuffer(sink.getvalue(), np.uint8)
    return {"name": np.array(table.name), "methods": np.array(table.methods), "rows": packed}


def _survey(result: Filtered, context: Context, terms: list[Term], parts: int) -> Arrays:
    from mapreduce.counting import search  # It loads Numba.

    return {"stretches": search.survey(result.documents, terms, parts, context)}


def _groups(result: Filtered, context: Context, terms: list[Term], enough: int = -1) -> Arrays:
    """Each group's count of the query, and the number of its first line.

    If the counts are known, the search ends once `enough` groups have their first.
    """
    from mapreduce.counting import search

    counted, field = result.counted, result.options.reading.group_by
    assert field
    numbers = {value: number for number, value in enumerate(counted.groups or ())}
    counts, firsts, passed = np.zeros(len(numbers), np.int64), np.zeros(len(numbers), np.int64), 0
    for places in search.places(result.documents, terms, context):
        values, codes = values_at(counted, field, places)
        groups = np.array([numbers[value] for value in values], np.int64)[codes]
        seen, first, count = np.unique(groups, return_index=True, return_counts=True)
        firsts[seen] = np.where(counts[seen], firsts[seen], passed + first)
        counts[seen] += count
        passed += len(places)
        if np.count_nonzero(counts) == enough:
            break
    return {"counts": counts, "firsts": firsts}


def _matches(result: Filtered, context: Context, terms: list[Term]) -> Arrays:
    from mapreduce.counting import search

    return vars(search.matches(result.documents, terms, context))


def _neighbours(result: Filtered, context: Context, terms: list[Term], window: int) -> Arrays:
    """Each neighbour with its count near the query, and `alone`, its count in the whole text."""
    from mapreduce.counting import search

    near, words = search.neighbours(result.documents, terms, window, context), result.counts
    near = _as_counted(near, result)
    if result.options.counting.ngram > 1 or not result.same_rule:
        every = [terms[0]._replace(text="*", wild=True)]
        words = _as_counted(search.matches(result.documents, every, context), result)
    return {"alone": side_by_side(near, words)[1][: len(near)], **vars(near)}


def _as_counted(words: Counts, result: Filtered) -> Counts:
    """Sum words under their lemmas, if the result did."""
    if not (language := result.options.counting.lemmas):
        return words
    return Sums.of(lemmas_of(words, language, result.options.words)).counts


def _sorted(result: Filtered, context: Context, terms: list[Term], side: str) -> Arrays:
    """Every place, in dictionary order of the nearest word on that side, then of the next."""
    from mapreduce.counting import search

    documents, rule = result.documents, context.options.words
    words = lru_cache(maxsize=1 << 16)(lambda text: rules.words(text, rule))
    numbers = {"": 0}

    def nearest(line: Line) -> list[int]:
        if side == "right":
            near = [word for x in line.right.split()[: SORT_WORDS + 1] for word in words(x)]
        else:
            near = [word for x in line.left.split()[-SORT_WORDS - 1 :] for word in words(x)][::-1]
        return [
            numbers.setdefault(x, len(numbers)) for x in (near + [""] * SORT_WORDS)[:SORT_WORDS]
        ]

    places = np.concatenate([np.empty((0, 4), np.int64), *search.places(documents, terms, context)])
    context.progress.begin("Sorting", len(places), "lines")
    keys = []
    for batch in batches(places):
        lines = read_lines(result, batch, len(terms), _SORT_WIDTH)
        keys.append(np.array(list(map(nearest, lines)), np.int64).reshape(-1, SORT_WORDS))
        context.progress.advance(len(batch))
    # Words are ranked one by one: in a phrase, a later word would outweigh the accent of à.
    order = dictionary_order(Counts.from_pairs(numbers.items()), rule.language_code)
    ranks = np.argsort(order)[np.concatenate(keys)]
    return {"places": places[np.lexsort(ranks.T[::-1])]}


_SCANS: dict[str, Callable[..., Arrays]] = {
    "table": _table,
    "survey": _survey,
    "groups": _groups,
    "matches": _matches,
    "neighbours": _neighbours,
    "sorted": _sorted,
}
