"""Frequency lists as other programs write them: their headings, or else their layouts."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

_LAYOUTS = (
    r"^(?P<word>[^\s,;]+)(?: +|[,;] *)(?P<count>\d+) *$",
    r"^ *(?P<count>\d+)(?:[ \t](?P<word>\S*))?$",  # uniq -c, which also counts empty lines.
    r"^\d+\t(?P<word>[^\t]+)\t(?P<count>\d+)$",  # By rank, as in the Leipzig corpora.
    r"^\d+\t(?P<count>\d+)\t(?P<word>[^\t]+)\t?$",  # AntConc 3.
)
_REMARK = re.compile(r"#[\w ]+: *\d+")
"""AntConc's totals, above its list."""


def in_our_words(heading: Iterable[str]) -> list[str]:
    """A table's heading in lower case, with `word` and `count` for their other names."""
    names = [name.strip(' "').lower() for name in heading]
    others = {"word": ["token", "lemma"], "count": ["frequency", "freq"]}
    if "rank" in names:  # A type is a word in AntConc, and anything at all elsewhere.
        others["word"].insert(0, "type")
    for ours, theirs in others.items():
        found = [name for name in (ours, *theirs) if name in names]
        if found and "text" not in names:
            names[names.index(found[0])] = ours
    return names


def layout_of(lines: Sequence[str]) -> str | None:
    """The pattern that all of these lines fit, if they are a list's and not a text's."""
    rows = _rows(lines)
    for layout in _LAYOUTS:
        found = pc.extract_regex(rows, layout)
        has_words = pc.match_substring_regex(pc.struct_field(found, "word"), r"\pL").true_count
        if has_words and not found.null_count:
            return layout
    return None


def listed(lines: Sequence[str], layout: str) -> pa.Table:
    """The words and counts on these lines. Raises ValueError for one that does not fit."""
    rows = _rows(lines)
    found = pc.extract_regex(rows, layout)
    if found.null_count:
        raise ValueError(
            f"the line {rows.filter(found.is_null())[0].as_py()!r} is not like the rest"
        )
    table = pa.Table.from_struct_array(found)
    return table.filter(pc.not_equal(table["word"], ""))


def _rows(lines: Sequence[str]) -> pa.Array:
    rows = [line for line in lines if line.strip() and not _REMARK.fullmatch(line)]
    return pa.array(rows, pa.large_string())
