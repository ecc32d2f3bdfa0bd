"""The process behind `--dask local`: a scheduler, with its workers as children."""

import math
from contextlib import ExitStack

from mapreduce import children
from mapreduce.options import usable_cores

_running = ExitStack()


def _start(workers: int) -> tuple[str, dict[str, str]]:
    # Imported here, so that a broken installation's error reaches the parent.
    import dask
    from distributed import LocalCluster

    from mapreduce.backends.dask_security import LocalSecurity

    # Whoever can connect to Dask can run any code, and loopback is open to every user of the
    # machine. So only the holder of a fresh key may connect, and the web pages are left out.
    security = LocalSecurity.temporary()  # type: ignore[no-untyped-call]
    dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []})
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=math.ceil(usable_cores() / workers),
        host="127.0.0.1",
        security=security,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    _running.callback(cluster.close)
    keys = ("tls_ca_file", "tls_client_key", "tls_client_cert")
    return cluster.scheduler_address, {key: getattr(security, key) for key in keys}


if __name__ == "__main__":
    children.serve(_start, _running.close)
