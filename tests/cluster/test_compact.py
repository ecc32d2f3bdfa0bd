"""The compact form's readers, against messages that are damaged or made to mislead."""

import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapreduce.counting.mapper import map_split
from mapreduce.counts import PADDING, Counts
from mapreduce.documents import Document, Extent
from mapreduce.engine import compact
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.shuffle import loaded, share_out
from mapreduce.engine.tasks import MapTask
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.kernel.postings import gather
from mapreduce.kernel.ranking import merge
from mapreduce.options import CountOptions, WordOptions
from tests.cluster import processes

TEXTS = [b"one two one", "猫 été a-very-long-word-indeed".encode(), b"x y z " * 12]
DOCUMENTS = [Document("", text=Extent(text, 0, len(text))) for text in TEXTS]
SPLIT = NameNode(DOCUMENTS, WordOptions()).split(2, 1)[0]
TASK = MapTask(SPLIT, WordOptions(), CountOptions(ngram=2, by_document=True))
TEXT = b"\n".join(TEXTS)[: SPLIT.size]
[TALLY] = map_split(TASK)
LISTS = compact.pack_lists([TALLY.words, TALLY.words[1:3]])

NUMBERS = st.integers(-2, 130) | st.sampled_from([2**31, 2**32, 2**53 - 1, 2**63 - 1, -(2**63)])
OPTIONS = [b"{}", b"[]", b'{"ngram": 5}', b'{"ngram": 9}', b'{"pattern": "("}', b'{"x": 1}']


@st.composite
def forged(draw, message):
    """The message with sections changed, and a checksum that hides it."""
    sections = [bytes(section) for section in compact._sections(message)[0]]
    for _ in range(draw(st.integers(1, 3))):
        which = draw(st.integers(0, len(sections) - 1))
        section = sections[which]
        at = draw(st.integers(0, len(section) // 8)) * 8
        number = draw(NUMBERS).to_bytes(8, "little", signed=True)
        sections[which] = draw(
            st.sampled_from(
                [section[:at] + number + section[at + 8 :], section + number, section[:at]]
            )
            | st.sampled_from([section[::-1], *OPTIONS])
            | st.binary(max_size=24)
        )
    return compact._frame(sections[: draw(st.sampled_from([None] * 5 + [-1]))])


def assert_sound(words):
    """All that the kernel and the exports take for granted."""
    assert len(words.offsets) == len(words.counts) + 1
    assert words.offsets[0] >= 0
    assert words.offsets[-1] + PADDING <= len(words.data)
    assert all(word and count > 0 for word, count in words)


@given(st.dictionaries(st.text(st.characters(codec="utf-8"), min_size=1), st.integers(1, 2**40)))
def test_lists_come_back_as_they_were(counts):
    words = Counts.from_pairs(counts.items())
    assert compact.unpack_lists(compact.pack_lists([words, words[1:]])) == [words, words[1:]]


def test_every_changed_or_missing_byte_is_noticed():
    for at in range(len(LISTS)):
        for damaged in (LISTS[:at], LISTS[:at] + bytes([LISTS[at] ^ 4]) + LISTS[at + 1 :]):
            with pytest.raises(compact.FormError):
                compact.unpack_lists(damaged)


def test_a_word_may_not_start_inside_a_character():
    halves = Counts(np.frombuffer("é".encode(), np.uint8), np.arange(3), np.ones(2, np.int64))
    with pytest.raises(compact.FormError, match="inside a character"):
        compact.unpack_lists(compact.pack_lists([halves]))


@settings(max_examples=500)
@given(forged(LISTS))
def test_forged_lists_are_refused_or_sound(message):
    try:
        lists = compact.unpack_lists(message)
    except compact.FormError:
        return
    for words in lists:
        assert_sound(words)
    assert reduce_shares(lists).total == merge(*lists).total == sum(x.total for x in lists)


@settings(max_examples=500)
@given(
    forged(compact.pack_task(TASK)),
    st.just(TEXT) | st.binary(min_size=len(TEXT), max_size=len(TEXT)),
)
def test_a_forged_task_is_refused_or_runs(frame, text):
    try:
        task = compact.unpack_task(frame + text)
    except compact.FormError:
        return
    [tally] = map_split(task)
    assert_sound(compact.unpack_tally(compact.pack_tally(tally), task).words)


@settings(max_examples=500)
@given(forged(compact.pack_tally(TALLY)))
def test_a_forged_answer_is_refused_or_sound(message):
    try:
        tally = compact.unpack_tally(message, TASK)
    except compact.FormError:
        return
    assert_sound(tally.words)
    output, _ = share_out(TASK, [tally])
    postings = gather(reduce_shares(loaded(output.shares[0])), output.report.entries)
    assert postings.counts.sum() == tally.words.total
    assert set(postings.documents) <= set(SPLIT.documents)


def test_forgeries_reach_no_index_out_of_bounds():
    """The same again, in a process where Numba checks every index."""
    command = (*processes.PYTHON, "-m", "pytest", "-q", __file__, "-k", "forged")
    environment = processes.environment(NUMBA_BOUNDSCHECK="1")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
