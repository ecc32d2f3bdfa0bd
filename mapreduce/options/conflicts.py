"""The options that cannot go together. Every interface asks here, before any work.

`Options.parse` checks each value alone. It does not come here, so that a stored job always opens.
"""

from mapreduce.errors import OptionError
from mapreduce.options import CountOptions, Filters, Options, ReadOptions, WordOptions, specs

_PAIRS = {
    ("dask", "workers"): "each says where the tasks run",
    ("on", "workers"): "each says where the tasks run",
    ("on", "dask"): "each says where the tasks run",
    ("within_sentences", "pattern"): "a pattern may match over a sentence's end",
    ("start", "urls"): "a saved site is crawled on its own",
    ("root_url", "urls"): "a saved site is crawled on its own",
}
_OF_THE_COUNT = (*specs(Filters), *specs(CountOptions), "group_by")


def check(options: Options, has_rows: bool = False) -> None:
    """Raise OptionError if these options conflict. `has_rows` says that an input is a table."""
    chosen = options.chosen()
    for (one, other), why in _PAIRS.items():
        if one in chosen and other in chosen:
            raise OptionError(one, f"Choose `{other}` or `{one}`, not both: {why}.")
    if {"lemmas", "range"} <= chosen.keys() and (has_rows or chosen.keys() & {"field", "group_by"}):
        message = "With `lemmas`, `range` can be counted over files, but not over rows or groups."
        raise OptionError("range", message)
    if "select" in chosen and options.reading.as_ == "text":
        raise OptionError("select", "Choose `as_=text` or `select`, not both: text has no tags.")


def check_count(options: Options) -> None:
    """Raise OptionError for an option that only a user's job can take."""
    if options.engine.reducers == 0:
        message = "`reducers=0` is for a job of your own: a count needs a reducer to add up."
        raise OptionError("reducers", message)
    if options.reading.as_ == "pairs":
        message = "`as_=pairs` is for a job of your own. To add up saved counts, use lexmill merge."
        raise OptionError("as_", message)


def check_pairs(options: Options) -> None:
    """Raise OptionError for an option that a job would ignore when its input is pairs."""
    of_files = ("as_", "include", "exclude") if options.reading.as_ == "pairs" else ()
    ignored = specs(ReadOptions).keys() - of_files
    _refuse(options, "This job", dict.fromkeys(ignored, "its input is pairs"))


def check_job(options: Options, wants_rows: bool = False, takes_word_options: bool = True) -> None:
    """Raise OptionError for an option that a user's job would ignore.

    The defaults suit a job whose code has not been loaded: only what no job can take is refused.
    """
    reasons = dict.fromkeys(_OF_THE_COUNT, "it is for counting words")
    reasons["workers"] = "those services run no code but their own. Use Dask"
    if wants_rows:
        reasons["field"] = "its mapper gets whole rows. For one field, set wants_rows = False"
    if not takes_word_options:
        reasons |= dict.fromkeys(specs(WordOptions), "its mapper has no `word_options` argument")
    _refuse(options, "This job", reasons)


def check_timing(options: Options) -> None:
    """Raise OptionError for an option that a timing would ignore."""
    disturbing = ("workers", "dask", "fail_one_map", "slow_one_map")
    _refuse(options, "A timing", dict.fromkeys(disturbing, "it runs undisturbed on this machine"))


def _refuse(options: Options, subject: str, reasons: dict[str, str]) -> None:
    for name in options.chosen():
        if name in reasons:
            raise OptionError(name, f"{subject} cannot take `{name}`: {reasons[name]}.")
