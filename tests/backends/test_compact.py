"""The compact form's readers, against messages that are damaged or made to mislead."""

import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapreduce.backends.sent_chunks import SentChunk, mapped
from mapreduce.counting import wire
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counts import PADDING, Counts
from mapreduce.engine.frames import FormError, first_frame, frame
from mapreduce.engine.job import Counters
from mapreduce.options import WordOptions
from mapreduce.service.jobs import job_from
from tests.backends import processes

TEXT = "one two one\n猫 été a-very-long-word-indeed\nx y z x y ".encode()
JOB = CountByDocument(WordOptions(), ngram=2)
SENT = SentChunk(len(TEXT), np.array([12, 46, len(TEXT) + 1]), np.arange(3), 9, b"lead ")
ANSWER = SENT.map(JOB, TEXT)
INDEX = mapped(JOB, ANSWER, SENT.documents, Counters())
WORDS = wire.pack_counts(INDEX.words)

NUMBERS = st.integers(-2, 130) | st.sampled_from([2**31, 2**32, 2**53 - 1, 2**63 - 1, -(2**63)])
JSON = [b"{}", b"[]", b"[[1]]", b'[{"a": "b"}, [], 0]', b'[{}, ["words"], 8]']


@st.composite
def forged(draw, message):
    """The message with sections changed, and a checksum that hides it."""
    sections = [bytes(section) for section in first_frame(message)[0]]
    for _ in range(draw(st.integers(1, 3))):
        which = draw(st.integers(0, len(sections) - 1))
        section = sections[which]
        at = draw(st.integers(0, len(section) // 8)) * 8
        number = draw(NUMBERS).to_bytes(8, "little", signed=True)
        sections[which] = draw(
            st.sampled_from(
                [section[:at] + number + section[at + 8 :], section + number, section[:at]]
            )
            | st.sampled_from([section[::-1], *JSON])
            | st.binary(max_size=24)
        )
    return frame(sections[: draw(st.sampled_from([None] * 5 + [-1]))]) + bytes(
        first_frame(message)[1]
    )


def assert_sound(words):
    """All that the kernel and the exports take for granted."""
    assert len(words.offsets) == len(words.counts) + 1
    assert words.offsets[0] >= 0
    assert words.offsets[-1] + PADDING <= len(words.data)
    assert all(word and count > 0 for word, count in words)


@given(st.dictionaries(st.text(st.characters(codec="utf-8"), min_size=1), st.integers(1, 2**40)))
def test_lists_come_back_as_they_were(counts):
    words = Counts.from_pairs(counts.items())
    assert wire.unpack_counts(wire.pack_counts(words[1:])) == words[1:]


def test_every_changed_or_missing_byte_is_noticed():
    for at in range(len(WORDS)):
        for damaged in (WORDS[:at], WORDS[:at] + bytes([WORDS[at] ^ 4]) + WORDS[at + 1 :]):
            with pytest.raises(FormError):
                wire.unpack_counts(damaged)


def test_a_word_may_not_start_inside_a_character():
    halves = Counts(np.frombuffer("é".encode(), np.uint8), np.arange(3), np.ones(2, np.int64))
    with pytest.raises(FormError, match="inside a character"):
        wire.unpack_counts(wire.pack_counts(halves))


def test_a_portion_finishes_the_phrases_that_its_lead_began():
    assert dict(INDEX.words)["lead one"] == 1
    assert JOB.unpack(JOB.pack(INDEX[1:4])) == INDEX[1:4]


@pytest.mark.parametrize(
    "description",
    [
        b"{}",
        b'["os.system", {}]',
        b'["WordCount", {"words": {"pattern": "("}}]',
        b'["WordCount", {"words": {}, "ngram": 14}]',
        b'["WordCount", {"words": {}, "ngram": "2"}]',
        b'["WordCount", {"words": {}, "x": 1}]',
    ],
)
def test_only_a_known_job_with_sound_fields_is_run(description):
    with pytest.raises(FormError):
        job_from(memoryview(description))


@settings(max_examples=300)
@given(forged(JOB.pack(INDEX)))
def test_forged_pairs_are_refused_or_sound(message):
    try:
        index = JOB.unpack(message)
    except FormError:
        return
    assert_sound(index.words)
    for whole in JOB.reduce([index, INDEX]), JOB.merge(index, INDEX):
        assert whole.total == index.total + INDEX.total
        assert whole.postings.counts.sum() == index.postings.counts.sum() + INDEX.total


@settings(max_examples=300)
@given(forged(SENT.pack()), st.just(TEXT) | st.binary(min_size=len(TEXT), max_size=len(TEXT)))
def test_a_forged_portion_is_refused_or_runs(message, text):
    try:
        sent = SentChunk.unpack(message)
        answer = sent.map(JOB, text)
    except FormError:
        return
    assert_sound(mapped(JOB, answer, sent.documents, Counters()).words)


@settings(max_examples=300)
@given(forged(ANSWER))
def test_a_forged_answer_is_refused_or_sound(message):
    try:
        index = mapped(JOB, message, SENT.documents, counters := Counters())
    except FormError:
        return
    assert index == INDEX
    for parts in counters.by_document.values():
        assert all(set(ids) <= {0, 1, 2} for ids, _ in parts)


@pytest.mark.thorough
def test_forgeries_reach_no_index_out_of_bounds():
    """The same again, in a process where Numba checks every index."""
    command = (*processes.PYTHON, "-m", "pytest", "-q", __file__, "-k", "forged")
    environment = processes.environment(NUMBA_BOUNDSCHECK="1")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
