"""Debian's copies of two real manuals, under nginx on loopback. The benchmark uses this too."""

import asyncio
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

MANUALS = {
    "python": Path("/usr/share/doc/python3.11/html"),
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
}

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    types {{ text/html html; text/css css; text/plain txt; image/png png; image/svg+xml svg; }}
    default_type application/octet-stream;
    access_log access.log; sendfile on;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        location / {{ root {root}; auth_request {gate}; }}
        location = /gate {{ internal; proxy_pass http://unix:{folder}/gate; }}
    }}
}}
"""


@contextmanager
def nginx(root, latency=0.0):
    """Serve a folder, with each answer this many seconds late. Gives the URL and the access log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, _gate(f"{folder}/gate", latency):
        gate = "/gate" if latency else "off"
        text = CONFIGURATION.format(port=port, root=root, gate=gate, folder=folder)
        Path(folder, "nginx.conf").write_text(text)
        command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        with subprocess.Popen(command) as server:
            try:
                while not Path(folder, "nginx.pid").exists():
                    assert server.poll() is None, "nginx did not start"
                    time.sleep(0.01)
                yield f"http://127.0.0.1:{port}/", Path(folder, "access.log")
            finally:
                server.terminate()


@contextmanager
def _gate(path, latency):
    """nginx cannot sleep, but it can ask this slow server for leave to answer."""

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        await asyncio.sleep(latency)
        writer.write(b"HTTP/1.0 204 No Content\r\n\r\n")
        writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_unix_server(answer, path))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
