import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.counts import Counts
from mapreduce.engine.partitioner import text_hashes


def reducer_of(word, reducers):
    value = 1
    for byte in word.encode():
        value = (31 * value + (byte - 256 if byte > 127 else byte)) & 0xFFFFFFFF
    return (value & 0x7FFFFFFF) % reducers


@given(st.lists(st.text(max_size=30)), st.integers(1, 256))
def test_words_are_partitioned_as_hash_partitioner_does(words, reducers):
    counts = Counts.from_pairs((word, 1) for word in words)
    owners = text_hashes(counts.data, counts.offsets) % reducers
    assert owners.tolist() == [reducer_of(word, reducers) for word in words]


@pytest.mark.parametrize("reducers", [None, 3, 20])
def test_each_part_is_in_byte_order(tmp_path, reducers):
    text = "Hello World Bye World ｚ 😀 é z 日本"
    result = mapreduce.count_text(text, rule="whitespace", keep_case=True, reducers=reducers)
    result.save(tmp_path / "out", "hadoop")
    expected = {f"part-r-{number:05}": "" for number in range(reducers or 1)}
    for word in sorted(result, key=str.encode):
        expected[f"part-r-{reducer_of(word, reducers or 1):05}"] += f"{word}\t{result[word]}\n"
    found = {path.name: path.read_bytes().decode() for path in (tmp_path / "out").iterdir()}
    assert found == expected | {"_SUCCESS": ""}


def test_a_word_with_a_tab_picks_its_part_as_itself_and_not_as_it_is_written(tmp_path):
    written = {"a\tb": r"a\tb", r"a\tb": r"a\tb", "c\td\te": r"c\td\te", "f": "f"}
    result = mapreduce.count_text(",".join(written), pattern="[^,]+", reducers=7)
    result.save(tmp_path / "out", "hadoop")
    expected = [""] * 7
    for word in sorted(written):
        expected[reducer_of(word, 7)] += f"{written[word]}\t1\n"
    assert [path.read_text() for path in sorted(tmp_path.glob("out/part-*"))] == expected


def test_an_existing_folder_is_refused(tmp_path):
    with pytest.raises(mapreduce.InputError, match="already exists"):
        mapreduce.count_text("a").save(tmp_path, "hadoop")
    assert not list(tmp_path.iterdir())
