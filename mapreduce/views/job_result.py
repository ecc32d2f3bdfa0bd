"""What a user's job gives: its pairs, its counters and its traces."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mapreduce.documents import Document
from mapreduce.drafts import AnyPath
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.errors import InputError
from mapreduce.exports.formats import PAIRS, output_format
from mapreduce.exports.table import Table
from mapreduce.trace import Trace
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.pairs import Reduced
from mapreduce.views.how import Code, Explanation, explain_job, with_samples
from mapreduce.views.job_pairs import JobPairs, json_lines


@dataclass(frozen=True, repr=False)
class JobResult:
    """Iterate over it for the pairs, in key order. Each value is as JSON gives it back."""

    batches: Batches[Reduced]
    traces: list[Trace]
    """One for each step of the chain."""
    documents: list[Document]
    notes: list[str]
    parts: Sequence[Batches[Reduced]] = ()
    """The same pairs, by the task that gave them."""
    chose_reducers: bool = False
    written: tuple[str, int] | None = None
    """Where the tasks wrote the pairs, and how many, if they did not bring them here."""
    paths: Sequence[str] = ()
    """The inputs, which are never written over."""
    is_text: bool = False
    """The values are the rest of a command's lines, and not JSON."""
    codes: Sequence[Code] = ()
    retrace: Callable[[str], list[Trace]] | None = None
    """Runs the job again, and follows this key."""

    def __iter__(self) -> Iterator[tuple[Key, Any]]:
        return iter(self._pairs)

    def __len__(self) -> int:
        return self.written[1] if self.written else len(self._pairs)

    @property
    def _pairs(self) -> JobPairs:
        if self.written:
            raise InputError(
                f"The tasks wrote this job's pairs to {self.written[0]}, so they are not here."
                " Give that folder to a job with `as_=pairs`, or leave out `output`."
            )
        return JobPairs(self.batches, self.is_text)

    def as_json(self) -> Iterator[tuple[list[str], list[str]]]:
        """Batches of the keys and of the values, each as its JSON."""
        return self._pairs.as_json(range(len(self)))

    def __getitem__(self, key: Key) -> Any:
        """The value of a key that has one. Raises KeyError for one with none, or with several."""
        if len(values := self._lookup.get(key, ())) > 1:
            raise KeyError(f"{key!r} has {len(values):,} values. Use get_all to have them all.")
        if not values:
            raise KeyError(key)
        return values[0]

    def __contains__(self, key: Key) -> bool:
        """Whether some pair has this key, or is this pair."""
        is_pair = isinstance(key, tuple) and len(key) == 2 and keys.is_key(key[0])
        return bool(keys.is_key(key) and key in self._lookup) or (
            is_pair and key[1] in self.get_all(key[0])
        )

    def get(self, key: Key, default: Any = None) -> Any:
        return self[key] if key in self._lookup else default

    def get_all(self, key: Key) -> list[Any]:
        """The values of all the pairs with this key."""
        return list(self._lookup.get(key, ()))

    @cached_property
    def _lookup(self) -> dict[Key, list[Any]]:
        found: dict[Key, list[Any]] = {}
        for key, value in self:
            found.setdefault(key, []).append(value)
        return found

    def to_pandas(self, values: bool = False) -> Any:
        return self.table(values).to_pandas()

    def to_polars(self, values: bool = False) -> Any:
        return self.table(values).to_polars()

    def to_arrow(self, values: bool = False) -> Any:
        return self.table(values).to_arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str | None:
        return None if self.written else self.table()._repr_html_()

    def __repr__(self) -> str:
        where = f", written to {self.written[0]}" if self.written else ""
        return f"<JobResult: {len(self):,} pairs{where}>"

    @property
    def trace(self) -> Trace:
        """That of the step that read the documents."""
        return self.traces[0]

    @property
    def counters(self) -> dict[str, int]:
        """Summed over the steps."""
        sums = Counter[str]()
        for trace in self.traces:
            sums.update(trace.counters)
        return dict(sums)

    def how(self, follow: Key = None) -> Explanation:
        """The job's diagram, code, timeline and counters, for a notebook.

        Tasks keep the values of only their busiest keys. To follow another, the job runs again.
        """
        key, traces = next(iter(keys.to_follow(follow)), None), self.traces
        if key is not None and not all(key in trace.followed for trace in traces):
            if not self.retrace:
                raise InputError("This result was sent without its job. Run it with `follow`.")
            traces = list(map(with_samples, traces, self.retrace(key)))
        return explain_job(traces, self.codes, self.documents, key)

    @property
    def partial(self) -> bool:
        """Whether some document or row could not be read."""
        return any(document.status == "failed" or document.bad_rows for document in self.documents)

    def __getstate__(self) -> dict[str, Any]:
        """Pairs that were spilled go along, since their file ends with this process."""
        parts = [list(loaded(part)) for part in self.parts]
        return vars(self) | {"batches": list(loaded(self.batches)), "parts": parts, "retrace": None}

    def table(self, values: bool = False) -> Table:
        """The pairs under the columns `key` and `value`, or only their `values`."""
        about = {
            "counters": self.counters,
            "steps": [{"counters": trace.counters} for trace in self.traces],
            "partial": self.partial,
            "notes": self.notes,
        }
        return self._pairs.table(values, about=about, inputs=self.paths)

    def save(self, path: AnyPath, format: str | None = None, values: bool = False) -> None:
        """Write a file, in the format that its ending implies, or a folder of parts."""
        chosen = output_format(path, format, PAIRS)
        if not chosen.folder:
            self.table(values).save(path, format)
            return
        from mapreduce.exports.folder import Folder  # It loads Arrow.
        from mapreduce.views.job_parts import Parts

        is_one = chosen.name == "hadoop" and not self.chose_reducers
        parts = [self._pairs.batches] if is_one or self.written else self.parts
        Parts(Folder(path), chosen, values, self.is_text).save(parts, not self.traces[-1].reduces)

    def json_lines(self) -> Iterator[bytes]:
        return json_lines(self._pairs.batches, self.is_text)
