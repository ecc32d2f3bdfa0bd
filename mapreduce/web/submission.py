"""The one way from a request to a job, for the form and the API alike.

Besides the options, a request may have `files`, `text`, `url`, `site` (a saved site or a JSON
graph), `sample` (a size), `ignore_file`, `metadata` (a table), `name`, `backend`, `job` (the name
of a program) and `no_combiner`. A blank value means the default.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from werkzeug.datastructures import MultiDict

from mapreduce.crawling.seeds import checked_url, stored_kind
from mapreduce.crawling.urls import without_password
from mapreduce.documents import Upload, in_number_order
from mapreduce.errors import InputError, LimitError, OptionError
from mapreduce.options import GROUPS, Filters, JobOptions, Options, Spec, conflicts, specs
from mapreduce.options.openapi import field_name
from mapreduce.printable import and_more
from mapreduce.queue.inputs import InputFile, Inputs
from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import MAX_NAME
from mapreduce.results.merging import check_lemma_ranges
from mapreduce.results.wordlists import ignored_words
from mapreduce.settings import format_size
from mapreduce.sources.files import read_list
from mapreduce.sources.folders import clutter
from mapreduce.web.context import client, in_api, jobs, key_for_new_job
from mapreduce.web.uploads import limits, upload_request

Values = MultiDict[str, str]

VISITOR_OPTIONS = {
    name: spec for group in GROUPS.values() for name, spec in specs(group).items() if not spec.local
}
SAMPLE = Spec("size", "Sample size", "Count this much of Python's manual, repeated.", low=1)
NO_COMBINER = specs(JobOptions)["no_combiner"]
LIST_FILES = {"ignore_file": "ignore", "urls": "urls"}
"""The fields that take a list as a file, and the option that each adds to."""


def submit(values: Values) -> JobRecord:
    """Start a job from these fields and this request's files. Raises a LexmillError if not."""
    options = _options(values, Options())
    inputs = _inputs(values, options)
    _check(options, inputs)
    jobs().admit(client(), inputs.sample_bytes or 0)
    return jobs().submit(
        upload_request().staging,
        inputs,
        options,
        name=values.get("name", "").strip() or default_name(inputs, options),
        backend=values.get("backend") or "threads",
        **_program(values),
        key=key_for_new_job(),
        client=client(),
    )


def rerun(job: JobRecord, values: Values, base: Options | None = None) -> JobRecord:
    """Start a job on another's inputs. Options that `values` does not name are `base`'s."""
    options, inputs = _options(values, base or Options()), job.inputs
    urls = _filled(values, "url")
    if inputs.url or inputs.listed:
        if "url" in values:
            url = checked_url(urls[-1], options, jobs().settings) if urls else None
            inputs = replace(inputs, url=url, listed=not url)
        if not (inputs.url or options.crawl.urls):
            raise InputError("There is nothing to crawl: give a URL or a list of addresses.")
    elif urls or options.crawl.urls:
        raise InputError("This job counts its own input. To crawl addresses, start a new one.")
    _check(options, inputs)
    name = values.get("name", "").strip() or job.name
    return jobs().rerun(
        job,
        inputs,
        options,
        name=default_name(inputs, options) if has_default_name(job, name) else name,
        backend=values.get("backend") or job.backend,
        **_program(values, job if base else None),
        key=key_for_new_job(),
        client=client(),
        metadata=_staged(table) if (table := _metadata()) else None,
        once=not in_api(),
    )


def _program(values: Values, earlier: JobRecord | None = None) -> dict[str, Any]:
    """The program that these fields name. What they leave out is as in the earlier job."""
    name = values.get("job", earlier and earlier.program)
    typed = values.get("no_combiner", str(bool(earlier and earlier.no_combiner)))
    no_combiner = bool(typed) and NO_COMBINER.parse("no_combiner", typed)
    # The kernel always combines, so word count without that is the one in plain Python.
    return {"program": name or ("word_count" if no_combiner else None), "no_combiner": no_combiner}


def default_name(inputs: Inputs, options: Options) -> str:
    if inputs.sample_bytes:
        return f"Sample of {format_size(inputs.sample_bytes)}"
    addresses = filter(None, (inputs.url, *options.crawl.urls))
    names = [file.name.strip() or "Upload" for file in inputs.received]
    names = in_number_order(names, str)
    first, *others = [name for name in names if not clutter(name)] or names or addresses
    more = and_more(len(others))
    return " ".join(first[: MAX_NAME - len(more)].split()) + more


def has_default_name(job: JobRecord, name: str) -> bool:
    """Whether this is the name that the job's input gave it, and not one that somebody chose."""
    return name == default_name(job.inputs, job.options)


def options_in(values: Values) -> dict[str, Any]:
    """The options that these fields name, ready for `Options.replace`."""
    given: dict[str, Any] = {}
    for name, spec in VISITOR_OPTIONS.items():
        if field_name(name) in values:
            filled = _filled(values, field_name(name))
            given[name] = filled if spec.kind == "texts" else filled[-1] if filled else None
    return given


def _filled(values: Values, field: str) -> list[str]:
    return [value.strip() for value in values.getlist(field) if value.strip()]


def _options(values: Values, base: Options) -> Options:
    given = options_in(values)
    if given.get("root_url"):
        given["root_url"] = without_password(given["root_url"])
    for name, texts in given.items():
        # The form has one box for each, with an entry on each line. A whole list is one entry.
        if VISITOR_OPTIONS[name].kind == "texts" and name not in LIST_FILES.values():
            lines = (line.strip() for text in texts for line in text.splitlines())
            given[name] = [line for line in lines if line]
    for field, name in LIST_FILES.items():
        if lists := _uploaded_lists(field):
            given[name] = given.get(name, []) + lists
    return base.replace(**given)


def _check(options: Options, inputs: Inputs) -> None:
    """Refuse now what would otherwise fail in the runner. The job table checks a job's program."""
    conflicts.check(options)
    check_lemma_ranges([_staged(file) for file in inputs.files], options)
    ignored_words(Filters(stopwords=options.filters.stopwords), options.words)


def _uploaded_lists(field: str) -> list[str]:
    """The text of uploaded lists. It is kept with the options, so the files can go."""
    files, limit = upload_request().received(field), jobs().settings.max_paste
    if sum(file.size for file in files) > limit:
        raise LimitError(f"A list can be {format_size(limit)} at most (LEXMILL_MAX_PASTE).")
    lists = [read_list(_staged(file)) for file in files]
    for file in files:
        Path(_staged(file).path).unlink()  # A list of addresses may hold passwords.
    return lists


def _metadata() -> InputFile | None:
    tables = upload_request().received("metadata")
    if len(tables) > 1:
        raise OptionError("metadata", "A job takes one table of metadata.")
    return tables[0] if tables else None


def _staged(file: InputFile) -> Upload:
    return file.within(upload_request().staging.folder)


def _inputs(values: Values, options: Options) -> Inputs:
    request, settings = upload_request(), jobs().settings
    files, sites = request.received("files"), request.received("site")
    text = "\n".join(typed for typed in values.getlist("text") if typed.strip()).encode()
    urls, samples = _filled(values, "url"), _filled(values, "sample")

    counted = [kind for kind, given in (("files", files), ("pasted text", text)) if given]
    kinds = [" with ".join(counted)] if counted else []
    kinds += ["a URL" for _ in urls]
    if options.crawl.urls and not urls:
        kinds.append("a list of addresses")
    kinds += [f"the saved site {site.name}" for site in sites]
    _require_one_kind(kinds + ["a sample" for _ in samples])
    # Whoever sets crawl options and drops one zip or graph means it to be crawled.
    alone = len(files) == 1 and not text and options.crawl.chosen
    if alone and stored_kind(_staged(files[0]), options.crawl):
        files, sites = (), files
    inputs = Inputs(
        files=files,
        paste=request.staging.add("Pasted text", text) if text else None,
        sample_bytes=SAMPLE.parse("sample", samples[0]) if samples else None,
        url=checked_url(urls[0], options, settings) if urls else None,
        listed=bool(options.crawl.urls) and not urls,
        site=sites[0] if sites else None,
        metadata=_metadata(),
    )
    too_many = len(files) > settings.max_files
    if too_many or inputs.size > settings.max_upload or len(text) > settings.max_paste:
        raise LimitError(limits(settings))
    if inputs.received and not inputs.size:
        which = f"{inputs.received[0].name} is" if len(files) < 2 else "All these files are"
        raise InputError(f"{which} empty, so there is nothing to count.")
    return inputs


def _require_one_kind(given: list[str]) -> None:
    if not given:
        raise InputError("There is nothing to count: choose a file, paste some text or give a URL.")
    if len(given) > 1:
        raise InputError(
            f"A job takes one kind of input, and this has {', '.join(given[:-1])} and {given[-1]}."
            " Clear all but one."
        )
