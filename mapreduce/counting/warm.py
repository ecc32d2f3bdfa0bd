"""Loads the kernel ahead of the work, for a process that will run many jobs."""

from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.word_count import rehearse
from mapreduce.options import WordOptions
from mapreduce.progress import Progress


def warm() -> None:
    """Load the kernel for every kind of count."""
    job = CountByDocument(WordOptions(), ngram=2)
    job.prepare(Progress())
    rehearse()
    rehearse(job)
