"""Clients that send next to nothing keep nobody else from `lexmill serve`."""

import select
import socket
from contextlib import ExitStack

import pytest

from mapreduce.web.server import BYTES_A_SECOND, STALL_SECONDS, PacedSocket

UPLOAD = (
    b"POST /api/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
    b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x"
)


@pytest.mark.parametrize("start", [b"G", UPLOAD], ids=["in the headers", "in the body"])
def test_a_visitor_is_served_while_hundreds_of_connections_hang(start_server, start):
    server = start_server(serve=True)
    with ExitStack() as stack:
        address = ("127.0.0.1", server.port)
        slow = [stack.enter_context(socket.create_connection(address)) for _ in range(200)]
        for connection in slow:
            connection.sendall(start)
        assert server.http.get("/healthz").status_code == 200
        answered, _, _ = select.select(slow, [], [], 0)
        assert not answered  # So the visitor did not wait for them to be dropped.


def test_a_trickle_earns_next_to_no_time_and_an_upload_earns_a_pause():
    client, accepted = socket.socketpair()
    with client, PacedSocket(fileno=accepted.detach()) as paced:
        paced.patience = 0
        client.send(b"a")
        assert paced.recv_into(bytearray(1)) == 1
        assert paced.patience <= 1 / BYTES_A_SECOND
        with pytest.raises(TimeoutError):
            paced.recv_into(bytearray(1))

        client.sendall(bytes(100_000))
        paced.recv_into(bytearray(100_000), 100_000)
        assert paced.patience == STALL_SECONDS
