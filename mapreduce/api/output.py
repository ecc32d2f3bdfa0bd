"""The options `output`, `format`, `page` and `follow`: what a call writes, checked before work."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from mapreduce.crawling import Seed
from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError, OptionError
from mapreduce.exports.formats import FORMATS, Columns, OutputFormat, output_format
from mapreduce.exports.output import refuse_inputs

if TYPE_CHECKING:
    from mapreduce.views.how import Explanation


@dataclass(frozen=True)
class Output:
    path: str | None = None
    """The file or folder for the call's table."""
    format: OutputFormat = FORMATS["tsv"]
    page: AnyPath | None = None
    """The file that shows how the job ran."""
    follow: Any = None
    """With no page, this key is still followed as the job runs, for the result's `how`."""

    @classmethod
    def take(
        cls,
        options: dict[str, Any],
        inputs: Iterable[object],
        columns: Columns = (),
        default: str = "tsv",
    ) -> Self:
        """Take the four out of a call's options. `default` is the format if none is implied.

        Refuse now what would destroy an input, or would fail only after a long job.
        """
        path, name = os.fspath(options.pop("output", None) or ""), options.pop("format", None)
        if name and not path:
            raise OptionError("output", "`format` says how to write: add `output`.")
        format = output_format(path, name, columns, default)
        page, follow = options.pop("page", None), options.pop("follow", None)
        if path:
            _check_place(path, format)
        if page is not None:
            _check_page(os.path.abspath(page), path)
        sources = (x.source if isinstance(x, Seed) else x for x in inputs)
        files = [x for x in sources if isinstance(x, str | os.PathLike)] + files_named(options)
        for each in filter(None, (path, page)):
            refuse_inputs(each, files)
        return cls(path or None, format, page, follow)

    @property
    def is_explained(self) -> bool:
        """Whether the tasks must keep samples of their pairs."""
        return self.page is not None or self.follow is not None

    def write_page(self, how: Callable[[Any], "Explanation"], **more: Any) -> None:
        if self.page is not None:
            replace(how(self.follow), **more).save(self.page)


def files_named(options: dict[str, Any]) -> list[str]:
    """The files that a call's options name. In a list of words or URLs, a string is no file."""
    files: list[AnyPath] = []
    for name in ("ignore", "urls", "metadata", "file", "files"):
        if isinstance(value := options.get(name), str | os.PathLike):
            files.append(value)
        elif isinstance(value, list | tuple | set):
            kinds = (str, os.PathLike) if name in ("file", "files") else os.PathLike
            files += [entry for entry in value if isinstance(entry, kinds)]
    return [os.path.abspath(os.path.expanduser(file)) for file in files]


def _check_place(path: str, format: OutputFormat) -> None:
    if format.folder:
        from mapreduce.exports.folder import Folder  # It loads Arrow.

        Folder(path)  # It must be new.
    elif os.path.isdir(path):
        raise InputError(
            f"Cannot write {path!r}: it is a folder. For part files, name a new one, with a slash."
        )
    elif not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"Cannot write {path!r}: its folder does not exist.")


def _check_page(page: str, output: str) -> None:
    if os.path.isdir(page) or not os.path.isdir(os.path.dirname(page)):
        raise OptionError("page", f"`page` must name a file in a folder that exists: {page}")
    if page == os.path.abspath(output):
        raise OptionError("page", f"`page` would replace the output: {page}")
