"""A job's output as part files, each written by the task that has its pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from mapreduce.engine.shuffle import Batches
from mapreduce.exports.folder import Folder
from mapreduce.exports.formats import OutputFormat
from mapreduce.exports.pairs import Shape, fields_of, shape_of
from mapreduce.progress import Progress
from mapreduce.views.job_pairs import JobPairs


class Receipt(NamedTuple):
    draft: str
    shape: Shape
    pairs: int


@dataclass(frozen=True)
class Parts:
    """The engine's Destination for a user's job."""

    folder: Folder
    format: OutputFormat
    values: bool = False
    is_text: bool = False
    shape: Shape | None = None
    """Of the whole output, once that is known."""

    def write(self, batches: Batches[Any], progress: Progress) -> Receipt | None:
        pairs = JobPairs(batches, self.is_text, progress)
        shape = self._shape_of(pairs) if self.shape is None else self.shape
        format = self.format.ending.replace("hadoop", "tsv")
        draft = self.folder.draft(pairs.table(self.values, shape).chunks(format))
        return Receipt(draft, shape, len(pairs)) if draft else None

    def revised(self, receipts: Sequence[Receipt]) -> tuple[Self, list[int]]:
        """Readers of a folder expect the same columns, of the same types, in all its parts."""
        whole: Shape = {}
        for receipt in receipts:
            for place, types in receipt.shape.items():
                whole.setdefault(place, set()).update(types)
        odd = [i for i, x in enumerate(receipts) if list(x.shape.items()) != list(whole.items())]
        return replace(self, shape=whole), odd

    def commit(self, receipts: Sequence[Receipt], is_map_only: bool) -> None:
        ending = self.format.part_ending(has_header=bool(fields_of(receipts[0].shape)))
        self.folder.commit([receipt.draft for receipt in receipts], ending, is_map_only)

    def save(self, parts: Sequence[Batches[Any]], is_map_only: bool) -> None:
        """Write pairs that have come to this machine already."""
        whole = self._shape_of(JobPairs([x for part in parts for x in part], self.is_text))
        with self.folder:
            receipts = (replace(self, shape=whole).write(part, Progress()) for part in parts)
            self.commit(list(filter(None, receipts)), is_map_only)

    def _shape_of(self, pairs: JobPairs) -> Shape:
        shapeless = ("json", "jsonl") if self.values else ("json", "jsonl", "tsv", "hadoop")
        if self.format.name in shapeless:
            return {}
        return shape_of(pairs.as_json(range(len(pairs))), self.values)
