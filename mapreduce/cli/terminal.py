"""What commands say on standard error: progress, warnings, and the exit status."""

from __future__ import annotations

import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from mapreduce.documents import Document
from mapreduce.options import Filters, specs
from mapreduce.options.wording import for_command
from mapreduce.printable import plural, printable
from mapreduce.progress import COMPILING, Progress
from mapreduce.settings import format_size

if TYPE_CHECKING:
    from mapreduce.results.filtering import Filtered

PARTIAL = 3
_QUIET_SECONDS = 0.7
"""Work that ends sooner shows no bar, and does not pay for loading one."""
_NAMES_SHOWN = 10


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Give a progress that, on a terminal, shows as a bar if the work takes a while."""
    progress, ended = Progress(), threading.Event()
    watcher = threading.Thread(target=_watch, args=(progress, ended), daemon=True)
    watcher.start()
    try:
        yield progress
    finally:
        ended.set()
        watcher.join()


def finish(result: Filtered) -> None:
    """Say what the user should know about a count. With no words, its note has the reason."""
    documents = result.documents if result.total_words or result.counted.partial else ()
    finish_reading(documents, [*result.notes, *filter(None, [result.removed_note])])


def finish_unfiltered(*results: Filtered) -> None:
    """Warn of what each count met. The table was not its words, so its filters go unmentioned."""
    with ExitStack() as each:  # The first partial result must not silence the next.
        for result in reversed(results):
            each.callback(finish, result.filtered(**dict.fromkeys(specs(Filters))))


def finish_reading(documents: Sequence[Document], notes: Iterable[str]) -> None:
    """Warn of what the reading met, and exit with 3 if a file or a row was not read.

    A crawl that stopped at the limit it was given has done what was asked.
    """
    names_by_warning = defaultdict(list)
    for document in documents:
        if document.reason:
            names_by_warning[document.status, document.reason].append(document.name)
        if document.undecodable:
            lost = plural(document.undecodable, "byte")
            warning = f"{lost} could not be read as {document.encoding}."
            names_by_warning["counted", warning].append(document.name)
    for (status, reason), names in names_by_warning.items():
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        label = {"counted": "Note on", "skipped": "Skipped", "failed": "Could not read"}[status]
        warn(f"{label} {', '.join(names[:_NAMES_SHOWN])}{more}: {reason}")
    for note in notes:
        warn(note)
    if bad := sum(document.bad_rows for document in documents):
        warn(f"The result is partial: {plural(bad, 'row')} could not be read.")
    if bad or any(document.status == "failed" for document in documents):
        raise click.exceptions.Exit(PARTIAL)


def warn(message: str) -> None:
    click.echo(printable(for_command(message)), err=True)


def _watch(progress: Progress, ended: threading.Event) -> None:
    if ended.wait(_QUIET_SECONDS):
        return
    if sys.stderr.isatty():
        _draw(progress, ended)
        return
    while progress.phase != COMPILING:
        if ended.wait(_QUIET_SECONDS):
            return
    warn(f"{COMPILING}...")


def _draw(progress: Progress, ended: threading.Event) -> None:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[amount]}", markup=False),
    )
    display = rich.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    with display:
        while not ended.is_set():
            task = display.add_task(
                progress.phase or "Starting",
                total=progress.total,
                completed=progress.done,
                amount=_amount(progress),
            )
            ended.wait(0.1)
            display.remove_task(task)


def _amount(progress: Progress) -> str:
    numbers = [progress.done] if progress.total is None else [progress.done, progress.total]
    if progress.unit == "bytes":
        return " of ".join(map(format_size, numbers))
    amount = f"{' of '.join(f'{n:,}' for n in numbers)} {progress.unit}" if progress.unit else ""
    return printable(f"{amount} {progress.detail[:60]}")
