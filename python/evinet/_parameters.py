"""The options of fit as scikit-learn parameters. Their meanings, limits and defaults are the library's."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from . import _core
from ._messages import PYTHON_NAMES, make_error

#: Each option by its name in Python. The estimator and `y` decide the task and the target.
OPTIONS = {
    PYTHON_NAMES.get(option.name, option.name): option
    for option in _core.option_table()
    if option.name not in ("target", "task")
}
_COLUMN_LISTS = ("inputs", "ignore", "categorical")
#: The options that name one column, and what to do with values given in place of a name.
_SINGLE_COLUMNS = {
    "sigma": "Add each row's error to X, and give its name or position.",
    "exposure": "Add each row's exposure to X, and give its name or position.",
    "group": "Give its name or position in X, or pass the values to fit as `groups`.",
    "weight": "Give its name or position in X, or pass the values to fit as `sample_weight`.",
}


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters:
    inputs: Sequence[str | int] | None = None
    ignore: Sequence[str | int] | None = None
    categorical: Sequence[str | int] | None = None
    sigma: str | int | None = None
    target_kind: str | None = None
    exposure: str | int | None = None
    group: str | int | None = None
    weight: str | int | None = None
    outliers: str | None = None
    noise: str | None = None
    store_rows: str | bool | None = None
    method: str | None = None
    preset: str | None = None
    layers: str | int | Sequence[str | int] | None = None
    sparsity: str | float | None = None
    members: int | None = None
    population: int | None = None
    generations: int | None = None
    restarts: int | None = None
    crossover: float | None = None
    mutation: float | None = None
    elite: int | None = None
    activations: Sequence[str] | None = None
    max_weights: int | None = None
    fitness: str | None = None
    restart_score: str | None = None
    optimizer: str | None = None
    hessian: str | None = None
    epochs: int | None = None
    alpha: float | None = None
    beta: float | None = None
    update_every: int | None = None
    eigenvalue_floor: float | None = None
    backend: str | None = None
    device: int | Sequence[int] | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    time_limit: float | None = None
    checkpoint: str | os.PathLike[str] | None = None


def parameter_docs() -> str:
    allowed = {name: option.allowed or "optional" for name, option in OPTIONS.items()}
    allowed["store_rows"] += ", or a bool"
    entries = (f"    {name} : {allowed[name]}\n        {option.help}.\n" for name, option in OPTIONS.items())
    return "\n    Parameters\n    ----------\n" + "".join(entries)


def thread_count(n_jobs: int | None) -> int | None:
    """As in joblib, -1 is every core and -2 all but one."""
    if isinstance(n_jobs, Integral) and n_jobs < 0:
        return max(1, _core.usable_cores() + 1 + int(n_jobs))
    return n_jobs


def column_name(parameter: str, column: object, names: list[str]) -> object:
    if not isinstance(column, Integral):
        return column
    if not -len(names) <= int(column) < len(names):
        raise make_error(
            f"`{parameter}` holds the position {column}, but X has {len(names)} columns.", option=parameter
        )
    return names[int(column)]


def fit_options(parameters: Parameters, names: list[str]) -> dict[str, Any]:
    """The options that are set, by the library's names. `names` are those of the columns of X."""
    values = {name: value for name in OPTIONS if (value := getattr(parameters, name)) is not None}
    for name in values.keys() & _COLUMN_LISTS:
        columns = [values[name]] if isinstance(values[name], str | Integral) else values[name]
        values[name] = [column_name(name, column, names) for column in columns]
    if isinstance(values.get("layers"), list | tuple):
        values["layers"] = ",".join(map(str, values["layers"]))
    if isinstance(values.get("store_rows"), bool | np.bool_):
        values["store_rows"] = "yes" if values["store_rows"] else "no"
    for name, remedy in _SINGLE_COLUMNS.items():
        if name not in values:
            continue
        if not isinstance(values[name], str | Integral):
            raise make_error(f"`{name}` names a column.", remedy, option=name)
        values[name] = column_name(name, values[name], names)
    if "n_jobs" in values:
        values["n_jobs"] = thread_count(values["n_jobs"])
    if isinstance(values.get("random_state"), np.random.RandomState):
        values["random_state"] = values["random_state"].randint(2**31)
    return {OPTIONS[name].name: value for name, value in values.items()}


def options_json(options: dict[str, Any]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        return os.fspath(value) if isinstance(value, os.PathLike) else str(value)

    # JSON has no NaN or infinity; as text they are refused with the option's name.
    finite = {name: str(v) if isinstance(v, float) and not np.isfinite(v) else v for name, v in options.items()}
    return json.dumps(finite, default=plain)


def parameters_of(options: dict[str, Any]) -> dict[str, Any]:
    """The parameters for a saved model's options, without those that belong to the machine that fitted it."""
    local = ("backend", "device", "threads", "checkpoint")
    kept = {name: value for name, value in options.items() if name not in local}
    return {name: kept[option.name] for name, option in OPTIONS.items() if option.name in kept}
