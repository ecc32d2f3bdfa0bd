"""What became of a table's rows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from mapreduce.printable import plural

NAMED_VALUES = 8
NAMED_BAD_ROWS = 5
_NAMED_FIELDS = 30


@dataclass
class Summary:
    """What became of a file's rows. Those of its parts add up, in the order of the parts."""

    rows: int = 0
    bad_rows: int = 0
    first_bad: list[str] = field(default_factory=list)
    """Where the first few bad rows are, and what is wrong with each."""
    fields: dict[str, bool] = field(default_factory=dict)
    """Every field that was seen, and whether it was counted."""
    remarks: list[str] = field(default_factory=list)
    encoding: str | None = None
    guessed: bool = False
    undecodable: int = 0
    not_chosen: int = 0
    """How many of the rows the user's conditions left out."""
    whole_rows: bool = False
    """The job took the rows themselves, so no field was left out."""
    values: dict[str, list[str]] = field(default_factory=dict)
    """The first few values of each field that the user's conditions name."""

    def __add__(self, other: "Summary") -> "Summary":
        both = self.fields | other.fields
        knows_less = self.encoding in (None, "utf-8")
        encoding = other.encoding if knows_less and other.encoding else self.encoding
        total = Summary(
            self.rows + other.rows,
            self.bad_rows + other.bad_rows,
            (self.first_bad + other.first_bad)[:NAMED_BAD_ROWS],
            {name: counted or self.fields.get(name, False) for name, counted in both.items()},
            list(dict.fromkeys(self.remarks + other.remarks)),
            encoding,
            self.guessed or other.guessed,
            self.undecodable + other.undecodable,
            self.not_chosen + other.not_chosen,
            self.whole_rows,
        )
        for name, values in *self.values.items(), *other.values.items():
            total.add_values(name, values)
        return total

    def add_values(self, name: str, values: Iterable[str]) -> None:
        distinct = dict.fromkeys([*self.values.get(name, ()), *values])
        self.values[name] = list(distinct)[:NAMED_VALUES]

    @property
    def note(self) -> str:
        """What was counted and what was left out."""
        counted = [name for name, is_counted in self.fields.items() if is_counted]
        others = [name for name, is_counted in self.fields.items() if not is_counted]
        said = [f"Counted: {listed(counted)}." if counted else "No field holds text."]
        if others:
            said.append(f"Left out: {listed(others)}.")
        if self.whole_rows:
            said = []
        if self.not_chosen == self.rows > 0:
            said = ["No row was chosen."]
            for name, values in self.values.items():
                said.append(f"Values of {name} include: {listed([x or 'empty' for x in values])}.")
        elif self.not_chosen:
            said.append(f"Rows chosen: {self.rows - self.not_chosen:,} of {self.rows:,}.")
        return " ".join(said + self.remarks)

    @property
    def problem(self) -> str | None:
        """Why the result is partial, if it is."""
        if not self.bad_rows:
            return None
        more = "; and others" if self.bad_rows > len(self.first_bad) else ""
        return (
            f"{plural(self.bad_rows, 'row')} could not be read: {'; '.join(self.first_bad)}{more}."
        )


def listed(names: Collection[str], width: int = 60) -> str:
    """The names of fields, or the first of many."""
    shown = ", ".join(name[:width] for name in list(names)[:_NAMED_FIELDS])
    more = len(names) - _NAMED_FIELDS
    return shown if more <= 0 else f"{shown} and {more:,} more"
