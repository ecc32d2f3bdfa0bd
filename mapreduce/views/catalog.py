"""The tables that a result offers. The commands, Python and the API all follow from this list.

Builders are named, not imported, so that `--help` can list the tables without loading NumPy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from mapreduce.errors import OptionError
from mapreduce.options import Filters, Spec, specs

if TYPE_CHECKING:
    from mapreduce.context import Context
    from mapreduce.exports.table import Table
    from mapreduce.results.filtering import Filtered

Subject = Literal["count", "word", "comparison"]
"""What a view is of. Its command is `count`, `concordance` or `keywords`."""
KEYWORD_OF = {"order": "sort"}
"""The arguments that have another name in the command and in Python than in an address."""
NOT_FLAGS = ("word", "reference")
"""The arguments that the command and Python take in ways of their own."""


@dataclass(frozen=True)
class View:
    """A table that can be asked of a result."""

    name: str
    summary: str
    builder: str
    """A function of the result, or of a word's Concordance, and of the arguments."""
    arguments: Mapping[str, Spec] = field(default_factory=dict)
    of: Subject = "count"
    filters: tuple[str, ...] = tuple(specs(Filters))
    """The filters that change it."""
    reads_text: bool = False
    """It takes a pass over the text. If it is of a count, its builder also gets a `context`."""

    @property
    def build(self) -> Callable[..., "Table"]:
        function: Callable[..., Table] = resolve_name(self.builder)
        return function

    def parse(self, **given: Any) -> dict[str, Any]:
        """Check and convert arguments, typed or as text. None and a blank mean the default."""
        parsed = {}
        for name, value in given.items():
            if value is None or (isinstance(value, str | tuple) and not value):
                continue
            if not (spec := self.arguments.get(name)):
                raise OptionError(name, f"The {self.name} table takes no {name}.")
            try:
                parsed[name] = spec.convert(value)
            except ValueError as error:
                raise OptionError(name, f"{spec.label} is {value!r}: {error}.") from None
        if "word" in given and "word" not in parsed:
            raise OptionError("word", f"{_WORD.label} is missing. {_WORD.help}")
        return parsed

    def take_arguments(self, options: dict[str, Any], **more: Any) -> dict[str, Any]:
        """Take the arguments of views like this out of a call's options, and check them."""
        names = {name for view in views_of(self.of).values() for name in view.arguments}
        given = {x: options.pop(KEYWORD_OF.get(x, x), None) for x in sorted(names - {*NOT_FLAGS})}
        return self.parse(**given, **more)

    def headed(self, table: "Table", result: "Filtered") -> "Table":
        """Its table, in which a column of groups is headed by their field's name."""
        field = result.options.reading.group_by
        has_groups = field and self.name not in ("lines", "positions")
        return replace(table, headings={"document": str(field)}) if has_groups else table

    def table(self, result: "Filtered", context: "Context | None" = None, **given: Any) -> "Table":
        """A view of a count. `context` says where a pass over the text runs."""
        arguments = self.parse(**given) | ({"context": context} if self.reads_text else {})
        table = self.headed(self.build(result, **arguments), result)
        return replace(table, inputs=result.counted.paths, provenance=result.provenance._asdict())


_IN = "mapreduce.views"
_WORD = Spec("text", "Word", "A word or a phrase, such as work*, wom?n, war|peace or the * of.")


def _of_a_word(
    name: str, summary: str, builder: str, filters: tuple[str, ...] = (), **arguments: Spec
) -> View:
    return View(name, summary, builder, {"word": _WORD} | arguments, "word", filters, True)


# fmt: off
VIEWS = {view.name: view for view in (
    View("words", "List each word and its count", f"{_IN}.tables:words"),
    View("summary", "List each document's length and lexical diversity", f"{_IN}.summary:summary",
         filters=(), reads_text=True),
    View("documents", "List documents' totals and top words", f"{_IN}.tables:documents"),
    View("dispersion", "List each word's rate, range and DP", f"{_IN}.tables:dispersion"),
    View("terms", "Read the document-term table in long form", f"{_IN}.tables:terms"),
    View("forms", "List each lemma with the forms behind it", f"{_IN}.tables:forms"),
    View("zipf", "Read count against rank", f"{_IN}.tables:zipf"),
    _of_a_word(
        "lines", "Read a word or phrase in context", f"{_IN}.word_tables:lines",
        order=Spec("text", "Order", "Lines as in the text, or by the words on one side.",
                   choices=("text", "left", "right")),
        width=Spec("integer", "Width", "Characters on each side. Default: 50.",
                   metavar="K", low=1, high=1000),
        show=Spec("texts", "Show", "Add a column with this field's value.", metavar="FIELD")),
    _of_a_word("matches", "List the words that a query matches", f"{_IN}.word_tables:matches"),
    _of_a_word(
        "neighbours", "Rank a word's neighbours by log-Dice", f"{_IN}.word_tables:neighbours",
        filters=("ignore", "stopwords"),
        window=Spec("integer", "Window", "A neighbour's reach in words. Default: 5.",
                    metavar="K", low=1, high=20)),
    _of_a_word(
        "positions", "Count a word in each hundredth of the text", f"{_IN}.word_tables:positions"),
    _of_a_word(
        "trend", "Count a word in each document", f"{_IN}.word_tables:trend",
        order=Spec("text", "Order", "Most first, or as given: the default for groups.",
                   choices=("count", "text")),
        compare=Spec("texts", "Compare with", "Another word or phrase for the trend.",
                     metavar="WORD")),
    View(
        "keywords", "Compare the job with another, or one of its groups with others",
        f"{_IN}.keywords:compared", of="comparison", arguments={
            "reference": Spec("text", "Reference",
                              "The id or the link of the job to compare with."),
            "side": Spec("text", "Side",
                         "Whose typical words to list. The top counts on each side.",
                         choices=("both", "source", "reference")),
            "group": Spec("texts", "Group", "Compare this group, or this document, with the rest.",
                          metavar="NAME"),
            "against": Spec("texts", "Against",
                            "Compare the group with this one, and not with the rest.",
                            metavar="NAME")}),
)}
# fmt: on


def views_of(subject: Subject) -> dict[str, View]:
    return {name: view for name, view in VIEWS.items() if view.of == subject}


def find_view(name: str, subject: Subject = "count") -> View:
    if name not in (views := views_of(subject)):
        raise OptionError("table", f"Table is {name!r}: it must be one of {', '.join(views)}.")
    return views[name]
