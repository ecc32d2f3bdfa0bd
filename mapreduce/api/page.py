"""The options `page` and `follow`: a file that shows how a job ran."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from mapreduce.drafts import AnyPath
from mapreduce.errors import OptionError
from mapreduce.exports.output import refuse_inputs

if TYPE_CHECKING:
    from mapreduce.views.how import Explanation


@dataclass(frozen=True)
class Page:
    path: AnyPath | None = None
    follow: Any = None
    """With no path, it is still followed as the job runs, for the result's `how`."""

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Take the two out of a call's options."""
        return cls(options.pop("page", None), options.pop("follow", None))

    def __bool__(self) -> bool:
        return self.path is not None or self.follow is not None

    def check(self, others: Sequence[AnyPath]) -> None:
        """Refuse now what would destroy one of these files, or fail only after a long job."""
        if self.path is None:
            return
        path = os.path.abspath(self.path)
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
            raise OptionError("page", f"`page` must name a file in a folder that exists: {path}")
        if path in map(os.path.abspath, others):
            raise OptionError("page", f"`page` would replace an input or the output: {path}")
        refuse_inputs(path, others)

    def write(self, how: Callable[[Any], "Explanation"], **more: Any) -> None:
        """Write the page, if one is wanted."""
        if self.path is not None:
            replace(how(self.follow), **more).save(self.path)
