"""What sets one text apart from another: log-likelihood and log ratio for every word."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from mapreduce import rules
from mapreduce.counts import Counts, Integers, end_to_end
from mapreduce.documents import Document
from mapreduce.errors import InputError, OptionError
from mapreduce.exports.lists import in_our_words
from mapreduce.exports.loading import saved_count
from mapreduce.exports.table import Table
from mapreduce.lemmas import lemmas_of
from mapreduce.options import Options
from mapreduce.options.parts import Part, any_value, opposite, without
from mapreduce.printable import and_more
from mapreduce.readers.records import summary
from mapreduce.results.columns import take, valid_unicode
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Filtered
from mapreduce.results.merging import Sums, added, rule_of, side_by_side
from mapreduce.results.methods import rule_in_words
from mapreduce.results.wordlists import listed
from mapreduce.views.fields import DOCUMENT
from mapreduce.views.spread import Floats


def log_likelihood(a: Integers, b: Integers, c: int, d: int) -> Floats:
    """2(a·ln(a/E1) + b·ln(b/E2)), for a of c words here and b of d there. A zero adds nothing."""
    share = (a + b) / (c + d)
    terms = a * np.log(np.maximum(a, 1) / (c * share)) + b * np.log(np.maximum(b, 1) / (d * share))
    return np.asarray(np.maximum(2 * terms, 0))  # Rounding can take an exact 0 below it.


def log_ratio(a: Integers, b: Integers, c: int, d: int) -> Floats:
    """log2((a/c) / (b/d)), with 0.5 for a zero."""
    return np.asarray(np.log2((np.maximum(a, 0.5) / c) / (np.maximum(b, 0.5) / d)))


def compared(
    count: Callable[[Part], Filtered],
    part: Part,
    reference: Filtered | None = None,
    names: Sequence[str] = ("", ""),
    **asked: Any,
) -> Table:
    """The keywords of a part, which `count` gives. With no reference or group, against the rest.

    The table's `parts` are the conditions that choose each side, or None if there are none.
    """
    for document in reference.documents if reference is not None else ():
        if {"word", "count", "text"} & {*in_our_words(document.fields)} == {"word", "count"}:
            raise InputError(
                f"{document.name} is a frequency list, but only its text could be read. Save it as"
                " CSV in UTF-8, with its heading on the first line, and give it alone."
            )
    source, group = count(part), asked.get("group", ())
    here, there = list(part.where), None
    if group:
        field = source.options.reading.group_by or DOCUMENT
        others = without(here, field)
        if against := asked.get("against"):
            there = others + [f"{field}={name}" for name in against]
        elif reference is None:
            there = here + [f"{field}!={name}" for name in group]
        here = others + [f"{field}={name}" for name in group]
    elif part.where and reference is None:
        whole = count(replace(part, where=any_value(part.where)))
        reference, there = rest_of(whole, source), opposite(part.where)
    names = ", ".join(group or part.where) or names[0], names[1]
    table = keywords(source, reference, names=names, **asked)
    return replace(table, about=table.about | {"parts": {"source": here, "reference": there}})


def keywords(
    source: Filtered,
    reference: Filtered | None = None,
    side: str = "both",
    group: Sequence[str] = (),
    against: Sequence[str] = (),
    names: Sequence[str] = ("", ""),
) -> Table:
    """The words of both texts, or those typical of one `side`, highest log-likelihood first.

    The source's filters apply: its lists, its minimum count in either text, and its top on each
    side. The totals are always those of the whole texts. `names` are what to call the two.

    A `group` of the source is compared with the reference, `against` others, or with the rest.
    """
    source, reference = _sides(source, reference, group, against)
    name, other = names[0] or _name(source), names[1] or _name(reference)
    if not comparable(source, reference):
        raise InputError(
            f"The two were counted by different rules. This one: {rule_in_words(source.options)}."
            f" The reference: {rule_in_words(reference.options)}."
            " Count one of them again by the other's rule."
        )
    if not (source.total_words and reference.total_words):
        called = other if source.total_words else name
        raise InputError(f"There are no words in “{called}”, so there is nothing to compare.")
    both, b = side_by_side(source.counts, _spelled(reference, source.options))
    a, c, d = both.counts, source.total_words, reference.total_words
    filters, scores = source.options.filters, log_likelihood(a, b, c, d)
    order = np.argsort(-scores, kind="stable")
    order = order[(~listed(both, source.options) & (np.maximum(a, b) >= filters.min_count))[order]]
    here = (a / c >= b / d)[order]
    wanted = np.where(here, side != "reference", side != "source")
    if filters.top:
        wanted &= np.where(here, np.cumsum(here), np.cumsum(~here)) <= filters.top
    order, here = order[wanted], here[wanted]
    columns = {
        "word": both.to_arrow().take(order),
        "count": a[order],
        "reference_count": b[order],
        "log_likelihood": scores[order],
        "log_ratio": log_ratio(a[order], b[order], c, d),
        "typical_of": pa.array(["reference", "source"], pa.large_string()).take(here.astype(int)),
        "typical_of_name": pa.array([other, name], pa.large_string()).take(here.astype(int)),
    }
    methods = (
        f"{source.methods} Keywords: {name} ({c:,} words) against {other} ({d:,}),"
        " by log-likelihood and by log ratio with 0.5 for a zero."
    )
    about = {"source": name, "reference": other, "total_words": c, "reference_total_words": d}
    notes = [*reference.notes, *(f"{other}: {caveat.message}" for caveat in reference.caveats)]
    table = Table.of("words", columns, methods, **about, notes=" ".join(notes))
    return replace(table, headings={"count": name, "reference_count": other})


def _sides(
    whole: Filtered, reference: Filtered | None, group: Sequence[str], against: Sequence[str]
) -> tuple[Filtered, Filtered]:
    source = group_of(whole, group, "group") if group else whole
    if against and (reference is not None or not group):
        message = "`against` compares groups of one text: give it `group`, and no `reference`."
        raise OptionError("against", message)
    if both := set(group) & set(against):
        raise OptionError("against", f"The group {min(both)!r} is on both sides. Choose another.")
    if against:
        return source, group_of(whole, against, "against")
    if reference is None and not group:
        raise OptionError("reference", "Reference is missing. Give one, or a group of this text.")
    return source, rest_of(whole, source) if reference is None else reference


def group_of(result: Filtered, names: Sequence[str], argument: str) -> Filtered:
    """The words of some groups, or of some documents if the result has no groups."""
    postings, known = result.counted.need_postings(), list(result.counted.labels)
    if unknown := [name for name in names if name not in known]:
        message = f"There is no group called {unknown[0]!r}."
        raise OptionError(argument, f"{message} These are: {summary.listed(known, 300)}.")
    chosen = np.isin(postings.documents, [known.index(name) for name in names])
    sums = np.append(0, np.cumsum(postings.counts * chosen))
    return _part(result, np.diff(sums[postings.starts]), ", ".join(names))


def rest_of(whole: Filtered, part: Filtered) -> Filtered:
    """The words that are left when a part is taken away."""
    words, taken = side_by_side(whole.counts, part.counts)
    return _part(whole, (words.counts - taken)[: whole.distinct_words], "the rest")


def _part(whole: Filtered, counts: Integers, name: str) -> Filtered:
    rows = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 0)]
    words = take(replace(whole.counts, counts=counts), rows)
    documents = [Document(name, words=words.total)]
    return Filtered(Counted(words, documents, whole.options, versions=whole.versions))


def saved_reference(sources: Sequence[object]) -> Filtered | None:
    """The counts in a reference that is a saved count or a frequency list, and not a text."""
    saved = [isinstance(x, str | PathLike) and saved_count(x) for x in sources]
    lists = [Filtered(counted) for counted in saved if counted]
    if not lists:
        return None
    if len(lists) < len(sources):
        raise InputError(f"{_name(lists[0])} is a list of counts, so it cannot join other texts.")
    result = lists[0] if len(lists) == 1 else Filtered(added(lists))
    result.notes.append(f"{', '.join(map(str, sources))} was read as a list of words and counts.")
    return result


def comparable(source: Filtered, reference: Filtered) -> bool:
    """Whether the two were counted alike, so that their words match up."""
    if not reference.versions:
        return source.options.counting.ngram == reference.options.counting.ngram
    return rule_of(source.options) == rule_of(reference.options)


def _name(result: Filtered) -> str:
    if not (documents := result.documents):
        return "nothing"
    return valid_unicode(documents[0].name) + and_more(len(documents) - 1)


def _spelled(reference: Filtered, options: Options) -> Counts:
    """A bare list does not say how it was counted, so it gets the source's case and spelling."""
    counts, rule = reference.counts, options.words
    if reference.versions:
        return counts
    text = rules.normalize("\n".join(counts.words()), rule)
    [text] = rules.finish(text, replace(rule, rule="whitespace", pattern=None))
    spelled = Counts(*end_to_end(text.split("\n")), counts.counts)
    if language := options.counting.lemmas:
        spelled = lemmas_of(spelled, language, rule)
    return Sums.of(spelled).counts
