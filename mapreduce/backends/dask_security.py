"""TLS for the local Dask cluster."""

import ssl
from typing import Any

from distributed import Security


class LocalSecurity(Security):
    """Takes a socket that closes for the end of its connection, as Dask's own peers mean it.

    Otherwise OpenSSL answers with an alert. Newer versions then report the failure to send that on
    the thread's next connection, which lost a worker in one start of four on a busy machine.
    Dask's messages state their length, so one that is cut short is still noticed.
    """

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _without_alerts(super().get_connection_args(role))  # type: ignore[no-untyped-call]

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _without_alerts(super().get_listen_args(role))  # type: ignore[no-untyped-call]


def _without_alerts(arguments: dict[str, Any]) -> dict[str, Any]:
    # Only OpenSSL 3 has the option, and only it sends the alert.
    arguments["ssl_context"].options |= getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    return arguments
