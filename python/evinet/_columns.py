"""Arrays and data frames as the columns of an Evinet table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core
from ._cells import Column, Verbatim, unmasked
from ._messages import make_error


@dataclass
class Columns:
    values: list[Any]  #: Each as it was given: an array, or a data frame's series.
    names: list[str] | None  #: None unless a data frame names every column with a string.
    categorical: list[int]  #: Positions of the columns that a data frame declares to be categories.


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
        return Columns(list(array.T), None, [])
    names = list(getattr(X, "column_names", X.columns) if not hasattr(X, "iloc") else X.columns)
    kinds = [str(getattr(column, "dtype", None) or column.type).lower() for column in series]
    return Columns(
        series,
        names if all(isinstance(name, str) for name in names) else None,
        [index for index, kind in enumerate(kinds) if kind.startswith(("categor", "enum", "dictionary", "interval"))],
    )


def make_table(
    names: list[str], inputs: list[Column], targets: Sequence[Column] = (), source: str = "X"
) -> _core.Table:
    if inputs and targets and len(inputs[0]) != len(targets[0]):
        raise make_error(f"X has {len(inputs[0])} rows, but y has {len(targets[0])}.")
    columns = [*inputs, *targets]
    return _core.Table(
        [str(name) for name in names], columns, [isinstance(column, Verbatim) for column in columns], source
    )


def prediction_columns(prediction: _core.Prediction, *, log_density: bool = False) -> dict[str, NDArray[Any]]:
    """Those that `evinet predict` writes for numbers."""
    columns: dict[str, NDArray[Any]] = {}
    for target in prediction.targets:
        parts = {part: getattr(target, part) for part in ("mean", "sd", "noise_sd", "model_sd", "lower", "upper")}
        parts |= {f"q{quantile.probability}": quantile.values for quantile in target.quantiles}
        if log_density:
            parts["log_density"] = target.log_density
        columns |= {f"{target.name}_{part}": values for part, values in parts.items()}
    return columns | {"extrapolating": prediction.extrapolating.astype(bool)}


def names_among(wanted: Iterable[str], names: Collection[str]) -> list[str]:
    """For each of `wanted`, the one of `names` that the library takes it for; itself if there is none."""
    by_key = {_core.folded(name): name for name in names}
    exact = set(names)
    return [name if name in exact else by_key.get(_core.folded(name), name) for name in wanted]


def unused_name(name: str, taken: list[str]) -> str:
    while name.casefold() in {other.casefold() for other in taken}:
        name += "_"
    return name
