"""A method's settings: their search ranges, and values read from text."""

import math
from dataclasses import dataclass
from typing import Literal, get_args, get_origin

from tdgbench.core.errors import UsageError

Value = bool | int | float | str
Settings = dict[str, Value]


@dataclass(frozen=True)
class Uniform:
    """Search evenly between two bounds."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class LogUniform(Uniform):
    """Search evenly in the logarithm between two positive bounds."""

    def __str__(self) -> str:
        return f"{super().__str__()}, log scale"


class Choice:
    """Search among the listed values."""

    def __init__(self, *values: Value) -> None:
        self.values = values

    def __str__(self) -> str:
        return ", ".join(map(format_value, self.values))


SearchSpace = dict[str, Uniform | Choice]

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def format_value(value: Value) -> str:
    """The shortest text that `parse_value` reads back as `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def storable(value: Value) -> Value:
    """JSON has no infinity and no NaN, so a record holds them as text."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def parse_value(name: str, text: str, kind: object) -> Value:
    """Read `text` as a value of the setting `name`, whose type is `kind`."""
    if kind is str:
        return text
    if kind is bool:
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        expected = "true or false"
    elif get_origin(kind) is Literal:
        choices = {format_value(choice).lower(): choice for choice in get_args(kind)}
        if text.lower() in choices:
            return choices[text.lower()]
        expected = f"one of {', '.join(choices)}"
    else:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if math.isfinite(number) and (kind is float or number.is_integer()):
            return number if kind is float else int(number)
        expected = "a number" if kind is float else "a whole number"
    raise UsageError(f"The setting {name} must be {expected}, not {text!r}.")


def settings_text(settings: Settings) -> str:
    return " ".join(f"{name}={format_value(value)}" for name, value in settings.items())
