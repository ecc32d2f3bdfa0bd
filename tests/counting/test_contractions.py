"""What lemmas make of words with an apostrophe."""

import mapreduce


def test_a_contraction_stays_as_it_is_and_a_possessive_does_not():
    contractions = "it's he's that's let's don't can't won't she'll we're i'd"
    counts = mapreduce.count_text(f"{contractions} It’s its dog's dogs", lemmas="en")
    assert dict(counts) == dict.fromkeys(contractions.split(), 1) | {"it's": 2, "its": 1, "dog": 2}
