"""How each interface spells the options that a message names.

A message names an option as Python does, in backticks: `keep_case`, or `as_=text` with a value.
Python and the JSON API show it so. The command shows its flag, and a page its field's label.
"""

import re

from mapreduce.options import GROUPS, JobOptions, SupplyOptions, specs

_LABELS = {
    name: spec.label
    for x in (*GROUPS.values(), JobOptions, SupplyOptions)
    for name, spec in specs(x).items()
} | {"job": "Job", "reference": "Reference", "group": "Group", "table": "Table", "gil": "GIL"}
_MENTION = re.compile(rf"`({'|'.join(_LABELS)})(?:=([^`]+))?`")


def flag(option: str) -> str:
    return "-n" if option == "n" else "--" + option.rstrip("_").replace("_", "-")


def for_command(message: str) -> str:
    return _MENTION.sub(lambda x: " ".join(filter(None, [flag(x[1]), x[2]])), message)


def for_page(message: str) -> str:
    return _MENTION.sub(lambda x: f"“{': '.join(filter(None, [_LABELS[x[1]], x[2]]))}”", message)
