"""A job's views as tables, for its pages, their downloads and the API alike."""

import json
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from werkzeug.datastructures import MultiDict

from mapreduce.context import Context
from mapreduce.counts import Integers
from mapreduce.errors import OptionError
from mapreduce.exports.table import Table
from mapreduce.options.parts import Part
from mapreduce.queue.job import JobRecord
from mapreduce.results.filtering import Filtered
from mapreduce.settings import MIB
from mapreduce.views import scans
from mapreduce.views.catalog import VIEWS, View
from mapreduce.views.concordance import Concordance, text_start
from mapreduce.views.stored import Paged
from mapreduce.web.context import find_job
from mapreduce.web.explore.keywords import keywords_of
from mapreduce.web.filters import filtered, in_force
from mapreduce.web.parts import SMALL_BYTES, SMALL_DOCUMENTS, is_large, part_in, part_of, plainly
from mapreduce.web.scans import kept_answer
from mapreduce.web.submission import Values

_IN_ADDRESSES = {"lines": "concordance", "documents": "by-document"}
ADDRESSES: dict[str, View] = {
    _IN_ADDRESSES.get(view.name, view.name): view
    for view in VIEWS.values()
    if view.name != "words"  # The words have routes of their own, with a search.
}

FEW_SORTED = 50_000
FEW_SORTED_BYTES = MIB
"""Sorting cuts the text of each occurrence into words again. In Chinese that is a whole line."""
MAX_SORTED = 1_000_000
"""Their order is kept on the disk, at 32 bytes a line."""


class JobConcordance(Concordance):
    """A query in a stored job. A large text's passes are a runner's work, and all are kept."""

    def __init__(
        self, typed: str, result: Filtered, job: JobRecord, part: Part | None = None
    ) -> None:
        """`result` is that `part` of the job, which by default is the one in the address."""
        super().__init__(typed, result, Context())
        self.job, self.part = job, part or part_in()

    def of(self, typed: str) -> Self:
        return type(self)(typed, self.result, self.job, self.part)

    @cached_property
    def large(self) -> bool:
        return is_large(self.result)

    @property
    def sortable(self) -> bool:
        return self.total <= MAX_SORTED

    def _answer(self, question: scans.Question) -> scans.Arrays:
        sorting = question["scan"] == "sorted"
        if sorting and not self.sortable:
            raise OptionError(
                "order",
                f"{self.total:,} lines are too many to sort here: the limit is {MAX_SORTED:,}."
                " Look for a longer phrase, or use lexmill concordance --sort, which has no limit.",
            )
        slow = self.large or (
            sorting and (self.total > FEW_SORTED or self.survey["bytes"].sum() > FEW_SORTED_BYTES)
        )
        return _scanned(self.job, question, slow, self.part)

    def places(self, span: range) -> Iterator[Integers]:
        """A common word's first lines lie near the start, so they need not wait for the survey."""
        if not (span and self.large):
            return super().places(span)
        near_start = span.stop * self.result.counted.text_bytes < self.total * SMALL_BYTES
        if near_start and not (self.has_rows and len(self.query.terms) > 1):
            start = text_start(self.result.documents[:SMALL_DOCUMENTS], SMALL_BYTES)
            places = np.concatenate(list(self.search(start, range(span.start, span.stop + 1))))
            # The start may end inside a word, so its last occurrence only vouches for the others.
            if len(places) > len(span) and (places[-1, ::2] != places[-2, ::2]).any():
                return iter([places[:-1]])
        return self.surveyed_places(span)


def _scanned(job: JobRecord, question: scans.Question, slow: bool, part: Part) -> scans.Arrays:
    if slow:
        return scans.load(kept_answer(job, question | {"part": vars(plainly(job, part))}))
    return _remembered(job.folder, json.dumps(question), part)


@lru_cache(maxsize=16)
def _remembered(folder: Path, question: str, part: Part) -> scans.Arrays:
    return scans.scan(part_of(find_job(folder.name), part), json.loads(question), Context())


def arguments_of(view: View, values: Values) -> dict[str, Any]:
    """The view's arguments, checked. A form may have two controls for one: the last filled wins."""
    given: dict[str, Any] = {}
    for name, spec in view.arguments.items():
        filled = [value for value in values.getlist(name) if value.strip()] or None
        given[name] = filled[-1] if filled and spec.kind != "texts" else filled
    return view.parse(**given)


def with_documents(job: JobRecord, values: Values) -> Paged:
    """A job's own grouping does not take its documents away. Only that of an address does."""
    return filtered(job, MultiDict([("group_by", ""), *values.items(multi=True)]))


def table_of(view: View, job: JobRecord, values: Values) -> Table:
    """The view's table, under the arguments, the part and the filters in `values`."""
    arguments, part = arguments_of(view, values), part_in(values)
    if view.of == "comparison":
        return keywords_of(job, part, in_force(job, values).filters, **arguments)
    result = with_documents(job, values) if view.name == "documents" else filtered(job, values)
    if view.of == "word":
        found = JobConcordance(arguments.pop("word"), result, job, part)
        return view.headed(view.build(found, **arguments), result)
    if view.reads_text:
        question = {"scan": "table", "view": view.name, **arguments}
        return view.headed(scans.table_in(_scanned(job, question, is_large(result), part)), result)
    return view.table(result, **arguments)
