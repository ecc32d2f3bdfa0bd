"""The engine's tests are of the kernel, which a short text would otherwise do without."""

import pytest

from mapreduce.counting.warm import warm


@pytest.fixture(scope="session", autouse=True)
def compiled_kernel():
    warm()
