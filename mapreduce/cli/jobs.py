"""`lexmill jobs`: the operator's view of every job in a data folder."""

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mapreduce.cli.serve import data_dir_option
from mapreduce.errors import InputError
from mapreduce.printable import printable
from mapreduce.settings import Settings, format_size

if TYPE_CHECKING:
    from mapreduce.queue.table import JobTable


@click.group()
def jobs() -> None:
    """List and delete the web app's jobs. The server may be running.

    \b
    lexmill jobs list
    lexmill jobs delete 5f0c2a9e41d7b8c3a6e1f04d9b7c2e58
    """


@jobs.command("list")
@data_dir_option
@click.option("--format", type=click.Choice(["table", "json"]), default="table")
def list_jobs(data_dir: Path | None, format: str) -> None:
    """List everybody's jobs, newest first."""
    newest = _open(data_dir).newest()
    if format == "json":
        names = ("id", "name", "state", "error", "kind", "created", "size", "total_words")
        click.echo(json.dumps([{name: getattr(job, name) for name in names} for job in newest]))
        return
    click.echo(f"{'ID':32}  {'STATE':9}  {'CREATED':16}  {'SIZE':>10}  NAME")
    for job in newest:
        created = f"{datetime.fromtimestamp(job.created):%Y-%m-%d %H:%M}"
        size = format_size(job.size)
        click.echo(f"{job.id}  {job.state:9}  {created}  {size:>10}  {printable(job.name)}")


@jobs.command("delete")
@data_dir_option
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def delete_jobs(data_dir: Path | None, ids: tuple[str, ...]) -> None:
    """Delete jobs, with their uploads and results. A running job is stopped first."""
    table = _open(data_dir)
    found = {job_id: job for job_id in ids if (job := table.get(printable(job_id)))}
    if missing := [job_id for job_id in ids if job_id not in found]:
        raise InputError(f"There is no job {missing[0]} in {table.folder.root}. None was deleted.")
    for job in found.values():
        table.delete(job)
        click.echo(f"Deleted {job.id}  {printable(job.name)}")


def _open(data_dir: Path | None) -> "JobTable":
    from mapreduce.queue.folder import DataFolder
    from mapreduce.queue.table import JobTable

    settings = Settings.from_environment(data_dir=data_dir)
    if not (folder := DataFolder(settings)).table.exists():
        raise InputError(
            f"No server has kept jobs in {folder.root}. Name its folder with --data-dir."
        )
    return JobTable(settings)
