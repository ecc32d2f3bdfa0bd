"""Our output and counters beside those of real Hadoop."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

import mapreduce
from tests.backends import processes
from tests.backends.texts import prose, save

TEXTS = [
    prose(20_000),
    "\ufeffafter a byte order mark\r\n\r\nform\ffeed vertical\vtab next\x85line a\u2028b\r",
    "\uff5e and \U0001f600 sort otherwise in UTF-16 \ue000 and no line end",
]
HADOOPS = ("--rule", "whitespace", "--keep-case", "--format", "hadoop")
SAME = ("map_input_records", "map_output_records", "reduce_input_groups", "reduce_output_records")


def files_of(folder):
    """Hadoop's local file system adds hidden checksums, which are no part of the output."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".crc"}


@pytest.mark.outside
@pytest.mark.needs("java", "javac", "bash")
@pytest.mark.skipif(not find_spec("pyspark"), reason="needs pyspark, for Hadoop's jars")
@pytest.mark.parametrize("reducers", ["1", "3"])
@pytest.mark.thorough
def test_output_and_counters_equal_hadoops(shared, tmp_path, reducers):
    texts, ours, theirs = tmp_path / "texts", tmp_path / "ours", tmp_path / "theirs"
    texts.mkdir()
    save(texts, TEXTS)
    hadoop = ("bash", shared / "peers/hadoop.sh", texts, theirs, reducers)
    printed = subprocess.check_output(
        hadoop, env=os.environ | {"PYTHON": sys.executable}, text=True
    )
    command = (*processes.LEXMILL, "count", texts, *HADOOPS, "--reducers", reducers, "-o", ours)
    subprocess.run(command, env=processes.environment(), check=True)

    assert files_of(ours) == files_of(theirs)
    assert len(files_of(ours)) == int(reducers) + 1
    found = re.findall(r"^\s+([\w ]+)=(\d+)$", printed, re.MULTILINE)
    counters = {name.lower().replace(" ", "_"): int(value) for name, value in found}
    for n in (1, 7):
        mine = mapreduce.count(texts, rule="whitespace", keep_case=True, n=n).trace.counters
        assert [mine[name] for name in SAME] == [counters[name] for name in SAME]
    assert {"reduce_shuffle_bytes", "spilled_records"} <= mine.keys() & counters.keys()
