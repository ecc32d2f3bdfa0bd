"""The filters in a request, parsed in one way for pages, downloads and the API.

A filter that is given replaces the job's own, and a blank one turns it off. `also_ignore` adds to
the job's list instead, since that may be too long for an address.
"""

from typing import Any

from flask import abort, g, make_response, render_template, request
from werkzeug.datastructures import MultiDict

from mapreduce.errors import OptionError
from mapreduce.options import Filters, Options, specs
from mapreduce.queue.job import JobRecord
from mapreduce.results.wordlists import ignored_words
from mapreduce.views.stored import Paged
from mapreduce.web.context import in_api
from mapreduce.web.parts import part_in, part_of
from mapreduce.web.submission import Values, options_in

_NAMES = (*specs(Filters), "also_ignore")


def in_force(job: JobRecord, values: Values | None = None) -> Options:
    """The job's options under the filters in `values`, or under the address's valid ones."""
    return _applied(job.options, MultiDict(filters_in_query()) if values is None else values)


def filtered(job: JobRecord, values: Values | None = None) -> Paged:
    """The part of the job's result that is asked for, under the filters that are `in_force`."""
    try:
        part = part_of(job, part_in(values))
    except OptionError as error:
        if in_api():
            raise
        page = render_template("pages/no_part.html", job=job, problem=str(error))
        abort(make_response(page, 400))
    return part.filtered(**vars(in_force(job, values).filters))


def filters_in_query() -> dict[str, Any]:
    """The address's filters and part, for links to carry. A mistyped filter is left behind."""
    given = {name: "\n".join(request.args.getlist(name)) for name in _NAMES if name in request.args}
    part = {name: value for name, value in vars(part_in()).items() if value not in (None, ())}
    return {name: value for name, value in given.items() if name not in filter_faults()} | part


def filter_faults() -> dict[str, OptionError]:
    """What is wrong with each of the address's filters that cannot be applied."""
    if "filter_faults" not in g:
        g.filter_faults = {}
        for name in filter(request.args.get, _NAMES):
            try:
                _applied(Options(), MultiDict({name: "\n".join(request.args.getlist(name))}))
            except OptionError as error:
                g.filter_faults[name] = error
    return dict(g.filter_faults)


def _applied(options: Options, values: Values) -> Options:
    given = {name: value for name, value in options_in(values).items() if name in _NAMES}
    if more := values.get("also_ignore", "").strip():
        given["ignore"] = [*given.get("ignore", options.filters.ignore), more]
    options = options.replace(**given)
    ignored_words(Filters(stopwords=options.filters.stopwords), options.words)  # Is there one?
    return options
