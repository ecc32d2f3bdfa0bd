"""What can be asked of a job. Each answer is one table, for pages, downloads and the API alike."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from flask import Response, abort
from werkzeug.datastructures import MultiDict

from mapreduce.analysis.concordance import MAX_WIDTH, ORDERS, WIDTH, Concordance
from mapreduce.analysis.keywords import SIDES, keywords
from mapreduce.analysis.neighbours import MAX_WINDOW, WINDOW, neighbours
from mapreduce.analysis.trend import trend
from mapreduce.errors import OptionError
from mapreduce.options import Filters, Spec, specs
from mapreduce.progress import Progress
from mapreduce.queue.job import Job
from mapreduce.results import formats
from mapreduce.results.store import Stored
from mapreduce.results.table import Table
from mapreduce.settings import MIB, format_size
from mapreduce.web.context import jobs
from mapreduce.web.json_api.arguments import value
from mapreduce.web.submission import Values

# Sorting cuts the text of every line into words, which at either limit takes several seconds.
MAX_SORTED = 250_000
MAX_SORTED_BYTES = 3 * MIB

FILTERS = specs(Filters)
LISTS = {name: FILTERS[name] for name in ("ignore", "stopwords")}
WORD = {"word": Spec("text", "Word", "The word or phrase to look for.")}
LINES = {
    "order": Spec("text", "Order", "As in the text, or by the words on one side.", choices=ORDERS),
    "width": Spec("integer", "Width", "Characters on each side.", low=1, high=MAX_WIDTH),
}
NEAR = {"window": Spec("integer", "Window", "Words on each side.", low=1, high=MAX_WINDOW)}
RANKED = {"order": Spec("text", "Order", "As given, or most first.", choices=("text", "count"))}
COMPARED = {
    "reference": Spec("text", "Reference", "The id or the link of the job to compare with."),
    "side": Spec("text", "Side", "Whose typical words to list.", choices=SIDES),
}


@dataclass(frozen=True)
class Question:
    """One request about one job."""

    job: Job
    arguments: Values
    filtered: Callable[[], Stored]

    @cached_property
    def result(self) -> Stored:
        """The job's result, under the filters that the request asks for."""
        return self.filtered()

    def value(self, declared: dict[str, Spec], name: str, default: Any = None) -> Any:
        """One argument, checked. Without a default it must be given."""
        spec = declared[name]
        if (given := value(self.arguments, name, spec, default)) is None:
            raise OptionError(name, f"{spec.label} is missing. {spec.help}")
        return given

    def but(self, **arguments: object) -> "Question":
        """The same question with some arguments changed."""
        changed = {name: str(x) for name, x in arguments.items()}
        return replace(self, arguments=MultiDict(self.arguments.to_dict() | changed))

    @property
    def found(self) -> Concordance:
        self.job.require_done()
        return _concordance(self.job.folder / "result", self.value(WORD, "word"))

    @cached_property
    def reference(self) -> Job:
        typed = self.value(COMPARED, "reference").strip()
        linked = re.search(r"/jobs/([^/?#]+)", typed)
        if not (job := jobs().get(linked[1] if linked else typed)):
            raise OptionError("reference", "There is no job with that link or id on this server.")
        return job


@lru_cache(maxsize=8)
def _concordance(folder: Path, typed: str) -> Concordance:
    """What a search has found is kept for the next page of it."""
    return Concordance(typed, Stored(folder), Progress())


def _lines(asked: Question) -> Table:
    found, sort = asked.found, asked.value(LINES, "order", "text")
    if sort != "text" and (
        found.total > MAX_SORTED or found.survey.stretch_bytes > MAX_SORTED_BYTES
    ):
        raise OptionError(
            "order",
            f"{found.total:,} lines are too many to sort here: the limit is {MAX_SORTED:,},"
            f" or {format_size(MAX_SORTED_BYTES)} of lines in a script without spaces."
            " Look for a longer phrase, or use lexmill concordance --sort, which has no limit.",
        )
    return found.lines(sort, asked.value(LINES, "width", WIDTH))


def _neighbours(asked: Question) -> Table:
    return neighbours(asked.found, asked.result, asked.value(NEAR, "window", WINDOW))


def _trend(asked: Question) -> Table:
    return trend(asked.found, most_first=asked.value(RANKED, "order", "count") == "count")


def _keywords(asked: Question) -> Table:
    return keywords(asked.result, asked.reference.stored, asked.value(COMPARED, "side", "both"))


class Answer(NamedTuple):
    summary: str
    arguments: dict[str, Spec]
    table: Callable[[Question], Table]


# fmt: off
ANSWERS = {
    "concordance": Answer("Read a word or phrase in context", WORD | LINES, _lines),
    "neighbours": Answer("Rank a word's neighbours by log-Dice", WORD | NEAR | LISTS, _neighbours),
    "positions": Answer(
        "Count a word in each hundredth of the text", WORD, lambda x: x.found.positions()),
    "trend": Answer("Count a word in each document", WORD | RANKED, _trend),
    "by-document": Answer(
        "List documents' totals and top words", FILTERS, lambda x: x.result.table("documents")),
    "dispersion": Answer(
        "List each word's rate, range and DP", FILTERS, lambda x: x.result.table("dispersion")),
    "terms": Answer(
        "Read the document-term table in long form", FILTERS, lambda x: x.result.table("terms")),
    "keywords": Answer("Compare the job with another", COMPARED | FILTERS, _keywords),
    "zipf": Answer("Read count against rank", FILTERS, lambda x: x.result.table("zipf")),
}
# fmt: on


def download(name: str, format: str, asked: Question) -> Response:
    """All of an answer's rows, streamed."""
    if format not in formats.MEDIA_TYPES:
        abort(400, f"Format is {format!r}: it must be one of {', '.join(formats.MEDIA_TYPES)}.")
    chunks = formats.encode(ANSWERS[name].table(asked), format)
    response = Response(chunks, mimetype=formats.MEDIA_TYPES[format])
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.{format}")
    return response
