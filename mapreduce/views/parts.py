"""A part of a finished count, or another grouping of it: the same count of some of its kept text.

A part is a whole result, so no view needs to know that it is shown one.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.errors import InputError
from mapreduce.options import Filters, Options
from mapreduce.options.parts import Part, conditions_in, field_in, without
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.summary import listed
from mapreduce.results.counted import Counted
from mapreduce.results.merging import as_counted, for_forms
from mapreduce.settings import Settings
from mapreduce.sources.inputs import read_inputs
from mapreduce.sources.kept_rows import KeptRows
from mapreduce.sources.ranges import FileBytes
from mapreduce.spool import Spool
from mapreduce.views.fields import DOCUMENT, columns_for, listed_fields, own_value, require_fields

_REMEMBERED = 8


def is_whole(counted: Counted, part: Part) -> bool:
    """Whether this part is the count as it stands. If so, its fields have been checked."""
    if any(x.refused or not x.takes_any for x in conditions_in(part.where).values()):
        return False
    if part.group_by not in (None, counted.options.reading.group_by or ""):
        return False
    if part.group_by == "" and not counted.knows_documents:
        return False
    check_part(counted, part)
    fields = list(map(field_in, part.where))
    return not fields or not any(_uncounted(x, fields, counted.options) for x in counted.documents)


def part_of(counted: Counted, part: Part) -> Counted:
    """For a count in memory, which remembers its latest parts. The part has its text."""
    context = Context(settings=Settings.from_environment(), spool=Spool())
    if part not in counted.memo:
        if not has_text(counted) and "text" not in counted.memo:
            counted.memo["text"] = _read_again(counted, context)
        for old in [key for key in counted.memo if key != "text"][: -_REMEMBERED + 1]:
            del counted.memo[old]
        counted.memo[part] = count_part(counted.memo.get("text", counted), part, context)
    return counted.memo[part]


def count_part(counted: Counted, part: Part, context: Context) -> Counted:
    """Count a part of the kept text. Rows that are chosen are copied to the context's spool."""
    from mapreduce.counting.count import count  # It loads the kernel.

    check_part(counted, part)
    options = _options_for(counted, part)
    documents = list(_chosen(counted, part, options.reading.group_by, context))
    found = count(documents, context.with_options(for_forms(options)))
    notes = [*counted.notes, *found.notes] if documents else [_nothing_matches(counted, part)]
    found = found._replace(notes=list(dict.fromkeys(notes)))
    taken = as_counted(found, context.with_options(options), sources=counted.paths)
    taken = replace(taken, keeps=(taken.keeps, counted.keeps))
    vars(taken)["caveats"] = counted.caveats  # What could not be read may have been of this part.
    return taken


def check_part(counted: Counted, part: Part) -> None:
    require_fields(counted, map(field_in, part.where), "where")
    require_fields(counted, filter(None, [part.group_by]), "group_by")


def _options_for(counted: Counted, part: Part) -> Options:
    """Those of a job that would count the same. No demonstration is repeated."""
    own = counted.options
    field = own.reading.group_by if part.group_by is None else part.group_by or None
    if field == DOCUMENT and DOCUMENT not in listed_fields(counted):
        field = None
    narrowed = [x for x, asked in conditions_in(part.where).items() if not asked.takes_any]
    return replace(own, filters=Filters()).replace(
        where=[*without(own.reading.where, *narrowed), *part.where],
        group_by=field,
        by_document=True if len(counted.documents) > 1 else None,
        range=own.counting.range and not (field and own.counting.lemmas),
        **dict.fromkeys(("on", "workers", "dask", "fail_one_map", "slow_one_map")),
    )


def _chosen(
    counted: Counted, part: Part, group_by: str | None, context: Context
) -> Iterator[Document]:
    conditions = conditions_in(part.where)
    fields = [*conditions, *filter(None, [group_by])]
    for index, document in enumerate(counted.documents):
        context.progress.check()
        if document.status != "counted":
            if not conditions:
                yield document
            continue
        own = {field: own_value(counted, index, field) for field in fields}
        if not all(x.holds(value) for field, x in conditions.items() if (value := own[field])):
            continue
        of_rows = {field: x for field, x in conditions.items() if not own[field]}
        document = document._replace(name=counted.names[index], group=own.get(group_by or ""))
        uncounted = _uncounted(document, fields, counted.options)
        if of_rows or uncounted:
            document = KeptRows(document).chosen(of_rows, uncounted, context)
        if document.rows != 0 or not conditions:
            yield document


def _uncounted(document: Document, fields: Sequence[str], options: Options) -> set[str]:
    """As in a new job, a field that chooses or groups is not counted, unless it is all the text."""
    if options.reading.field or len(document.counted_fields) < 2:
        return set()
    named = {x for field in fields for x in columns_for(field, document)}
    return named & {*document.counted_fields} if {*document.counted_fields} - named else set()


def _nothing_matches(counted: Counted, part: Part) -> str:
    asked = {field_in(condition).casefold() for condition in part.where}
    known = {x: values for x, values in listed_fields(counted).items() if x.casefold() in asked}
    said = [f"Values of {name} include: {listed(x)}." for name, x in known.items() if x]
    return " ".join([f"Nothing matches {', '.join(part.where)}.", *said])


def has_text(counted: Counted) -> bool:
    return all(document.text for document in counted.documents if document.status == "counted")


def text_of(counted: Counted) -> Sequence[Input]:
    """The text that was kept, or else the files that it came from."""
    inputs: Sequence[Input] = list(counted.documents) if has_text(counted) else counted.inputs
    if not inputs and counted.documents:
        raise InputError("This needs the text, and the count was loaded or sent without it.")
    require_unchanged(inputs)
    return inputs


def require_unchanged(inputs: Sequence[Input]) -> None:
    for each in inputs:
        if not _is_unchanged(each):
            raise InputError(
                f"This reads the text again, but {each.name} has changed or is gone. Count it"
                " again from a file, or ask for the table, or for `follow`, as you count it."
            )


def _read_again(counted: Counted, context: Context) -> Counted:
    context = replace(context, options=counted.options, spool=Spool())
    read = {x.name: x for x in read_inputs(text_of(counted), context)}
    documents = [
        x._replace(text=again.text, row_index=again.row_index) if (again := read.get(x.name)) else x
        for x in counted.documents
    ]
    return replace(counted, documents=documents, keeps=(context.spool, counted.keeps))


def _is_unchanged(each: Input) -> bool:
    try:
        if isinstance(each, File) and each.is_remote:
            FileBytes(each).open().close()  # That compares it with its listing.
        elif isinstance(each, File):
            status = os.stat(each.path)
            return (status.st_size, status.st_mtime_ns) == (each.size, each.modified)
        if isinstance(each, Document) and each.text and isinstance(each.text.source, str):
            return os.path.getsize(each.text.source) >= each.text.end
    except (OSError, UnreadableError):
        return False
    return not isinstance(each, Pipe)
