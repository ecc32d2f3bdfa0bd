"""The sample that is made of Python's manual."""

from pydoc_data.topics import topics

import pytest

from mapreduce.sources.sample import sample_documents


def sample(size):
    return {name: b"".join(blocks) for name, blocks in sample_documents(size)}


@pytest.mark.parametrize("size", [1, 50, 30_000, 9_000_001])
def test_a_sample_has_the_size_asked_for_and_is_the_same_each_time(size):
    same = sample(size) == sample(size)
    assert (sum(map(len, sample(size).values())), same) == (size, True)


@pytest.mark.parametrize("size", [30_000, 1_000_000])
def test_it_is_whole_sentences_of_the_manual_in_several_documents(size):
    documents = sample(size)
    assert len(documents) >= 5
    for name, text in documents.items():
        for paragraph in set(text.decode().strip().split("\n\n")):
            assert paragraph in topics[name.removesuffix(".txt")]
            assert paragraph.endswith(".")
            assert ">>>" not in paragraph
