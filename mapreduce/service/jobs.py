"""The jobs that a worker has. A request names one, and gives its fields as JSON."""

import json
from typing import Any

from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.search import Neighbours, Search
from mapreduce.counting.word_count import WordCount
from mapreduce.engine.frames import FormError, require
from mapreduce.engine.job import Job
from mapreduce.options import Options

JOBS = {kind.__name__: kind for kind in (WordCount, CountByDocument, Search, Neighbours)}


def job_from(description: memoryview) -> Job[Any]:
    try:
        name, fields = json.loads(bytes(description))
        require(name in JOBS, f"this worker has no job called {name!r}")
        options = Options.parse(**fields["words"], ngram=fields.get("ngram"))
        require(fields.get("ngram", 1) is options.counting.ngram, "ngram must be a number")
        require(fields.get("window", 1) in range(1, 1000), "the window is out of range")
        require(list(map(str, phrase := fields.get("phrase", ["a"]))) == phrase != [], "no phrase")
        job: Job[Any] = JOBS[name](**fields | {"words": options.words})
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise FormError(f"The job's description cannot be used: {error}") from None
    return job
