"""The Python API for questions about a text: words in context, and keywords."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mapreduce.api.session import Session, Sources, session
from mapreduce.errors import InputError, OptionError
from mapreduce.options import Filters, Options, specs
from mapreduce.options.parts import Part
from mapreduce.progress import Progress
from mapreduce.views.catalog import VIEWS, find_view

if TYPE_CHECKING:
    from mapreduce.exports.table import Table
    from mapreduce.results.filtering import Filtered
    from mapreduce.views.result import Result


def concordance(
    word: str,
    *sources: Sources | Result,
    table: str = "lines",
    limit: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """A word or phrase in context. `table` may also be matches, neighbours, positions or trend.

    Lines take `sort`, `width` and `show`, neighbours `window`, and a trend `sort` and `compare`.
    The source may be a result, of which `where` and `group_by` then take a part.
    """
    rows, _ = look_up(word, sources, table, options, progress)
    return rows[:limit].loaded()


def look_up(
    word: str,
    sources: Sequence[Any],
    table: str,
    options: dict[str, Any],
    progress: Progress | None,
) -> tuple[Table, Result]:
    """A view of a word, whose lines are made as they are read, and the count that it took."""
    from mapreduce.views.concordance import Concordance

    view = find_view(table, "word")
    arguments = view.take_arguments(options, word=word)
    part = Part.take(options) if any(map(_is_result, sources)) else None
    # A query is cut into the text's single words, so those are what is counted.
    with session(options | {"ngram": None}, progress) as job:
        result = job.count(sources) if part is None else _part_of(sources, part, job)
        rows = view.build(Concordance(arguments.pop("word"), result, job.context), **arguments)
    return replace(view.headed(rows, result), inputs=result.counted.paths), result


def keywords(
    *sources: Sources | Result,
    reference: Sources | Result | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """The words that set a text apart from a reference. Either may be a result already.

    A reference that is a saved count or a frequency list is read as counts. With no reference,
    the rows that `where` or `group` chooses are compared with the rest, or `against` other groups.
    """
    references = reference if isinstance(reference, list | tuple) else [reference]
    return compare(sources, [] if reference is None else references, options, progress)[0]


def compare(
    sources: Sequence[Any],
    references: Sequence[Any],
    options: dict[str, Any],
    progress: Progress | None,
) -> tuple[Table, list[Filtered]]:
    """The table of keywords, and the counts that it took."""
    from mapreduce.views.keywords import compared, saved_reference

    asked = VIEWS["keywords"].take_arguments(options)
    if asked.get("group") and not options.get("group_by"):
        options["by_document"] = True
    saved, is_counted = saved_reference(references), any(map(_is_result, sources))
    part = Part.take(options if is_counted else options.copy())
    if not (references or asked.get("group")):
        if not part.where:
            advice = "give `reference`, or choose a part of some files with `where` or `group`"
            raise OptionError("reference", f"There is nothing to compare with: {advice}.")
        if "-" in sources:
            raise OptionError(
                "where",
                "Standard input cannot be read again for the rows that `where` leaves out."
                " Choose the part with `group_by` and `group`, or name a file.",
            )
    counts: dict[Part | None, Filtered] = {}
    with session(options, progress) as job:
        chosen = job.context.options

        def count(some: Part) -> Filtered:
            if some not in counts and is_counted:
                counts[some] = _part_of(sources, some, job, needs_text=False)
            elif some not in counts:
                context = job.context.with_options(chosen.replace(where=some.where))
                counts[some] = replace(job, context=context).count(sources, keep_text=False)
            return counts[some]

        count(part)
        if references:
            # The choice of rows is the source's: a reference need not even have those fields.
            whole = chosen.replace(where=None, metadata=None, group_by=None, by_document=None)
            other = replace(job, context=job.context.with_options(whole))
            counts[None] = _counted(other, references) if saved is None else saved
        _drop_notes_on_the_other_side(list(counts.values()), chosen)
        table = compared(count, part, counts.get(None), **asked)
    # A part's notes are the whole's too.
    told = list(counts.values())[0 if references else -1 :]
    return replace(table, inputs=[x for result in told for x in result.counted.paths]), told


def _part_of(sources: Sequence[Any], part: Part, job: Session, needs_text: bool = True) -> Result:
    """A part of a result, under the call's filters as well as its own."""
    if len(sources) > 1:
        raise InputError("A result cannot join other sources. Add results up with +.")
    result: Result = sources[0].taking(part, needs_text)
    chosen = job.context.options.chosen()
    return result.filtered(**{name: x for name, x in chosen.items() if name in specs(Filters)})


def _drop_notes_on_the_other_side(counts: Sequence[Filtered], options: Options) -> None:
    """An encoding for one document is in use if either side has that document."""
    notes_if_unused = options.reading.notes_if_unused
    names = [document.name for result in counts for document in result.documents]
    untrue = {*notes_if_unused([])} - {*notes_if_unused(names)}
    for result in counts:
        result.notes = [note for note in result.notes if note not in untrue]


def _counted(job: Session, given: Sequence[Any]) -> Filtered:
    is_counted = len(given) == 1 and _is_result(given[0])
    return given[0] if is_counted else job.count(given, keep_text=False)


def _is_result(source: object) -> bool:
    from mapreduce.views.result import Result

    return isinstance(source, Result)
