"""A process behind `--workers local`: one service, on a free port of the loopback address."""

import threading

from mapreduce import children
from mapreduce.counting.count import warm
from mapreduce.process import tune_process
from mapreduce.service.app import listen
from mapreduce.settings import Settings


def _start(settings: Settings) -> str:
    server = listen("127.0.0.1", 0, settings)
    threading.Thread(target=server.serve).start()
    return f"http://127.0.0.1:{server.bind_addr[1]}"


if __name__ == "__main__":
    tune_process()
    warm()  # All do this at once, though they are asked to start in turn.
    children.serve(_start)
