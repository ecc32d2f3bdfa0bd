"""The form's controls that stand for more than one option: the language, and the back end."""

from functools import cache
from typing import Any

from wtforms import BooleanField, SelectChoice, SelectField

from mapreduce.errors import OptionError
from mapreduce.options import EngineOptions, specs
from mapreduce.results.wordlists import stop_list_codes
from mapreduce.web.context import jobs
from mapreduce.web.submission import Values

BOXES = {"lemmas": "use_lemmas", "stopwords": "use_stopwords"}
"""The options that name a language, and the box that sets each to the text's language."""
_LOCAL = specs(EngineOptions)["on"].choices
_BACKENDS = {"services": "REST services", "dask": "Dask"}


def controls() -> dict[str, Any]:
    places = {"": "Automatic"} | {name: name.title() for name in _LOCAL}
    places |= {name: label for name, label in _BACKENDS.items() if name in jobs().backends}
    return {
        "language": SelectField(
            "Language",
            description="Any text is counted without one. It adds the language's own rules, such"
            " as French l'homme as two words.",
            choices=[SelectChoice("", "Any"), *map(SelectChoice, _languages())],
        ),
        "use_lemmas": BooleanField("Lemmas", description="Count went and goes as go."),
        "use_stopwords": BooleanField(
            "Stop words", description="Leave out function words, such as the and of."
        ),
        "backend": SelectField(
            "Back end",
            description="Where the tasks run. Automatic is threads for a count, and processes for"
            " a job. The counts are the same.",
            choices=[SelectChoice(name, label) for name, label in places.items()],
        ),
    }


def expanded(sent: Values) -> Values:
    """The form's fields as the API would name them."""
    values = sent.copy()
    for option, box in BOXES.items():
        if values.get(box):
            if not values.get("language"):
                raise OptionError("language", f"Choose the text's language, for `{option}`.")
            values[option] = values["language"]
    if (place := values.get("backend")) in ("", *_LOCAL):
        values["backend"] = "threads"  # The API's name for this machine.
        values.setdefault("on", place)
    return values


def collapsed(options: Values, backend: str) -> Values:
    """Undo `expanded`. An option in another language than the text's keeps a field of its own."""
    values = options.copy()
    for option, box in BOXES.items():
        if option in values and values[option] == values.get("language"):
            values[box] = values.pop(option)
    values["backend"] = values.pop("on", "") if backend == "threads" else backend
    return values


@cache
def _languages() -> list[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    # Azerbaijani has neither stop words nor lemmas, but its I lowers as in Turkish.
    return sorted({*stop_list_codes(), *SUPPORTED_LANGUAGES, "az"} - {"html"})
