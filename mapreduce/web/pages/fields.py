"""The forms' fields, made from the declared options.

They only show values and errors. `Options.parse` checks them, as it does for every interface.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from werkzeug.datastructures import MultiDict
from wtforms import BooleanField, SelectChoice, SelectField, StringField, TextAreaField
from wtforms.form import BaseForm

from mapreduce.errors import LexmillError, OptionError
from mapreduce.options import Options, Spec
from mapreduce.options.openapi import field_name
from mapreduce.results.wordlists import stop_list_codes
from mapreduce.web.submission import VISITOR_OPTIONS, Values

CHOICE_LABELS = {
    "as_": {"": "What each file is", "text": "Plain text"},
    "order": {"bfs": "Breadth-first", "dfs": "Depth-first"},
    "rule": {
        "words": "Words, as Unicode defines them",
        "alnum": "Runs of letters and digits",
        "whitespace": "All between spaces, as in Hadoop",
    },
    "scope": {"folder": "The seed's folder", "host": "The seed's host"},
    "sort": {"count": "Commonest first", "word": "As in a dictionary"},
}
_HELP = {"rule": "Where one word ends and the next begins."}
"""In place of help that names an option's values as a command spells them."""
_KEYBOARDS = {"integer": "numeric", "number": "decimal"}


def build_form(options: Iterable[str], values: Values, **others: Any) -> BaseForm:
    """A form with a field for each of these options and the `others`, showing `values`."""
    fields = {field_name(name): _field(name, VISITOR_OPTIONS[name]) for name in options}
    form = BaseForm(fields | others)
    values = values.copy()
    if "where" in values:  # A value that was chosen from its list joins those in the box.
        values["where"] = "\n".join(filter(None, values.getlist("where")))
    form.process(values)
    for field in form:
        if isinstance(field, BooleanField):
            # Otherwise a box sends what it was given, so one that was given a blank stays off.
            field.render_kw = {"value": "y"} | (field.render_kw or {})
        # What was sent stays in view even when it is none of the choices.
        sent = isinstance(field, SelectField) and field.data
        if sent and not any(choice.selected for choice in field.iter_choices()):
            field.choices = [*field.choices, SelectChoice(sent)]
    return form


def blame(form: BaseForm, error: LexmillError, set_by: Mapping[str, str] = {}) -> None:
    """Show an error at the field that caused it: the option's own, or the one it was `set_by`."""
    if isinstance(error, OptionError):
        name = set_by.get(error.option, field_name(error.option))
        if name in form:
            form[name].errors = [error.message]


def values_of(options: Options) -> Values:
    """What would have been typed to get these options."""
    return MultiDict(
        {
            field_name(name): "\n".join(value) if isinstance(value, tuple) else str(value)
            for name, value in options.chosen().items()
        }
    )


def _field(name: str, spec: Spec) -> Any:
    if spec.kind == "switch":
        return BooleanField(spec.label, description=spec.help)
    if spec.kind == "texts":
        shape = f", as {spec.metavar}" if "=" in spec.metavar else ""
        return TextAreaField(
            spec.label,
            description=f"{spec.help} One on each line{shape}.",
            render_kw={"rows": 2, "dir": "auto", "autocapitalize": "none"},
        )
    if name == "stopwords":
        return SelectField(spec.label, description=spec.help, choices=_stop_lists())
    if spec.choices:
        labels = CHOICE_LABELS.get(name, {})
        values = spec.choices if spec.default else ("", *spec.choices)
        choices = [SelectChoice(value, labels.get(value, value)) for value in values]
        choices = [x for x in choices if x.value != "pairs"]  # A server counts words first.
        return SelectField(spec.label, description=_HELP.get(name, spec.help), choices=choices)
    # A number field would swallow "abc" in silence; a text field lets the server say what is wrong.
    hints = {
        "inputmode": _KEYBOARDS.get(spec.kind, False),
        "placeholder": False if spec.default is None else f"{spec.default:g}",
        "list": {"encoding": "encodings", "group_by": "fields"}.get(name, False),
        "autocapitalize": "none",
    }
    label = f"{spec.label} (K)" if " K " in spec.help else spec.label
    return StringField(label, description=spec.help, render_kw=hints)


@cache
def _stop_lists() -> list[SelectChoice]:
    return [SelectChoice("", "None"), *map(SelectChoice, stop_list_codes())]
