"""What an explorer is made of, whichever way it is shown."""

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from matplotlib.figure import Figure

Draw = Callable[..., Figure]


class Slider:
    """The values that one argument of an explorer can take.

    Args:
        values: The slider's stops, in order: numbers or names.
        label: The text beside it. The default is the argument's name.
        start: The value shown first. The default is the first one.
        editable: In JupyterLab, add a box in which readers can type a number of their own.
            A `range` allows its whole numbers, `(least, most)` any between, and True any at all.
    """

    def __init__(
        self,
        values: Iterable[Any],
        label: str = "",
        start: Any = None,
        editable: bool | range | tuple[float, float] = False,
    ) -> None:
        # item() turns NumPy's numbers into Python's.
        self.values = [value.item() if hasattr(value, "item") else value for value in values]
        name = f"The slider {label or self.values!r:.60}"
        if len(self.values) < 2 or len(set(self.values)) < len(self.values):
            raise ValueError(f"{name} needs two or more values, all different.")
        start = self.values[0] if start is None else snap(start, self.values)
        if start not in self.values:
            raise ValueError(f"{name} has no value {start!r} to start at.")
        if editable and not all(isinstance(value, Real) for value in self.values):
            raise ValueError(f"{name} can be editable only if it holds numbers.")
        self.label = label
        self.editable = editable
        self.start = self.values[self.values.index(start)]

    def chosen(self, choice: int | str, label: str) -> Any:
        """The value of a stop's index, or of the text that a reader typed."""
        if isinstance(choice, int):
            return self.values[choice]
        number = float(choice)
        allowed = self.editable
        is_whole = number.is_integer() and all(isinstance(stop, int) for stop in self.values)
        if isinstance(allowed, range) and not (number.is_integer() and int(number) in allowed):
            raise ValueError(f"{label} must be a whole number from {allowed[0]} to {allowed[-1]}.")
        if isinstance(allowed, tuple) and not allowed[0] <= number <= allowed[1]:
            raise ValueError(f"{label} must be from {allowed[0]:g} to {allowed[1]:g}.")
        return int(number) if is_whole else number


def snap(value: Any, stops: list[Any]) -> Any:
    """The stop that equals `value` apart from rounding error, or else `value` itself."""
    if not all(isinstance(each, Real) for each in (value, *stops)):
        return value
    nearest, second = sorted(stops, key=lambda stop: abs(stop - value))[:2]
    is_rounded = isinstance(nearest, float) and abs(nearest - value) < 1e-4 * abs(nearest - second)
    return nearest if is_rounded else value


def readout(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
