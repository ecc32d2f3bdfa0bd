"""`lexmill worker`."""

from contextlib import suppress

import click

from mapreduce.settings import Settings


@click.command("worker")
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
@click.option("--end-with-parent", is_flag=True, hidden=True)
def command(host: str, port: int, end_with_parent: bool) -> None:
    """Serve /map, /reduce and /combine until Ctrl-C.

    \b
    lexmill worker
    curl -H 'Content-Type: text/plain' -d 'to be or not to be' http://127.0.0.1:8100/map
    lexmill count book.txt --workers http://127.0.0.1:8100
    """
    from mapreduce import children
    from mapreduce.service.app import listen  # `lexmill --help` need not load the kernel.

    if end_with_parent:
        children.end_with_parent()
    server = listen(host, port, Settings.from_environment())
    name = f"[{host}]" if ":" in host else host
    try:
        click.echo(f"A Lexmill worker is at http://{name}:{server.bind_addr[1]}")
        with suppress(KeyboardInterrupt):
            server.serve()
    finally:
        server.stop()
