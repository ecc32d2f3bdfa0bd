"""The generated sample."""

import pytest

from mapreduce.sources.sample import sample_text
from tests.readers.making import bag


@pytest.mark.parametrize("size", [1, 30_000, 9_000_001])
def test_a_sample_has_the_size_asked_for_and_is_the_same_each_time(size):
    text = b"".join(sample_text(size))
    same = text == b"".join(sample_text(size))
    assert (len(text), same) == (size, True)


def test_frequencies_fall_with_rank():
    ranked = bag(b"".join(sample_text(300_000)).decode()).most_common()
    assert ranked[0][0] == "the"
    assert 5 < ranked[9][1] / ranked[99][1] < 20
    assert len(ranked) > 5000
