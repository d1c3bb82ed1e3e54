"""Arrays and data frames as the columns of an Evinet table."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core

#: Numbers with NaN for a missing one, or text with "".
Column: TypeAlias = NDArray[np.float64] | list[str]

_TEXT_TYPES = (str, bool, np.bool_, datetime.date, datetime.time, np.datetime64)


@dataclass
class Columns:
    values: list[Column]
    names: list[str] | None  #: None unless a data frame names every column with a string.
    categorical: list[int]  #: Positions of the columns that a data frame declares to be categories.


def is_missing(cell: object) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaN", "NaT", "<NA>"))


def cell_text(cell: object) -> str:
    return "" if is_missing(cell) else str(cell)


def unmasked(values: Any) -> Any:
    """A masked array with None in its masked places; anything else as it is."""
    return np.where(values.mask, np.array(None), values.data) if isinstance(values, np.ma.MaskedArray) else values


def as_column(values: Any, *, flags_as_numbers: bool = False) -> Column:
    array = np.asarray(values)
    if array.dtype.kind in ("fiub" if flags_as_numbers else "fiu"):
        return array.astype(np.float64, copy=False)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"), dtype=np.float64)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    if array.dtype.kind != "O" or any(isinstance(cell, _TEXT_TYPES) and not is_missing(cell) for cell in array):
        return [cell_text(cell) for cell in array]
    return np.array([np.nan if is_missing(cell) else float(cell) for cell in array], dtype=np.float64)


def frame_columns(frame: Any) -> list[Any] | None:
    """The columns of a pandas or Polars data frame or an Arrow table, or None for anything else."""
    if hasattr(frame, "column_names"):
        return list(frame.columns)
    if not hasattr(frame, "columns"):
        return None
    return [column for _, column in frame.items()] if hasattr(frame, "iloc") else [frame[n] for n in frame.columns]


def read_columns(X: Any, *, least_rows: int = 1) -> Columns:
    series = frame_columns(X)
    if series is None:
        # NumPy would spell out the numbers and NaNs of a list that also holds text.
        dtype = object if isinstance(X, list | tuple) else None
        array = check_array(
            unmasked(X), dtype=dtype, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X"
        )
        return Columns([as_column(column) for column in array.T], None, [])
    names = list(getattr(X, "column_names", X.columns) if not hasattr(X, "iloc") else X.columns)
    kinds = [str(getattr(column, "dtype", None) or column.type).lower() for column in series]
    return Columns(
        [as_column(column) for column in series],
        names if all(isinstance(name, str) for name in names) else None,
        [index for index, kind in enumerate(kinds) if kind.startswith(("categor", "enum", "dictionary"))],
    )


def make_table(names: list[str], inputs: list[Column], targets: Sequence[Column] = ()) -> _core.Table:
    if inputs and targets and len(inputs[0]) != len(targets[0]):
        raise _core.InputError(f"X has {len(inputs[0])} rows, but y has {len(targets[0])}.")
    return _core.Table([str(name) for name in names], [*inputs, *targets])


def unused_name(name: str, taken: list[str]) -> str:
    while name.casefold() in {other.casefold() for other in taken}:
        name += "_"
    return name
