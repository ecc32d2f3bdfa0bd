"""The tables about one word, by the names that the command and Python give them."""

from mapreduce.analysis.concordance import WIDTH, Concordance
from mapreduce.analysis.neighbours import WINDOW, neighbours
from mapreduce.analysis.trend import trend
from mapreduce.errors import OptionError
from mapreduce.progress import Progress
from mapreduce.results.result import Result
from mapreduce.results.table import Table

VIEWS = ("lines", "neighbours", "positions", "trend")


def about_word(
    word: str,
    result: Result,
    progress: Progress,
    table: str = "lines",
    sort: str = "text",
    width: int = WIDTH,
    window: int = WINDOW,
) -> Table:
    """One of the VIEWS. Lines are made as they are read, so the text must still be there."""
    found = Concordance(word, result, progress)
    match table:
        case "lines":
            return found.lines(sort, width)
        case "neighbours":
            return neighbours(found, result, window)
        case "positions":
            return found.positions()
        case "trend":
            return trend(found, most_first=True)
    raise OptionError("table", f"Table is {table!r}: it must be one of {', '.join(VIEWS)}.")
