"""The back ends that run tasks in other processes: REST services and Dask."""

from importlib.util import find_spec


def available() -> tuple[str, ...]:
    """The names of the back ends that this installation can run. Asking loads none of them."""
    return ("threads", "services", "dask") if find_spec("distributed") else ("threads", "services")
