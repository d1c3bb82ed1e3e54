"""The next experiments of a campaign."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._cells import as_category, as_column, exact_array, is_missing
from ._columns import Columns, make_table, names_among, prediction_columns, read_columns
from ._messages import as_parameter, make_error, warn
from ._parameters import Parameters, fit_options, options_json
from ._ranges import Ranges, read_ranges, value_text


def _named_columns(data: Any, argument: str) -> Columns:
    if isinstance(data, Mapping):
        return Columns(list(data.values()), [str(name) for name in data], [])
    columns = read_columns(data) if hasattr(data, "columns") else None
    if columns is None or columns.names is None:
        raise make_error(
            f"`{argument}` has no names for its columns.", "Give a data frame, a dict of columns or a path."
        )
    return columns


def _read(
    data: Any, argument: str, targets: Iterable[str] = (), bounds: Iterable[str] = ()
) -> tuple[_core.Table, dict[str, Any]]:
    """The table and, unless it is a file's, its columns as they were given. Measured flags count as 0 and 1."""
    if isinstance(data, str | os.PathLike):
        return _core.read_table(os.fspath(data)), {}
    columns = _named_columns(data, argument)
    names = columns.names or []
    measured = names_among([*targets, *(side.strip() for text in bounds for side in re.split("[<>=≤≥]", text))], names)
    values = [
        as_category(column, name)
        if index in columns.categorical
        else as_column(exact_array(column), name, flags_as_numbers=name in measured)
        for index, (name, column) in enumerate(zip(names, columns.values, strict=True))
    ]
    return make_table(names, values, source=argument), dict(zip(names, columns.values, strict=True))


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _as_given(texts: list[str], sources: Iterable[Any]) -> NDArray[Any]:
    """Levels as the objects that stand for them in `sources`."""
    given = {value_text(cell): cell for cells in sources for cell in _as_list(cells) if not is_missing(cell)}
    return np.array([given.get(text, given.get(text.removesuffix(".0"), text)) for text in texts], dtype=object)


def suggest(
    data: Any,
    target: str | Sequence[str],
    goal: str | float | Sequence[str | float],
    *,
    count: int | None = None,
    range: Ranges | None = None,
    fix: Mapping[str, Any] | None = None,
    require: str | Sequence[str] | None = None,
    candidates: Any = None,
    level: float | None = None,
    **parameters: Any,
) -> Any:
    """Fits the runs so far, and chooses the next ones. With few results or none, it spreads them evenly.

    Parameters
    ----------
    data : data frame, dict of columns, or the path of a table
        A row for each run. One whose target is missing is under way.
    target : str or list of str
    goal : "min", "max", "explore" or a number to hit, or a list with one for each target
    count : int, 1 unless given
    range : dict
        For each input, (low, high), (low, high, step) or a list of values. Others keep to what `data` holds.
    fix : dict
        Inputs to hold at one value.
    require : str or list of str
        Linear in the inputs, as "2*a + b <= 120", or a bound on a measured column, as "impurity < 0.5".
    candidates : like `data`
        If given, runs are picked from its rows.
    **parameters
        Those of `EvinetRegressor`, such as `random_state` and `ignore`.

    Returns
    -------
    The inputs of each run and then the columns of `predict_columns`: a pandas data frame if `data` is one, with the
    index of `candidates`, and otherwise a dict of arrays.

    Examples
    --------
    >>> runs = {"dose": [0, 2, 4, 6, 8, 10], "cost": [25, 9, 1, 1, 9, 25]}
    >>> print(suggest(runs, "cost", "min", range={"dose": (0, 10, 1)})["dose"])
    [5.]
    """
    targets = [str(name) for name in _as_list(target)]
    requirements = _as_list(require or ())
    table, given = _read(data, "data", targets, requirements)
    options = _core.SuggestOptions()
    options.goal = [str(own) for own in _as_list(goal)]
    options.range = read_ranges(range, str)
    options.fix = [_core.Setting(str(name), value_text(value)) for name, value in (fix or {}).items()]
    options.require = requirements
    offered: dict[str, Any] = {}
    if candidates is not None:
        options.candidates, offered = _read(candidates, "candidates")
    if count is not None:
        options.count = count
    if level is not None:
        options.level = level
    fit = fit_options(Parameters(**parameters), table.names()) | {"target": targets}
    found = _core.suggest(table, options_json(fit), options)
    warn([warning.text(as_parameter) for warning in found.warnings], stacklevel=2)

    columns: dict[str, NDArray[Any]] = {}
    for index, name in enumerate(found.runs.names()):
        texts = found.runs.texts(index)
        if found.is_number[index]:
            columns[name] = np.array(texts, dtype=float)
        elif name in offered:
            columns[name] = exact_array(offered[name])[found.candidate_rows]
        else:
            columns[name] = _as_given(texts, [own[name] for own in (given, range or {}, fix or {}) if name in own])
    columns |= prediction_columns(found.prediction)
    if not hasattr(data, "iloc"):
        return columns
    labels = candidates.index[found.candidate_rows] if hasattr(candidates, "iloc") else None
    return type(data)(columns, index=labels).infer_objects()
