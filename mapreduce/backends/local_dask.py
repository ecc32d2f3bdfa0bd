"""The process behind `--dask local`: a scheduler, with its workers as children."""

import json
import math
import threading

import dask
from distributed import LocalCluster, Security

from mapreduce import children
from mapreduce.backends import local
from mapreduce.options import usable_cores


def main() -> None:
    # Whoever can connect to Dask can run any code, and loopback is open to every user of the
    # machine. So only the holder of a fresh key may connect, and the web pages are left out.
    security = Security.temporary()
    dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []})
    cluster = LocalCluster(
        n_workers=local.WORKERS,
        threads_per_worker=math.ceil(usable_cores() / local.WORKERS),
        host="127.0.0.1",
        security=security,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    children.end_with_parent(cluster.close)
    keys = ("tls_ca_file", "tls_client_key", "tls_client_cert")
    credentials = {key: getattr(security, key) for key in keys}
    print(json.dumps([cluster.scheduler_address, credentials]), flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
