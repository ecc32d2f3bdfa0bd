"""What a user's job gives: its pairs, and the forms in which they are written."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

from mapreduce.documents import Document
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.errors import OptionError
from mapreduce.exports.formats import format_for
from mapreduce.exports.output import AnyPath, drafting, refuse_existing, refuse_inputs, write_whole
from mapreduce.trace import Trace
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.pairs import Reduced
from mapreduce.userjobs.values import each_as_json, to_json

_ROWS = 20_000


@dataclass(frozen=True, repr=False)
class JobResult:
    """Iterate over it for the pairs, in key order. Each value is as JSON gives it back."""

    batches: Batches[Any]
    traces: list[Trace]
    """One for each step of the chain."""
    documents: list[Document]
    notes: list[str]
    parts: int = 1
    """How many files Hadoop's format has."""
    paths: Sequence[str] = ()
    """The inputs, which are never written over."""
    is_text: bool = False
    """The values are the rest of a command's lines, and not JSON."""

    def __iter__(self) -> Iterator[tuple[Key, Any]]:
        for pairs in self._slices():
            yield from zip(pairs.keys, json.loads(f"[{','.join(self._json(pairs))}]"), strict=True)

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def __repr__(self) -> str:
        return f"<JobResult: {len(self):,} pairs>"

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

    @property
    def partial(self) -> bool:
        """Whether some document or row could not be read."""
        return any(document.status == "failed" or document.bad_rows for document in self.documents)

    def save(self, path: AnyPath, format: str | None = None) -> None:
        """Write tsv or json, by default as the path ends; or hadoop, which is a new folder."""
        format = format or format_for(path)
        if format == "hadoop":
            self._write_folder(Path(path))
        else:
            refuse_inputs(path, self.paths)
            write_whole(path, self.chunks(format))

    def chunks(self, format: str = "tsv") -> Iterator[bytes]:
        if format not in ("tsv", "json"):
            raise OptionError(
                "format", f"The format is {format!r}: it must be tsv, json or hadoop."
            )
        texts = self._as_json() if format == "json" else map(_joined, self._lines())
        return map(_encoded, texts)

    def json_lines(self) -> Iterator[bytes]:
        """Each pair on a line, as the next step of a chain reads them."""
        return (_encoded(_joined(self._json_pairs(pairs))) for pairs in self._slices())

    def _slices(self) -> Iterator[Reduced]:
        for pairs in loaded(self.batches):
            yield from (pairs[row : row + _ROWS] for row in range(0, len(pairs), _ROWS))

    def _lines(self) -> Iterator[Iterable[str]]:
        return (self._tsv(self._written(pairs), pairs) for pairs in self._slices())

    def _written(self, pairs: Reduced) -> list[str]:
        return pairs.keys if self.is_text else keys.written(pairs.keys)

    def _tsv(self, written: list[str], pairs: Reduced) -> Iterable[str]:
        return map(("" if self.is_text else "\t").join, zip(written, pairs.values, strict=True))

    def _json(self, pairs: Reduced) -> list[str]:
        return each_as_json([rest[1:] for rest in pairs.values]) if self.is_text else pairs.values

    def _json_pairs(self, pairs: Reduced) -> Iterable[str]:
        return map("[{}, {}]".format, each_as_json(pairs.keys), self._json(pairs))

    def _as_json(self) -> Iterator[str]:
        yield '{"pairs": ['
        for number, pairs in enumerate(self._slices()):
            yield (",\n" if number else "\n") + ",\n".join(self._json_pairs(pairs))
        rest = {
            "counters": self.counters,
            "steps": [{"counters": trace.counters} for trace in self.traces],
            "partial": self.partial,
            "notes": self.notes,
        }
        yield f"\n], {to_json(rest)[1:]}\n"

    def _write_folder(self, folder: Path) -> None:
        refuse_existing(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with drafting(folder) as draft:
            draft.mkdir()
            parts = [draft / f"part-r-{part:05}" for part in range(self.parts)]
            for path in (*parts, draft / "_SUCCESS"):
                path.touch()
            for pairs in self._slices():
                written = self._written(pairs)
                lines = list(self._tsv(written, pairs))
                owners = _parts_of(written, self.parts)
                for owner in set(owners):
                    with parts[owner].open("ab") as file:
                        file.write(_encoded(_joined(compress(lines, map(owner.__eq__, owners)))))


def _parts_of(written: list[str], parts: int) -> list[int]:
    """Where Hadoop would put each key."""
    from mapreduce.counts import Counts
    from mapreduce.exports.hadoop import partition

    if parts == 1:
        return [0] * len(written)
    # The empty key's hash is 1, but `partition` is for words, which are never empty.
    words = Counts.from_pairs((_encoded(key or " ").decode(), 1) for key in written)
    owners = partition(words, parts).tolist()
    return [owner if key else 1 for key, owner in zip(written, owners, strict=True)]


def _joined(lines: Iterable[str]) -> str:
    return "\n".join([*lines, ""])


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # JSON spells half a surrogate pair just so.
