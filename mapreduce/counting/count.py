"""Counts words with the kernel."""

from collections.abc import Sequence

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.engine.job import Outcome, run


def count(documents: Sequence[Document], context: Context) -> Outcome:
    """Count the documents' words."""
    return run(documents, context.options, context.progress)
