"""Adds rows up: those of several counts, or those of one count that share a lemma."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counts import Counts, Integers, Postings, stable_order
from mapreduce.documents import Document, Input, Upload, natural_order
from mapreduce.errors import InputError
from mapreduce.formats import BY_ENDING, FORMATS
from mapreduce.lemmas import lemmas_of, rule_for_forms
from mapreduce.options import Filters, Options, ReadOptions, conflicts
from mapreduce.readers.identify import ending_of
from mapreduce.results.columns import joined, take
from mapreduce.results.counted import Counted, Forms
from mapreduce.results.filtering import Filtered
from mapreduce.results.methods import lemma_version, rule_in_words
from mapreduce.results.wordlists import respelled

if TYPE_CHECKING:  # It loads the kernel.
    from mapreduce.counting.count import Count

_WORDS_TRIED = 5000


class Sums(NamedTuple):
    """Each word once, commonest first."""

    counts: Counts
    rows: Integers
    """The row that each of the words that were summed went to."""

    @classmethod
    def of(cls, words: Counts) -> "Sums":
        from mapreduce.kernel.ranking import ranking
        from mapreduce.kernel.table import summed

        # A copy is writable, as the kernel was compiled to expect.
        distinct, [rows] = summed([joined([words])])
        order, ranks = ranking(distinct), np.empty(len(distinct), np.int64)
        ranks[order] = np.arange(len(order))
        return cls(take(distinct, order.astype(np.int64)), ranks[rows])

    def column(self, amounts: Integers) -> Integers:
        sums = np.zeros(len(self.counts), np.int64)
        np.add.at(sums, self.rows, amounts)
        return sums

    def postings(self, lengths: Integers, documents: Integers, counts: Integers) -> Postings:
        """Sum postings too. `lengths` is the number of entries of each word before the sum."""
        width = int(documents.max(initial=0)) + 1
        cells, which = np.unique(np.repeat(self.rows, lengths) * width + documents, False, True)
        sums = np.zeros(len(cells), np.int64)
        np.add.at(sums, which, counts)
        starts = np.searchsorted(cells, np.arange(len(self.counts) + 1) * width)
        return Postings(starts, (cells % width).astype(np.int32), sums)


def check_lemma_ranges(inputs: Sequence[Input | Upload], options: Options) -> None:
    """Refuse ranges that postings by document cannot give. Ask before the count, and after it
    for the tables that only reading finds, such as those in an archive."""
    if options.counting.lemmas and options.counting.range:
        conflicts.check(options, any(_is_table(each, options.reading) for each in inputs))


def _is_table(input: Input | Upload, reading: ReadOptions) -> bool:
    if isinstance(input, Document):
        return bool(input.rows)
    format = reading.as_ or BY_ENDING.get(ending_of(input.name))
    return format in FORMATS and FORMATS[format].has_rows and reading.wants(input.name)


def side_by_side(here: Counts, there: Counts) -> tuple[Counts, Integers]:
    """Every word of either, those of `here` first, with its count here; and its count there."""
    from mapreduce.kernel.table import summed

    both, [_, rows] = summed([joined([here]), joined([there])])
    counts = np.zeros(len(both), np.int64)
    counts[rows] = there.counts
    return replace(both, counts=both.counts - counts), counts


def for_forms(options: Options) -> Options:
    """Lemmas are looked up after the count, which must keep what the lookup needs."""
    if not (language := options.counting.lemmas):
        return options
    counting = options.counting
    counting = replace(counting, by_document=counting.by_document or counting.range)
    return replace(options, words=rule_for_forms(language, options.words), counting=counting)


def as_counted(found: "Count", context: Context, **origin: Any) -> Counted:
    """What a count `for_forms` found, under its lemmas if the options ask for those."""
    counted = Counted(**found._asdict(), options=context.options, keeps=context.spool, **origin)
    return with_lemmas(counted) if context.options.counting.lemmas else counted


def with_lemmas(counted: Counted) -> Counted:
    """The count under its words' dictionary forms.

    Ranges cannot be added up, since a document may have two forms of a word, so they are taken
    from postings by document. Those are dropped again unless the options ask for them.
    """
    options, postings, ranges = counted.options, counted.postings, None
    assert options.counting.lemmas
    sums = Sums.of(lemmas_of(counted.counts, options.counting.lemmas, options.words))
    if postings is not None:
        postings = sums.postings(*postings.columns())
    if options.counting.range:
        check_lemma_ranges(counted.documents, options)
        assert postings is not None
        ranges = np.diff(postings.starts)
        postings = postings if options.counting.by_document else None
    order = stable_order(sums.rows)
    starts = np.searchsorted(sums.rows[order], np.arange(len(sums.counts) + 1))
    return replace(
        counted,
        counts=sums.counts,
        postings=postings,
        ranges=ranges,
        forms=Forms(take(counted.counts, order), starts),
        versions=counted.versions | lemma_version(),
    )


def added(results: Sequence[Filtered]) -> Counted:
    """The sum of the whole counts. Filters that all of them share stay in force."""
    model = next((result for result in results if result.versions), results[0])
    for result in results:
        _refuse_other_rule(result, model)
    parts = [result.counted for result in results]
    notes = [note for result in results for note in result.notes]
    filters = model.options.filters
    if any(result.options.filters != filters for result in results):
        filters = Filters()
        notes.append("The counts had different filters, so the sum is of all their words.")

    def all_have(what: str, values: Sequence[object]) -> bool:
        if 0 < (having := sum(value is not None for value in values)) < len(parts):
            notes.append(f"Not all the counts had {what}, so the sum has none.")
        return having == len(parts)

    sums = Sums.of(joined([part.counts for part in parts]))
    ranges = postings = groups = None
    if all_have("ranges", [part.ranges for part in parts]):
        ranges = sums.column(np.concatenate([x.ranges for x in parts if x.ranges is not None]))
    fields = {x.casefold() for part in parts if (x := part.options.reading.group_by)}
    if len(fields) > 1:
        notes.append("The counts were grouped by different fields, so the sum has no groups.")
    elif all_have("groups", [part.groups for part in parts]):
        groups = sorted({label for part in parts for label in part.labels}, key=natural_order)
    by_document = [part.postings if part.groups is None else None for part in parts]
    if groups is not None or all_have("counts by document", by_document):
        postings = sums.postings(*_entries(parts, groups))
    counting = replace(
        model.options.counting, by_document=postings is not None, range=ranges is not None
    )
    options = replace(model.options, filters=filters, counting=counting)
    return Counted(
        sums.counts,
        [document for part in parts for document in part.documents],
        options if groups else options.replace(group_by=None),
        postings=postings,
        notes=list(dict.fromkeys(notes)),
        sources=[path for part in parts for path in part.paths],
        versions=model.versions,
        ranges=ranges,
        groups=groups,
        inherited=[caveat for part in parts for caveat in part.caveats if caveat.kind == "crawl"],
    )


def _entries(parts: list[Counted], groups: list[str] | None) -> list[Integers]:
    """All their postings' columns. Groups of one name are one group; documents stay apart."""
    columns, first = [], 0
    places = {label: place for place, label in enumerate(groups or ())}
    for part in parts:
        lengths, owners, counts = part.need_postings().columns()
        moved = np.array([places.get(x, first + i) for i, x in enumerate(part.labels)], np.int64)
        columns.append((lengths, moved[owners], counts))
        first += len(part.labels)
    return [np.concatenate(column) for column in zip(*columns, strict=True)]


def rule_of(options: Options) -> tuple[object, ...]:
    """A value that is equal for options that count alike.

    Most languages change nothing, so the rule is compared by what it makes of a sample.
    """
    rule, counting = options.words, options.counting
    unit = counting.ngram, counting.lemmas, counting.ngram > 1 and rule.within_sentences
    if rule.pattern is not None:
        return unit, rule.pattern, rule.keep_case, respelled("I", rule)
    return unit, rule.rule, rules.words("I l'a qu'a un'a a-b", rule)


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
