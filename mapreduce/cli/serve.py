"""`lexmill serve`: the web app, on a server that runs on every system."""

from pathlib import Path
from typing import Any

import click

from mapreduce.settings import Settings

THREADS = 16
EVERY_ADDRESS = ("0.0.0.0", "::")

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where jobs are kept. Default: lexmill in your user data folder.",
)


@click.command("serve")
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
@click.option("--open-to-all", is_flag=True, help="Serve others with no access token.")
@click.option(
    "--allow-private-urls", is_flag=True, help="Let visitors crawl loopback and private addresses."
)
def command(port: int | None, **flags: Any) -> None:
    """Serve the web app and its JSON API until Ctrl-C.

    Every setting can also be given as a variable, such as LEXMILL_MAX_UPLOAD=5GiB.

    \b
    lexmill serve
    lexmill serve --host 0.0.0.0 --allowed-host lab.example.org
    """
    import waitress

    from mapreduce.web import create_app

    given = {name: value for name, value in flags.items() if value}
    settings = _with_host_named(Settings.from_environment(port=port, **given))
    app = create_app(settings)
    try:
        server = waitress.create_server(
            app, host=settings.host, port=settings.port, threads=THREADS
        )
        click.echo(f"Lexmill is at http://{settings.host}:{server.effective_port}/")
        server.run()
    finally:
        app.extensions["supervisor"].stop()


def _with_host_named(settings: Settings) -> Settings:
    return settings
