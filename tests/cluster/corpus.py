"""Sixteen megabytes of numbered lines that do not compress well, and a job that copies them."""

import random

_draw = random.Random(0)
ALL_LINES = [f"{number:06} {_draw.randbytes(200).hex()}" for number in range(40_000)]
COPY = """
def mapper(name, line):
    yield line.split()
"""


def lines_in(folder):
    """The lines that COPY has written to a folder, which must hold only finished parts."""
    success, *parts = sorted(folder.iterdir())
    assert [x.name for x in (success, *parts)] == [
        "_SUCCESS",
        *(f"part-r-{number:05}" for number in range(len(parts))),
    ]
    rows = (line.split("\t") for part in parts for line in part.read_text().splitlines())
    return sorted(" ".join(cell.strip('"') for cell in row) for row in rows)
