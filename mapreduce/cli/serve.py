"""The commands that listen: `serve` for the web app, and `worker` for a count's tasks."""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from mapreduce.settings import Settings

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where jobs are kept. Default: lexmill in your user data folder.",
)


@click.command()
@click.option("--host", help="The address to listen on. Default: 127.0.0.1, this machine only.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8000. 0 picks a free one.")
@data_dir_option
@click.option(
    "--allowed-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A name that others reach this server by. They will need the access token.",
)
@click.option(
    "--jobs",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="FOLDER",
    help="Offer the job files in this folder on the form. They run with the server's rights.",
)
@click.option("--open-to-all", is_flag=True, help="Serve others with no access token.")
@click.option(
    "--allow-private-urls", is_flag=True, help="Let visitors crawl loopback and private addresses."
)
def serve(port: int | None, **flags: Any) -> None:
    """Serve the web app and its JSON API until Ctrl-C.

    Every setting can also be given as a variable, such as LEXMILL_MAX_UPLOAD=5GiB.

    \b
    lexmill serve
    lexmill serve --host 0.0.0.0 --allowed-host lab.example.org
    """
    from mapreduce.web.access import access_token
    from mapreduce.web.server import serving

    given = {name: value for name, value in flags.items() if value}
    settings = Settings.from_environment(port=port, **given)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(settings) as (app, url):
        jobs = app.extensions["jobs"]
        click.echo(f"Lexmill is at {url}")
        click.echo(f"Jobs are kept in {jobs.folder.root}. Press Ctrl-C to stop.")
        if not settings.access_token and access_token(jobs):
            click.echo(f"Visitors need the access token in {jobs.folder.root / 'access-token'}")
        while True:
            time.sleep(60)


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs LEXMILL_WORKER_TOKEN.",
)
@click.option(
    "--port",
    default=8100,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="0 picks a free one.",
)
def worker(host: str, port: int) -> None:
    """Serve /map, /reduce and /combine until Ctrl-C.

    \b
    lexmill worker
    curl -H 'Content-Type: text/plain' -d 'to be or not to be' http://127.0.0.1:8100/map
    lexmill count book.txt --workers http://127.0.0.1:8100
    """
    from mapreduce.service.app import listen  # `lexmill --help` need not load the kernel.

    server = listen(host, port, Settings.from_environment())
    name = f"[{host}]" if ":" in host else host
    try:
        click.echo(f"A Lexmill worker is at http://{name}:{server.bind_addr[1]}")
        with suppress(KeyboardInterrupt):
            server.serve()
    finally:
        server.stop()
