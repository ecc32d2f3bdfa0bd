"""The jobs that a worker has. A request names one, and gives its fields as JSON."""

import json
from operator import index
from typing import Any

from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.search_jobs import Matches, Neighbours, Search, Survey
from mapreduce.counting.word_count import WordCount
from mapreduce.engine.frames import FormError, require
from mapreduce.engine.job import UNLIMITED, Job
from mapreduce.options import Options
from mapreduce.terms import MAX_TERMS, Term

JOBS = {
    kind.__name__: kind
    for kind in (WordCount, CountByDocument, Search, Survey, Matches, Neighbours)
}


def job_from(description: memoryview) -> Job[Any]:
    try:
        name, fields = json.loads(bytes(description))
        require(name in JOBS, f"this worker has no job called {name!r}")
        options = Options.parse(**fields["words"], ngram=fields.get("ngram"))
        require(fields.get("ngram", 1) is options.counting.ngram, "ngram must be a number")
        require(fields.get("window", 1) in range(1, 1000), "the window is out of range")
        require(all(0 <= index(x) < UNLIMITED for x in fields.get("parts", ())), "bad parts")
        if "terms" in fields:
            fields["terms"] = [
                Term(str(text), bool(wild), Options.parse(lemmas=code).counting.lemmas, bool(form))
                for text, wild, code, form in fields["terms"]
            ]
            require(0 < len(fields["terms"]) <= MAX_TERMS, "too few or too many terms")
        job: Job[Any] = JOBS[name](**fields | {"words": options.words})
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise FormError(f"The job's description cannot be used: {error}") from None
    return job
