"""Adds counts up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mapreduce import rules
from mapreduce.counts import Counts, Integers, Postings
from mapreduce.errors import InputError
from mapreduce.options import Filters, Options
from mapreduce.results.columns import from_arrow, joined, to_arrow
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Filtered
from mapreduce.results.methods import rule_in_words
from mapreduce.results.wordlists import respelled

if TYPE_CHECKING:
    import pyarrow as pa

_WORDS_TRIED = 5000


def summed(
    words: "pa.Array", counts: Integers, documents: Integers | None = None
) -> tuple[Counts, Postings | None]:
    """Rank words that may repeat. Given the document of each, also give their postings."""
    import pyarrow as pa
    import pyarrow.compute as pc

    coded = words.dictionary_encode()
    codes, totals = coded.indices.to_numpy(), np.zeros(len(coded.dictionary), np.int64)
    np.add.at(totals, codes, counts)
    distinct = pa.record_batch({"word": coded.dictionary, "count": totals})
    order = pc.sort_indices(distinct, [("count", "descending"), ("word", "ascending")]).to_numpy()
    ranked = from_arrow(coded.dictionary.take(order), totals[order])
    if documents is None:
        return ranked, None
    rows = np.argsort(order)[codes]
    entries = np.lexsort((documents, rows))
    starts = np.searchsorted(rows[entries], np.arange(len(ranked) + 1))
    return ranked, Postings(starts, documents[entries].astype(np.int32), counts[entries])


def added(results: Sequence[Filtered]) -> Counted:
    """The sum of the whole counts. Filters that all of them share stay in force."""
    model = next((result for result in results if result.versions), results[0])
    for result in results:
        _refuse_other_rule(result, model)
    notes = [note for result in results for note in result.notes]
    filters = model.options.filters
    if any(result.options.filters != filters for result in results):
        filters = Filters()
        notes.append("The counts had different filters, so the sum is of all their words.")
    every = joined([result.counts for result in results])
    by_document = [result.postings for result in results if result.postings is not None]
    if len(by_document) < len(results):
        if by_document:
            notes.append("Not all the counts were by document, so the sum is not.")
        counts, postings = summed(to_arrow(every), every.counts)
    else:
        firsts = np.cumsum([0, *(len(result.documents) for result in results)])
        ranges = np.concatenate([np.diff(part.starts) for part in by_document])
        counts, postings = summed(
            to_arrow(every).take(np.repeat(np.arange(len(every)), ranges)),
            np.concatenate([part.counts for part in by_document]),
            np.concatenate([part.documents + firsts[i] for i, part in enumerate(by_document)]),
        )
    counting = replace(model.options.counting, by_document=postings is not None)
    return Counted(
        counts,
        [document for result in results for document in result.documents],
        replace(model.options, filters=filters, counting=counting),
        postings=postings,
        notes=list(dict.fromkeys(notes)),
        sources=[path for result in results for path in result.counted.paths],
        versions=model.versions,
        inherited=[x for result in results for x in result.counted.caveats if x.kind == "crawl"],
    )


def rule_of(options: Options) -> tuple[object, ...]:
    """What decides a row. Most languages change nothing, so a language is judged by its effect."""
    rule = options.words
    if rule.pattern is not None:
        return rule.pattern, rule.keep_case, respelled("I", rule), options.counting.ngram
    return rule.rule, rules.words("I l'a qu'a un'a a-b", rule), options.counting.ngram


def _refuse_other_rule(result: Filtered, model: Filtered) -> None:
    """A bare list does not state its rule, but its words can show that it is not the model's."""
    if not (result.distinct_words and model.distinct_words):
        return
    options, said = model.options, None
    if result.versions:
        older, newer = sorted(int(each.versions["rule"]) for each in (result, model))
        has_changed = older != newer and rules.changed_since(older, options.words)
        if has_changed or rule_of(result.options) != rule_of(options):
            said = f"has {_rule(result)}"
    elif result.options.counting.ngram != options.counting.ngram and not options.words.pattern:
        said = f"has “{result.counts[:1].words()[0]:.80}”"
    elif model.versions and not options.words.pattern:
        for word in result.counts[:_WORDS_TRIED].words():
            if respelled(word, options.words) != word:
                said = f"has “{word:.80}”"
                break
    if said:
        ours = _rule(model) if model.versions else f"“{model.counts[:1].words()[0]:.80}”"
        raise InputError(
            f"Counts made by different word rules cannot be added. {_name(model)} has {ours};"
            f" {_name(result)} {said}. Count the texts again by one rule."
        )


def _rule(result: Filtered) -> str:
    return f"{rule_in_words(result.options)} (version {result.versions['rule']})"


def _name(result: Filtered) -> str:
    names = [*result.counted.sources[:1], *(document.name for document in result.documents[:1])]
    return f"{names[0]:.200}" if names else "a count"
