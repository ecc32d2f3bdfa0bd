"""What sets one text apart from another: log-likelihood and log ratio for every word."""

from dataclasses import replace

import numpy as np

from mapreduce import rules
from mapreduce.counts import Counts, Integers
from mapreduce.errors import InputError, OptionError
from mapreduce.options import Options
from mapreduce.results.columns import from_arrow, rows_of, to_arrow
from mapreduce.results.filtering import listed
from mapreduce.results.methods import rule_in_words
from mapreduce.results.result import Result
from mapreduce.results.spread import Floats
from mapreduce.results.table import Table

SIDES = ("both", "source", "reference")


class DifferentRulesError(InputError):
    """Two results were counted in different ways, so their words do not match up."""


def log_likelihood(a: Integers, b: Integers, c: int, d: int) -> Floats:
    """2(a·ln(a/E1) + b·ln(b/E2)), for a of c words here and b of d there. A zero adds nothing."""
    share = (a + b) / (c + d)
    terms = a * np.log(np.maximum(a, 1) / (c * share)) + b * np.log(np.maximum(b, 1) / (d * share))
    return np.asarray(np.maximum(2 * terms, 0))  # Rounding can take an exact 0 below it.


def log_ratio(a: Integers, b: Integers, c: int, d: int) -> Floats:
    """log2((a/c) / (b/d)), with 0.5 for a zero."""
    return np.asarray(np.log2((np.maximum(a, 0.5) / c) / (np.maximum(b, 0.5) / d)))


def keywords(source: Result, reference: Result, side: str = "both") -> Table:
    """The words of both texts, or those typical of one `side`, highest log-likelihood first.

    The source's filters apply: its lists, its minimum count in either text, and its top on each
    side. The totals are always those of the whole texts.
    """
    import pyarrow as pa

    if side not in SIDES:
        raise OptionError("side", f"Side is {side!r}: it must be one of {', '.join(SIDES)}.")
    _check_comparable(source, reference)
    both, b = _union(source.counts, reference.counts)
    a, c, d, filters = (
        both.counts,
        source.total_words,
        reference.total_words,
        source.options.filters,
    )
    scores = log_likelihood(a, b, c, d)
    order = np.argsort(-scores, kind="stable")
    order = order[(~listed(both, source.options) & (np.maximum(a, b) >= filters.min_count))[order]]
    here = (a / c >= b / d)[order]
    wanted = np.where(here, side != "reference", side != "source")
    if filters.top:
        wanted &= np.where(here, np.cumsum(here), np.cumsum(~here)) <= filters.top
    order, here = order[wanted], here[wanted]
    columns = {
        "word": to_arrow(both).take(order),
        "count": a[order],
        "reference_count": b[order],
        "log_likelihood": scores[order],
        "log_ratio": log_ratio(a[order], b[order], c, d),
        "typical_of": pa.array(["reference", "source"], pa.large_string()).take(here.astype(int)),
    }
    methods = (
        f"{source.methods} Keywords: {c:,} words against a reference of {d:,}, by log-likelihood"
        " and by log ratio with 0.5 for a zero."
    )
    return Table.of("words", columns, methods, total_words=c, reference_total_words=d)


def _check_comparable(source: Result, reference: Result) -> None:
    if _rule(source.options) != _rule(reference.options):
        raise DifferentRulesError(
            f"The two were counted by different rules. This one: {rule_in_words(source.options)}."
            f" The reference: {rule_in_words(reference.options)}."
            " Count one of them again by the other's rule."
        )
    if not (source.total_words and reference.total_words):
        raise InputError("One of the two has no words, so they cannot be compared.")


def _rule(options: Options) -> tuple[object, ...]:
    """What decides a row. Most languages change nothing, so a language is judged by its effect."""
    effect = rules.words("I l'a qu'a un'a", options.words)
    return replace(options.words, language=None), effect, options.counting.ngram


def _union(here: Counts, there: Counts) -> tuple[Counts, Integers]:
    """Every word of either with its count here, and its count there."""
    import pyarrow as pa

    rows = rows_of(there, here)
    new = np.flatnonzero(rows < 0)
    rows[new] = len(here) + np.arange(len(new))
    counts = np.zeros((2, len(here) + len(new)), np.int64)
    counts[0, : len(here)], counts[1, rows] = here.counts, there.counts
    words = pa.concat_arrays([to_arrow(here), to_arrow(there).take(new)])
    return from_arrow(words, counts[0]), counts[1]
