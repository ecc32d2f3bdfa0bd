"""The one way from a request to a job, for the form and the API alike.

Besides the options, a request may have `files`, `text`, `url`, `site` (a saved site or a JSON
graph), `sample` (a size), `ignore_file`, `name` and `backend`. A blank value means the default.
"""

from typing import Any

from werkzeug.datastructures import MultiDict

from mapreduce.documents import Upload
from mapreduce.errors import InputError, LimitError, OptionError
from mapreduce.options import GROUPS, Filters, Options, Spec, specs
from mapreduce.options.openapi import field_name as field_name
from mapreduce.queue.inputs import Inputs
from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import MAX_NAME
from mapreduce.results.wordlists import ignored_words
from mapreduce.settings import format_size
from mapreduce.sources.crawl.seeds import checked_url
from mapreduce.sources.crawl.urls import without_password
from mapreduce.sources.files import read_list
from mapreduce.web.context import client, jobs, key_for_new_job
from mapreduce.web.uploads import limits, upload_request

Values = MultiDict[str, str]

VISITOR_OPTIONS = {
    name: spec for group in GROUPS.values() for name, spec in specs(group).items() if not spec.local
}
SAMPLE = Spec("size", "Sample size", "Count a generated text of this size.", low=1)


def submit(values: Values) -> JobRecord:
    """Start a job from these fields and this request's files. Raises a LexmillError if not."""
    options = _options(values, Options())
    inputs = _inputs(values, options)
    jobs().admit(client(), inputs.sample_bytes or 0)
    return jobs().submit(
        upload_request().staging,
        inputs,
        options,
        name=values.get("name", "").strip() or _name_for(inputs),
        backend=values.get("backend") or "threads",
        key=key_for_new_job(),
        client=client(),
    )


def rerun(job: JobRecord, values: Values, base: Options | None = None) -> JobRecord:
    """Start a job on another's inputs. Options that `values` does not name are `base`'s."""
    return jobs().rerun(
        job,
        _options(values, base or Options()),
        name=values.get("name", "").strip() or job.name,
        backend=values.get("backend") or job.backend,
        key=key_for_new_job(),
        client=client(),
    )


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
    if "keyword" in given:  # The form has one box for them, with one on each line.
        lines = (line.strip() for text in given["keyword"] for line in text.splitlines())
        given["keyword"] = [line for line in lines if line]
    if lists := _ignore_lists():
        given["ignore"] = given.get("ignore", []) + lists
    options = base.replace(**given)
    # An unknown stop list is refused now, not after the count.
    ignored_words(Filters(stopwords=options.filters.stopwords), options.words)
    return options


def _ignore_lists() -> list[str]:
    """The text of uploaded ignore lists. It is kept with the options, so the files can go."""
    request, limit = upload_request(), jobs().settings.max_paste
    files = request.received("ignore_file")
    if sum(file.size for file in files) > limit:
        raise LimitError(f"An ignore list can be {format_size(limit)} at most (LEXMILL_MAX_PASTE).")
    return [read_list(Upload(file.name, str(request.staging.input / file.file))) for file in files]


def _inputs(values: Values, options: Options) -> Inputs:
    request, settings = upload_request(), jobs().settings
    files, sites = request.received("files"), request.received("site")
    text = "\n".join(typed for typed in values.getlist("text") if typed.strip()).encode()
    urls, samples = _filled(values, "url"), _filled(values, "sample")

    kinds = bool(files or text) + len(sites) + len(urls) + len(samples)
    if not kinds:
        raise InputError("There is nothing to count: choose a file, paste some text or give a URL.")
    if kinds > 1:
        raise InputError(
            "A job takes one kind of input: files and text, or a URL, or one saved site, or the"
            " sample. Clear the others."
        )
    inputs = Inputs(
        files=files,
        paste=request.staging.add("Pasted text", text) if text else None,
        sample_bytes=_sample_bytes(samples[0]) if samples else None,
        url=checked_url(urls[0], options, settings) if urls else None,
        site=sites[0] if sites else None,
    )
    too_many = len(files) > settings.max_files
    if too_many or inputs.size > settings.max_upload or len(text) > settings.max_paste:
        raise LimitError(limits(settings))
    if inputs.received and not inputs.size:
        which = f"{inputs.received[0].name} is" if len(files) < 2 else "All these files are"
        raise InputError(f"{which} empty, so there is nothing to count.")
    return inputs


def _sample_bytes(typed: str) -> int:
    try:
        return int(SAMPLE.convert(typed))
    except (ValueError, OverflowError) as error:
        raise OptionError("sample", f"{SAMPLE.label} is {typed!r}: {error}.") from None


def _name_for(inputs: Inputs) -> str:
    if inputs.sample_bytes:
        return f"Sample of {format_size(inputs.sample_bytes)}"
    first = inputs.url or inputs.received[0].name.strip() or "Upload"
    more = f" and {len(inputs.received) - 1:,} more" if len(inputs.received) > 1 else ""
    return first[: MAX_NAME - len(more)] + more
