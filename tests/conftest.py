"""What all tests share: the rule for skipping, the compiled kernel, and the public test files."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from mapreduce.counting.count import warm

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("outside") and not SHARED.is_dir():
        pytest.skip("needs the public test files in ../shared")
    if (marker := item.get_closest_marker("posix")) and os.name == "nt":
        pytest.skip(f"Windows has no {marker.args[0]}")
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not shutil.which(program):
                pytest.skip(f"needs {program} on the PATH")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Turn a skip into a failure where everything is meant to be installed."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def compiled_kernel():
    """On a new machine a short text would be counted without the kernel, and not test it."""
    warm()


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files. Mark the test `outside` too."""
    return SHARED
