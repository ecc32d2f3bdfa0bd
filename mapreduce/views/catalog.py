"""The tables that a count offers. The command, the API and the exports all follow from this list.

Builders are named, not imported, so that `--help` can list the tables without loading NumPy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from mapreduce.errors import OptionError
from mapreduce.options import Filters, Spec, specs

if TYPE_CHECKING:
    from mapreduce.exports.table import Table
    from mapreduce.results.filtering import Filtered


@dataclass(frozen=True)
class View:
    """A table that can be asked of a result."""

    name: str
    summary: str
    builder: str
    """A function of the result and the arguments, whose defaults it holds."""
    arguments: Mapping[str, Spec] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    filters: tuple[str, ...] = tuple(specs(Filters))
    """The filters that change it."""
    reads_text: bool = False
    """It takes a pass over the text, and not only over the counts."""

    @property
    def build(self) -> Callable[..., "Table"]:
        function: Callable[..., Table] = resolve_name(self.builder)
        return function

    def parse(self, **given: Any) -> dict[str, Any]:
        """Check and convert arguments, typed or as text. None and a blank mean the default."""
        parsed = {}
        for name, value in given.items():
            if value is None or (isinstance(value, str) and not value):
                continue
            if not (spec := self.arguments.get(name)):
                raise OptionError(name, f"The {self.name} table takes no {name}.")
            try:
                parsed[name] = spec.convert(value)
            except ValueError as error:
                raise OptionError(name, f"{spec.label} is {value!r}: {error}.") from None
        for name in self.required:
            if name not in parsed:
                spec = self.arguments[name]
                raise OptionError(name, f"{spec.label} is missing. {spec.help}")
        return parsed

    def table(self, result: "Filtered", **given: Any) -> "Table":
        return self.build(result, **self.parse(**given))


_TABLES = "mapreduce.views.tables"
VIEWS = {
    view.name: view
    for view in (
        View("words", "List each word and its count", f"{_TABLES}:words"),
        View(
            "summary",
            "List each document's length and lexical diversity",
            "mapreduce.views.summary:summary",
            filters=(),
            reads_text=True,
        ),
        View("documents", "List documents' totals and top words", f"{_TABLES}:documents"),
        View("dispersion", "List each word's rate, range and DP", f"{_TABLES}:dispersion"),
        View("terms", "Read the document-term table in long form", f"{_TABLES}:terms"),
        View("forms", "List each lemma with the forms behind it", f"{_TABLES}:forms"),
        View("zipf", "Read count against rank", f"{_TABLES}:zipf"),
    )
}


def find_view(name: str, among: Mapping[str, View] = VIEWS) -> View:
    if name not in among:
        raise OptionError("table", f"Table is {name!r}: it must be one of {', '.join(among)}.")
    return among[name]
