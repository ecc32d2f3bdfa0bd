"""Defaults for `gunicorn wsgi:app`, which reads this file when it is started in this folder."""

# A worker without threads is killed after 30 seconds of one request, and uploads take longer.
worker_class = "gthread"
threads = 32
workers = 2
# Its default path is the same for every gunicorn that a user runs, and nothing here needs it.
control_socket_disable = True


def post_worker_init(worker: object) -> None:
    """Keep freed memory. Page faults on each block would double the time of an upload."""
    import gc

    from mapreduce.process import tune_process

    tune_process(collect_after=gc.get_threshold()[0])
