"""The views that take a query or a second text, each declared once for every interface.

The builder of a view that takes a `word` is given its Concordance in the place of the result.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mapreduce.options import Spec
from mapreduce.views.catalog import View, find_view

if TYPE_CHECKING:
    from mapreduce.context import Context
    from mapreduce.exports.table import Table
    from mapreduce.results.result import Result


def _of_a_word(
    name: str, summary: str, builder: str, filters: tuple[str, ...] = (), **arguments: Spec
) -> View:
    word = Spec("text", "Word", "A word or a phrase, such as work*, wom?n, war|peace or the * of.")
    builder, arguments = f"mapreduce.views.{builder}", {"word": word} | arguments
    return View(name, summary, builder, arguments, ("word",), filters, reads_text=True)


# fmt: off
WORD_VIEWS = {view.name: view for view in (
    _of_a_word(
        "lines", "Read a word or phrase in context", "concordance:lines",
        order=Spec("text", "Order", "Lines as in the text, or by the words on one side.",
                   choices=("text", "left", "right")),
        width=Spec("integer", "Width", "Characters on each side. Default: 50.",
                   metavar="K", low=1, high=1000)),
    _of_a_word("matches", "List the words that a query matches", "concordance:matches"),
    _of_a_word(
        "neighbours", "Rank a word's neighbours by log-Dice", "neighbours:neighbours",
        filters=("ignore", "stopwords"),
        window=Spec("integer", "Window", "A neighbour's reach in words. Default: 5.",
                    metavar="K", low=1, high=20)),
    _of_a_word("positions", "Count a word in each hundredth of the text", "concordance:positions"),
    _of_a_word(
        "trend", "Count a word in each document", "trend:trend",
        order=Spec("text", "Order", "Most first, or as given: the default for groups.",
                   choices=("count", "text")),
        compare=Spec("texts", "Compare with", "Another word or phrase for the trend.",
                     metavar="WORD")),
)}

KEYWORDS = View(
    "keywords", "Compare the job with another, or one of its groups with others",
    "mapreduce.views.keywords:keywords",
    {"reference": Spec("text", "Reference", "The id or the link of the job to compare with."),
     "side": Spec("text", "Side", "Whose typical words to list. The top counts on each side.",
                  choices=("both", "source", "reference")),
     "group": Spec("texts", "Group", "Compare this group, or this document, with the rest.",
                   metavar="NAME"),
     "against": Spec("texts", "Against", "Compare the group with this one, and not with the rest.",
                     metavar="NAME"),
     "where": Spec("texts", "Where", "Compare the rows or documents that have this value.",
                   metavar="FIELD=VALUE")})
# fmt: on

KEYWORD_OF = {"order": "sort"}
"""The arguments that the command and Python call otherwise than an address does."""


def take_arguments(table: str, word: str, options: dict[str, Any]) -> dict[str, Any]:
    """Take a word view's arguments out of a call's options, and check them before the count."""
    names = {name for view in WORD_VIEWS.values() for name in view.arguments} - {"word"}
    given = {name: options.pop(KEYWORD_OF.get(name, name), None) for name in sorted(names)}
    given = {name: value for name, value in given.items() if value != ()}
    find_view(table, WORD_VIEWS).parse(word=word, **given)
    return given


def about_word(
    word: str, result: Result, context: Context, table: str = "lines", **arguments: Any
) -> Table:
    """One of the WORD_VIEWS. Lines are made as they are read, so the text must still be there."""
    from mapreduce.views.concordance import Concordance

    view = find_view(table, WORD_VIEWS)
    parsed = view.parse(word=word, **arguments)
    return view.build(Concordance(parsed.pop("word"), result, context), **parsed)
