"""The page that follows a word through this job's splits, map tasks, reducers and Combiner."""

import json

from flask import Blueprint, render_template, request

from mapreduce import pipeline, rules
from mapreduce.context import Context
from mapreduce.queue.job import JobRecord
from mapreduce.results.search import count_of, row_of
from mapreduce.settings import MIB
from mapreduce.trace import Trace
from mapreduce.web.context import finished_job, jobs
from mapreduce.web.scans import kept_answer

blueprint = Blueprint("how", __name__)

QUICK_BYTES = 8 * MIB
QUICK_DOCUMENTS = 10_000
"""Up to these, a text is counted again within the request. A larger one goes to a runner."""
LONGEST_LINKED = 200
"""A word can be longer than an address."""


@blueprint.get("/jobs/<job_id>/how")
def show(job_id: str) -> str:
    job = finished_job(job_id)
    typed = request.args.get("follow", "").strip()
    # Only word count can follow a word. A job with a program of its own has run that too.
    own = job.stored.trace if typed else job.trace
    word, forms = _counted_as(typed, job) if typed else (next(iter(own.followed), None), {})
    trace = own if word is None or word in own.followed else _following(job, word)
    return render_template(
        "pages/how.html",
        job=job,
        program=None if typed else job.program,
        trace=trace,
        counters=own.counters,
        typed=typed,
        forms=forms,
        word=word if word in trace.followed else None,
        offered=[each for each in job.stored.trace.followed if len(each) <= LONGEST_LINKED],
        parts=[count for record in trace.maps if (count := record.sample.get(word or ""))],
        reducer=next((i for i, record in enumerate(trace.reduces) if word in record.sample), None),
    )


def _counted_as(typed: str, job: JobRecord) -> tuple[str | None, dict[str, int]]:
    """The word or phrase that the tasks counted for this, if any, and its lemma's forms.

    Tasks count forms. So a lemma that is not itself in the text is followed by its commonest form.
    """
    counted, rule = job.stored.counted, job.options.words
    spellings = typed, " ".join(rules.words(typed, rule))
    if counted.forms is None:
        return next((each for each in spellings if count_of(counted.counts, each)), None), {}
    words, starts = counted.forms
    for spelling in spellings:
        form, lemma = row_of(words, spelling), row_of(counted.counts, spelling)
        if lemma is None and form is not None:
            lemma = int(starts.searchsorted(form, "right")) - 1
        if lemma is not None:
            forms = dict(words[starts[lemma] : starts[lemma + 1]])
            return spelling if spelling in forms else next(iter(forms)), forms
    return None, {}


def _following(job: JobRecord, word: str) -> Trace:
    """Tasks keep only a few of their pairs, so the same splits are counted again for this one."""
    size = job.stored.trace.maps[-1].end * job.options.counting.ngram
    if size > QUICK_BYTES or len(job.stored.documents) > QUICK_DOCUMENTS:
        folder = kept_answer(job, {"word": word}, "follow")
        return Trace.from_dict(json.loads((folder / "trace.json").read_bytes()))
    return pipeline.follow(job.stored, word, Context(settings=jobs().settings, trusted=False))
