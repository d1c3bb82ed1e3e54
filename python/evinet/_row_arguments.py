"""The arguments of fit that hold a value for each row. The library takes them as columns, after the targets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import Column, as_category, exact_array
from ._messages import make_error

#: Each argument, which is also its column's name, by the option that it stands for.
ARGUMENTS = {"weight": "sample_weight", "group": "groups"}


def _one_for_each_row(values: Any, argument: str, rows: int) -> NDArray[Any]:
    array = exact_array(values)
    if array.shape != (rows,):
        raise make_error(f"X has {rows} rows, but `{argument}` has the shape {array.shape}.", "Give one for each row.")
    return array


def _weights(values: Any, rows: int) -> NDArray[np.float64]:
    array = _one_for_each_row(values, "sample_weight", rows)
    try:
        weights = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise make_error(f"`sample_weight` must hold numbers ({error}).") from error
    if (wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise make_error(
            f"A weight must be a finite number of 0 or more, not {array[wrong[0]]}.",
            place=f"`sample_weight`, row {wrong[0] + 1}",
        )
    if not weights.any():
        raise make_error("Every weight in `sample_weight` is zero.", "Give a weight to the rows that are to count.")
    return weights


def argument_columns(rows: int, sample_weight: Any, groups: Any) -> dict[str, Column]:
    """Those that are given, by option."""
    columns: dict[str, Column] = {}
    if sample_weight is not None:
        columns["weight"] = _weights(sample_weight, rows)
    if groups is not None:
        columns["group"] = as_category(_one_for_each_row(groups, "groups", rows), "groups")
    return columns


def argument_names(summary: dict[str, Any]) -> dict[str, str]:
    """By option, the columns of a fitted model that were arguments, and so are no part of X."""
    names = [column["name"] for column in summary["columns"]]
    last = names[names.index(summary["targets"][-1]) + 1 :]
    return {
        option: name
        for option, argument in ARGUMENTS.items()
        if (name := summary["options"].get(option)) in last and name.rstrip("_") == argument
    }
