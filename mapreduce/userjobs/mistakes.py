"""What users are told of a mistake in their job: their own frames, and the input that showed it."""

import re
import reprlib
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mapreduce.errors import InputError
from mapreduce.userjobs import keys
from mapreduce.userjobs.values import NOT_JSON, captured

MRJOB_POINTER = 'To run it here, see "From mrjob and Hadoop" in the manual, docs/your-own-job.md.'
_OURS = str(Path(__file__).parent)


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        try:
            return super().repr_int(x, level)
        except ValueError:  # Python refuses to write so many digits.
            return f"<a whole number of {x.bit_length():,} bits>"


_brief = _Brief()
_brief.maxstring = _brief.maxother = 200
_brief.maxdict = _brief.maxlist = 12
brief = _brief.repr


class JobError(InputError):
    """A mistake in the user's job. Another try would only repeat it."""

    advice: Sequence[str] = ()
    """Our own sentences, which follow the user's traceback."""

    def __init__(self, what: str, frames: Sequence[Any] = (), exception: str = "") -> None:
        super().__init__(what, frames, exception)

    def __str__(self) -> str:
        return "\n".join([self.report, *self.advice])

    @property
    def report(self) -> str:
        # The lines are looked up only now, since no worker has a notebook's cells.
        what, frames, exception = self.args
        stack = traceback.StackSummary.from_list(
            [(file, line, name, None) for file, line, name in frames]
        )
        return "".join([what, "\n", *stack.format(), exception]).rstrip()


def raised(what: str, error: BaseException) -> JobError:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [(x.filename, x.lineno, x.name) for x in stack if not x.filename.startswith(_OURS)]
    said = "".join(traceback.format_exception_only(error))
    return JobError(what, frames, re.sub(r"<job \d+>\.", "", said))


def failure(role: str, given: str, error: BaseException, pairs: Any, pair: Any) -> JobError:
    """Explain an error raised while iterating over `pairs`, which a user's function returned.

    `pair` is the last one that it gave.
    """
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
    if all(file.startswith(_OURS) for file in files):  # Their function did not raise it.
        # A generator is still suspended at the line that yielded.
        frame = getattr(pairs, "gi_frame", None)
        frames = [(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)] if frame else []
        if not hasattr(pairs, "__iter__"):
            what = f"The {role} returned {brief(pairs)} for {given}."
            return JobError(f"{what} It must give pairs: yield key, value")
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            what = f"The {role} gave {brief(pair)} for {given}, and that is not a pair."
            return JobError(f"{what} Write: yield key, value", frames)
        if fault := fault_in(*pair):
            return JobError(f"The {role} gave {fault} It was called for {given}.", frames)
    return raised(f"The {role} failed on {given}.", error)


def fault_in(key: object, value: object) -> str | None:
    """What is wrong with this pair, if anything."""
    if not keys.is_key(key):
        return (
            f"the key {brief(key)}, of type {type(key).__name__}."
            " A key is a string, a finite number, None or a tuple of those."
        )
    try:
        captured(value)
    except NOT_JSON as error:
        return (
            f"the value {brief(value)} for the key {brief(key)}, and it cannot be stored: {error}."
            " A value is what JSON can hold: a string, a finite number, True, False, None, or a"
            " list or dict of those."
        )
    return None
