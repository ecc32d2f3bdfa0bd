"""A measurement that other programs disturbed is taken again."""

import subprocess
import sys
from itertools import count

import pytest

from mapreduce.progress import Progress
from mapreduce.queue import quiet


def test_another_programs_work_is_noticed():
    before = quiet._others_seconds()
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    subprocess.run([sys.executable, "-c", spin], check=True)
    assert quiet._others_seconds() - before > 0.2


@pytest.mark.parametrize(
    ("readings", "may_wait", "tries"),
    [([0, 0], True, 1), ([0, 1e3, 1e3, 2e3, 2e3, 2e3], True, 2), ([0, 1e3], False, 1)],
    ids=["quiet", "busy, then quiet", "busy, with others in the queue"],
)
def test_only_a_disturbed_measurement_is_repeated(monkeypatch, readings, may_wait, tries):
    # The machine's real load is not a test's to choose.
    monkeypatch.setattr(quiet, "_others_seconds", iter(readings).__next__)
    assert quiet.undisturbed(count(1).__next__, 1, Progress(), lambda: may_wait) == tries
