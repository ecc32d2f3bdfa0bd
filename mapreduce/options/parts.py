"""How rows and documents are chosen and grouped by their fields, during a count or after it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from mapreduce.documents import NO_GROUP
from mapreduce.errors import OptionError
from mapreduce.options.spec import option, specs

YEAR_OF = ".year"
"""After the name of a field of dates, this makes a field of their years."""
YEAR = r"(?:^|[^0-9])(?P<year>[12][0-9]{3})(?:[01][0-9][0-3][0-9])?(?:[^0-9]|$)"
WHOLE_NUMBER = r"^(-?[0-9]+)\.0+$"
"""As pandas writes the numbers in a column that has a gap: 1845.0. The value is its group 1."""


class Condition(NamedTuple):
    """What is asked of one field."""

    wanted: list[str]
    """It must have one of these values, if there are any. `*` is any value."""
    refused: list[str]

    @property
    def takes_any(self) -> bool:
        return not self.wanted or "*" in self.wanted

    def holds(self, value: str) -> bool:
        return (self.takes_any or value in self.wanted) and value not in self.refused


def field_in(condition: str) -> str:
    return condition.partition("=")[0].removesuffix("!").strip()


def conditions_in(where: Iterable[str]) -> dict[str, Condition]:
    """The conditions by field. Capitals in a field's name do not matter."""
    conditions: dict[str, Condition] = {}
    spellings: dict[str, str] = {}
    for typed in where:
        name, equals, value = typed.partition("=")
        if not (equals and (field := field_in(typed))):
            raise OptionError("where", f"The condition is {typed!r}: it must be such as year=1999.")
        field = spellings.setdefault(field.casefold(), field)
        condition = conditions.setdefault(field, Condition([], []))
        values = condition.refused if name.endswith("!") else condition.wanted
        value = value.strip()
        ways = ["", NO_GROUP] if value in ("", NO_GROUP) else [value, as_whole(value)]
        values.extend(dict.fromkeys(ways))
    return conditions


def without(where: Iterable[str], *fields: str) -> list[str]:
    """The conditions on other fields than these."""
    folded = {field.casefold() for field in fields}
    return [condition for condition in where if field_in(condition).casefold() not in folded]


def any_value(where: Iterable[str]) -> tuple[str, ...]:
    """Conditions on the same fields that any value meets: they choose the whole of the part."""
    return tuple(f"{field}=*" for field in conditions_in(where))


def opposite(where: Iterable[str]) -> list[str] | None:
    """The conditions that choose all else. There are none unless these are on one field."""
    (field, (wanted, refused)), *others = conditions_in(where).items()
    if others or (wanted and refused):
        return None
    return [f"{field}!={value}" for value in wanted] + [f"{field}={value}" for value in refused]


def as_whole(value: str) -> str:
    return found[1] if (found := re.search(WHOLE_NUMBER, value)) else value


def year_in(date: str) -> str:
    return found["year"] if (found := re.search(YEAR, date)) else ""


# fmt: off
@dataclass(frozen=True)
class Part:
    """What a view takes of a finished count."""

    where: tuple[str, ...] = option(
        (), "texts", "Only where",
        "Only the rows or documents that have this value, or with != those that do not.",
        metavar="FIELD=VALUE")
    group_by: str | None = option(
        None, "text", "Group by",
        "Go by this field's values. A blank goes by document.", metavar="FIELD")

    @classmethod
    def take(cls, given: dict[str, Any]) -> Self:
        """Take a part's arguments out of a call's, and check them."""
        where, group_by = given.pop("where", None) or (), given.pop("group_by", None)
        part = cls(specs(Part)["where"].parse("where", where), group_by)
        conditions_in(part.where)
        return part
