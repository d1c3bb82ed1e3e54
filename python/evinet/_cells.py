"""One column of Python values as the numbers or the text of an Evinet table."""

import datetime
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._messages import warn

#: Numbers with NaN for a missing one, or text with "".
Column: TypeAlias = NDArray[np.float64] | list[str]

_FLAGS = {"false": False, "true": True}


class Verbatim(list[str]):
    """Text that the library takes as levels, letter for letter. Other text it reads as the cells of a file."""


def is_missing(cell: object) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaN", "NaT", "<NA>"))


def cell_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    return "" if is_missing(cell) else str(cell)


def unmasked(values: Any) -> Any:
    """A masked array with None in its masked places; anything else as it is."""
    return np.where(values.mask, np.array(None), values.data) if isinstance(values, np.ma.MaskedArray) else values


def exact_array(values: Any) -> NDArray[Any]:
    """As np.asarray, which would make floats of whole numbers that have gaps, and "nan" of a gap in a list of text."""
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "fU" or array.ndim != 1 or isinstance(values, np.ndarray):
        return array
    if not (np.isnan(array) if array.dtype.kind == "f" else array == "nan").any():
        return array
    cells = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    return np.array(cells, dtype=object) if any(map(is_missing, cells)) else array


def _number_or_text(cell: Any, flags_as_numbers: bool) -> Any:
    """A cell as something that float() takes, or as text. None if it is missing."""
    if is_missing(cell):
        return None
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return np.timedelta64(cell) / np.timedelta64(1, "s")
    if isinstance(cell, bool | np.bool_):
        return float(cell) if flags_as_numbers else str(cell)
    if isinstance(cell, str | bytes | np.datetime64) or not hasattr(cell, "__float__"):
        return cell_text(getattr(cell, "start_time", cell))  # A pandas Period is the date on which it starts.
    return cell


def _without_collections(array: NDArray[Any], name: str) -> NDArray[Any]:
    """scikit-learn requires that an estimator which takes text does not refuse these."""
    found = [row for row, cell in enumerate(array) if isinstance(cell, dict | list | tuple | set | np.ndarray)]
    if not found:
        return array
    cause = f"a {type(array[found[0]]).__name__} is not one value, so it counts as missing ({len(found)} in all)"
    warn([f'Row {found[0] + 1}, column "{name}": {cause}. Give each of its parts a column.'], stacklevel=1)
    array = array.copy()
    array[found] = None
    return array


def as_column(values: Any, name: str, *, flags_as_numbers: bool = False) -> Column:
    """Values whose kind the library is to find."""
    array = np.asarray(values)
    if array.dtype.kind in ("fiub" if flags_as_numbers else "fiu"):
        return array.astype(np.float64, copy=False)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"), dtype=np.float64)
    if array.dtype.kind != "O":
        return [cell_text(cell) for cell in array]
    cells = [_number_or_text(cell, flags_as_numbers) for cell in _without_collections(array, name)]
    if any(isinstance(cell, str) for cell in cells):
        return [cell_text(cell) for cell in cells]
    return np.array([np.nan if cell is None else float(cell) for cell in cells], dtype=np.float64)


def is_flag(level: str) -> bool:
    return level.lower() in _FLAGS


def _value_of(level: str) -> object:
    """The bool or number that a level spells, or else the level."""
    for kind in (int, float):
        try:
            return kind(level)
        except ValueError:
            continue
    return _FLAGS.get(level.lower(), level)


def _level_text(cell: object) -> str:
    """Equal values have one spelling, whichever type holds them: 10 and 10.0, or a moment in NumPy and in pandas."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]").item()
    if isinstance(cell, float | np.floating):
        return cell_text(float(cell) + 0.0).removesuffix(".0")
    return cell_text(cell)


def as_levels(cells: NDArray[Any], known: Collection[str] = ()) -> list[str]:
    """Each cell's level. A number or a bool takes that of the `known` levels which it equals, as True equals 1.0."""
    spelled = set(known)
    by_value: dict[object, list[str]] = {}
    for level in known:
        by_value.setdefault(_value_of(level), []).append(level)

    def level_of(cell: Any) -> str:
        if (text := cell_text(cell)) in spelled or isinstance(cell, str):
            return text
        if (text := _level_text(cell)) in spelled:
            return text
        equals = by_value.get(_value_of(text), [])
        return equals[0] if len(equals) == 1 else text

    distinct, places = (
        (cells, np.arange(len(cells))) if cells.dtype == object else np.unique(cells, return_inverse=True)
    )
    levels: list[str] = np.array([level_of(cell) for cell in distinct], dtype=object)[places].tolist()
    return levels


def as_category(values: Any, name: str) -> Verbatim:
    """Values that the user has declared to be levels."""
    cells = exact_array(values)
    levels = Verbatim(as_levels(cells))
    words = {cell for cell in cells if isinstance(cell, str) and cell}
    twins = (level for cell, level in zip(cells, levels, strict=True) if level in words and not isinstance(cell, str))
    if twin := next(twins, None):
        cause = f'Column "{name}" holds {twin} both as text and as a value. They are one level'
        warn([f"{cause}; if they differ, rename one."], stacklevel=1)
    return levels
