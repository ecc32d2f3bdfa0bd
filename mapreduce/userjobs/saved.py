"""Pairs as input: the lines of a step before, or of an output saved as tsv, json or jsonl."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import File, Input
from mapreduce.engine.chunks import with_lead
from mapreduce.engine.job import Counters
from mapreduce.errors import OptionError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import KIB
from mapreduce.sources.inputs import length_of, packed_size
from mapreduce.sources.splits import Split, SplitReader
from mapreduce.userjobs import keys
from mapreduce.userjobs.grouping import LineCuts, Lines, lines_of
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.mistakes import JobError, brief, fault_in
from mapreduce.userjobs.values import NOT_JSON, to_json

_JSON_START = '{"pairs": ['
_TSV = re.compile(r"\.tsv(\.\w+)?$")
_HEAD_BYTES = 64 * KIB
_MOST_HEADS = 3


def pairs_in(some: Lines, keys_are_text: bool) -> list[tuple[Key, Any]]:
    if some.rows:
        raise JobError(f"{some.name} is a table. Pairs are read from tsv, json or jsonl.")
    if some.lines and some.lines[0].startswith("[") and "\t" not in some.lines[0]:
        with suppress(*NOT_JSON):  # A step's lines are parsed all at once, which is quicker.
            pairs = json.loads(f"[{','.join(some.lines)}]")
            return [(keys.from_json(key), value) for key, value in pairs]
    found: list[tuple[Key, Any]] = []
    for line in filter(None, some.lines):
        try:
            found += _pairs_on(line, keys_are_text)
        except (*NOT_JSON, KeyError):
            raise JobError(
                f"The line {brief(line)} of {some.name} is no pair. Pairs are read from what a job"
                " wrote as tsv, json or jsonl."
            ) from None
    return found


def _pairs_on(line: str, keys_are_text: bool) -> list[tuple[Key, Any]]:
    key, tab, value = line.partition("\t")
    if tab:
        return [(_key_of(key, keys_are_text), _value_of(value))]
    if line == _JSON_START or line.startswith(("]}", '], "')):
        return []
    whole = json.loads(line.removesuffix(","))
    if isinstance(whole, dict):
        pairs = whole["pairs"] if "pairs" in whole else [(whole["key"], whole["value"])]
    else:
        pairs = [whole if isinstance(whole, list) else ()]
    return [(keys.from_json(key), value) for key, value in pairs]


def _value_of(text: str) -> Any:
    """What is no JSON is text, as a command writes it."""
    try:
        return json.loads(text)
    except NOT_JSON:
        return text


def _key_of(text: str, is_text: bool) -> Key:
    """The key that `tsv` writes like this. Of 7 and "7", it is the string if it `is_text`."""
    if text.startswith('"') or (not is_text and text[:1] in "-0123456789[ntf"):
        with suppress(*NOT_JSON):
            if keys.written([key := keys.captured(keys.from_json(json.loads(text)))[0]]) == [text]:
                return key
    return text


def keys_are_text(inputs: Iterable[Input], context: Context) -> tuple[bool, list[str]]:
    """Whether keys such as 7 in saved tsv files are strings, with a note if that is a guess.

    An output is in key order, where 10 comes after 9, but "10" before "9".
    """
    files = (x for x in inputs if x.size and not re.search(r"\.jsonl?\b", x.name))
    heads = _heads(islice(files, _MOST_HEADS), context)
    texts = [[x.partition("\t")[0] for x in some.lines if "\t" in x] for some in heads]
    typed, plain = ([[_key_of(x, how) for x in each] for each in texts] for how in (False, True))
    if typed == plain:
        return any(texts), []
    as_typed, as_text = (all(keys.in_order(x) == x for x in each) for each in (typed, plain))
    if as_typed != as_text:
        return as_text, []
    found = [key for each in typed for key in each]
    has_strings = any(isinstance(key, str) for key in found)
    example = next(key for key in found if not isinstance(key, str))
    if not has_strings and all(isinstance(key, tuple) for key in found):
        return False, []
    return has_strings, [
        f"A key such as {to_json(example)} was {'' if has_strings else 'not '}read as a string:"
        " tsv writes both alike. Save pairs as jsonl, which keeps their types."
    ]


def lines_for(pairs: Iterable[Any]) -> Iterator[bytes]:
    """Pairs from Python, as the lines that a step reads."""
    for pair in pairs.items() if isinstance(pairs, dict) else pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise JobError(f"pairs has {brief(pair)}, and that is not a key and a value.")
        if problem := fault_in(*pair):
            raise JobError(f"pairs has {problem}")
        yield f"{to_json(pair)}\n".encode(errors="backslashreplace")


def _heads(inputs: Iterable[Input], context: Context) -> Iterator[Lines]:
    """The first lines of each of these inputs, read as text."""
    context = replace(context, options=Options.parse(as_="text"), progress=Progress())
    for input in inputs:
        split = Split(0, length_of(input), 0, [input])
        with closing(SplitReader(split, context, packed_size([input]), False, {})) as reader:
            chunks = with_lead((), 0, reader.blocks(), LineCuts(), _HEAD_BYTES, 0, reader.labels)
            yield from islice(lines_of(chunks, Counters()), 1)


def notes_on_tables(inputs: Iterable[Input], context: Context) -> Iterator[str]:
    """Say how to read a job's saved output, if it is about to be taken for a table."""
    tables = (x for x in inputs if isinstance(x, File) and _TSV.search(x.name))
    for head in _heads(islice(tables, _MOST_HEADS), context):
        values = [line.partition("\t")[2] for line in head.lines]
        if not values or any(_value_of(value) is value for value in values):
            continue
        advice = f"{head.name} looks like a job's output. To read its pairs, add `as_=pairs`."
        if isinstance(_value_of(values[0]), list | dict):  # No column has such a name.
            raise OptionError("as_", f"{advice} For a table, add `as_=tsv`.")
        yield advice
