"""A sample of any size, for trying Lexmill without a file: the prose of Python's own manual."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from math import ceil
from pydoc_data.topics import topics

_PROSE = re.compile(r"(?<=\n\n)[A-Z].*(?:\n\S.*)+\.\n(?=\n)")
"""A paragraph of several lines. Code and grammar are indented, and headings end in no stop."""


def sample_documents(size: int) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each document's name and UTF-8. They add up to exactly this size, and never vary.

    A small sample is the first few topics. In a large one, every topic is repeated equally often.
    """
    copies = ceil(size / sum(map(len, _topics().values())))
    for name, text in _topics().items():
        if size > copies * len(text):
            yield name, repeat(text, copies)
            size -= copies * len(text)
        else:
            whole, rest = divmod(size, len(text))
            end = text.rfind(b".\n", 0, rest) + 1 or text.rfind(b" ", 0, rest) + 1
            yield name, [*repeat(text, whole), text[:end].ljust(rest, b"\n")]
            return


@cache
def _topics() -> dict[str, bytes]:
    paragraphs = {name: _PROSE.findall(f"{text}\n\n") for name, text in sorted(topics.items())}
    return {f"{name}.txt": "\n".join([*x, ""]).encode() for name, x in paragraphs.items() if x}
