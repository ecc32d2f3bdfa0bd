"""How an option is declared: its type, its range, and the words that describe it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, TypeVar

from mapreduce.errors import OptionError
from mapreduce.settings import format_size, parse_list, parse_size, parse_switch

T = TypeVar("T")
Kind = Literal["text", "texts", "list", "switch", "integer", "number", "size"]


@dataclass(frozen=True)
class Spec:
    """How one option is shown and which values it takes.

    A `local` option names code, hosts or memory, so a web visitor may not set it.
    """

    kind: Kind
    label: str
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 2**53
    local: bool = False
    as_text: Callable[[Any], str] = str
    default: Any = None

    def parse(self, name: str, value: object) -> Any:
        """As `convert`, but a bad value is an OptionError about the option with this name."""
        try:
            return self.convert(value)
        except (ValueError, OverflowError) as error:
            raise OptionError(name, f"{self.label} is {value!r}: {error}.") from None

    def convert(self, value: Any) -> Any:
        """Turn what was typed or passed into the option's type, or raise ValueError."""
        match self.kind:
            case "switch":
                return parse_switch(str(value))
            case "list" if isinstance(value, str):
                return parse_list(value)
            case "texts" | "list":
                many = isinstance(value, Iterable) and not isinstance(value, str)
                return tuple(map(str, value if many else [value]))
            case "text":
                if isinstance(value, Collection) and not isinstance(value, str):
                    raise ValueError("it must be one string")
                if self.choices and value not in self.choices:
                    raise ValueError(f"it must be one of {', '.join(self.choices)}")
                return self.as_text(value)
            case "size":
                if (size := parse_size(str(value))) < self.low:
                    raise ValueError(f"it must be at least {format_size(self.low)}")
                return size
        return self._number(str(value))

    def _number(self, text: str) -> float:
        try:
            number = int(text) if self.kind == "integer" else float(text)
            if self.low <= number <= self.high:
                return number
        except ValueError:
            pass
        noun = "a whole number" if self.kind == "integer" else "a number"
        if self.high == Spec.high:
            raise ValueError(f"it must be {noun}, {self.low} or more")
        raise ValueError(f"it must be {noun} from {self.low} to {self.high}")


def option(default: T, kind: Kind, label: str, help: str, **details: Any) -> T:
    spec = Spec(kind, label, help, default=default, **details)
    return field(default=default, metadata={"spec": spec})


@cache
def specs(group: type) -> dict[str, Spec]:
    """The options of one group, by name."""
    return {option.name: option.metadata["spec"] for option in fields(group)}
