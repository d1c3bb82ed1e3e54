"""The ranges of inputs, as Python spells them."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from . import _core
from ._cells import cell_text
from ._messages import make_error

#: By column: a tuple (low, high) or (low, high, step), a list of values, or text as the command takes it.
Ranges: TypeAlias = Mapping[Any, Any]


def value_text(value: object) -> str:
    """10 and 10.0 have one spelling."""
    return cell_text(value) if isinstance(value, str) else cell_text(value).removesuffix(".0")


def _range(name: str, given: Any) -> _core.Range:
    if isinstance(given, str):
        return _core.parse_range(f"={given}").of(name)
    values = list(given) if isinstance(given, Iterable) else [given]
    if not values:
        raise make_error(f'`range` for "{name}" is empty.', "Give (low, high), or a list of values.", option="range")
    if not (isinstance(given, tuple) and all(isinstance(v, Real) and not isinstance(v, bool) for v in values)):
        return _core.Range(name, 0, 0, None, [value_text(value) for value in values])
    if len(values) not in (2, 3):
        remedy = "Give (low, high) or (low, high, step), and other values as a list."
        raise make_error(f'`range` for "{name}" is a tuple of {len(values)} numbers.', remedy, option="range")
    return _core.Range(name, float(values[0]), float(values[1]), float(values[2]) if values[2:] else None, [])


def read_ranges(ranges: Ranges | None, name_of: Callable[[Any], str]) -> list[_core.Range]:
    if not isinstance(ranges, Mapping | None):
        raise make_error("`range` must be a dict.", 'Give it as in {"temp": (20, 80)}.', option="range")
    return [_range(name_of(column), given) for column, given in (ranges or {}).items()]
