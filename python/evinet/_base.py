"""What the regressor and the classifier share."""

import copy
import json
import operator
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._cells import Column, as_category, as_column
from ._columns import Columns, frame_columns, make_table, names_among, read_columns, unused_name
from ._learnt import as_learnt, learnt_columns
from ._messages import as_parameter, make_error, warn
from ._parameters import Parameters, column_name, fit_options, options_json, thread_count
from ._ranges import Ranges, read_ranges
from ._row_arguments import ARGUMENTS, argument_columns, argument_names

FilePath: TypeAlias = str | PathLike[str]
Fitted = TypeVar("Fitted", bound="EvinetEstimator")
_MOST_INT = 2**31 - 1


class EvinetEstimator(Parameters, BaseEstimator):  # type: ignore[misc]
    #: What `evinet show --json` prints.
    summary_: dict[str, Any]
    #: Each input column's share of the model's variation, the largest first.
    relevance_: dict[str, float]
    #: The same shares, in the order of the columns of X.
    feature_importances_: NDArray[np.float64]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.non_deterministic = self.time_limit is not None
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state and "_learnt" not in state:  # As version 0.1 pickled it.
            self._learnt = learnt_columns(self._model)

    def summary(self) -> str:
        """What the fit found, as `evinet fit` prints it."""
        check_is_fitted(self)
        return self._model.summary_text()

    def of_size(self: Fitted, size: int) -> Fitted:
        """A copy that is the best network of at most `size` weights, alone. `summary_["front"]` lists the sizes."""
        check_is_fitted(self)
        smaller = copy.copy(self)
        model = self._model.of_size(max(min(operator.index(size), _MOST_INT), -_MOST_INT))
        smaller._adopt(model, named=hasattr(self, "feature_names_in_"))
        return smaller

    def evaluate(self, X: Any, y: Any, *, level: float | None = None, members: int | None = None) -> dict[str, Any]:
        """Scores the predictions for X against y, as `evinet evaluate --json` does."""
        table = self._table(X, y)
        scores: dict[str, Any] = json.loads(self._model.evaluate_json(table, self._options(level, members)))
        warn(scores["warnings"], stacklevel=2)
        return scores

    def explain(
        self, range: Ranges | None = None, *, level: float | None = None, members: int | None = None
    ) -> dict[str, Any]:
        """Sobol's indices of the inputs and of their strongest pairs, with intervals, as `evinet explain --json`.

        Inputs vary independently and evenly over their training ranges, or over those in `range`: by name or position,
        (low, high) or a list of values.
        """
        check_is_fitted(self)
        ranges = read_ranges(range, lambda column: str(column_name("range", column, self._inputs)))
        result: dict[str, Any] = json.loads(_core.explain_json(self._model, ranges, self._options(level, members)))
        warn(result["warnings"], stacklevel=2)
        return result

    def save(self, path: FilePath) -> None:
        """Writes the model file that the command line and `evinet.load` read.

        Unless the model was fitted with `store_rows=False`, the file may hold training rows.
        """
        check_is_fitted(self)
        self._model.save(path)

    def report(self, path: FilePath, X: Any = None, y: Any = None) -> None:
        """Writes one self-contained HTML page. With X and y it also shows how well the model predicts them."""
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise make_error("A report needs both X and y, or neither.")
        page = self._model.report(None if X is None else self._table(X, y))
        _core.write_file(path, page.encode())

    @overload
    def export(
        self,
        to: Literal["onnx", "excel"],
        path: FilePath | None = None,
        *,
        members: int | None = None,
        plain: bool = False,
        precision: Literal["float", "double"] | None = None,
    ) -> bytes: ...

    @overload
    def export(
        self,
        to: Literal["c", "python", "formula", "latex"],
        path: FilePath | None = None,
        *,
        members: int | None = None,
        prefix: str | None = None,
        plain: bool = False,
        precision: Literal["float", "double"] | None = None,
    ) -> str: ...

    def export(
        self,
        to: str,
        path: FilePath | None = None,
        *,
        members: int | None = None,
        prefix: str | None = None,
        plain: bool = False,
        precision: str | None = None,
    ) -> str | bytes:
        """Returns the model in a form that runs without Evinet, and writes it to `path` if one is given.

        C, Python and ONNX hold the training rows that the model stores; `summary_["stored_rows"]` counts them.
        `members=1` exports the best network alone, which holds none. `prefix` starts the names that C source declares.
        `plain=True` leaves out the error bars, and takes the weights as known. `precision` is for C and ONNX.
        """
        check_is_fitted(self)
        content = self._model.export(to, members, prefix, plain, precision)
        if path is not None:
            _core.write_file(path, content)
        return content if to in ("onnx", "excel") else content.decode()

    def _read_targets(self, y: Any) -> list[Column]:
        raise NotImplementedError

    def _read_later_targets(self, y: Any) -> list[Column]:
        """For scoring a fitted model."""
        return self._read_targets(y)

    def _fit(self, X: Any, y: Any, task: str, sample_weight: Any, groups: Any) -> None:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        columns = read_columns(X, least_rows=2)
        inputs = columns.names or [f"x{index}" for index in range(len(columns.values))]
        targets = self._read_targets(y)
        names = list(inputs)
        for name in _target_names(y, len(targets)):
            names.append(unused_name(name, names))

        options: dict[str, Any] = fit_options(self, inputs) | {"target": names[len(inputs) :], "task": task}
        declared = [inputs[index] for index in columns.categorical]
        wanted = [name for name in declared if name in options.get("inputs", declared)]
        for name in wanted:
            if name not in options.get("ignore", []) + options.get("categorical", []):
                options.setdefault("categorical", []).append(name)
        levelled = options.get("categorical", []) + ([options["group"]] if "group" in options else [])
        categories = {*declared, *names_among(map(str, levelled), inputs)}
        values = [
            as_category(column, name) if name in categories else as_column(column, name)
            for name, column in zip(inputs, columns.values, strict=True)
        ]
        arguments = argument_columns(len((values or targets)[0]), sample_weight, groups)
        for option in arguments:
            if option in options:
                raise make_error(f"Both `{option}` and `{ARGUMENTS[option]}` are given.", "Drop one.", option=option)
            options[option] = unused_name(ARGUMENTS[option], names)
            names.append(options[option])
        model = _core.fit(make_table(names, values, [*targets, *arguments.values()]), options_json(options))
        self._adopt(model, named=columns.names is not None)

    def _warn_of_fit(self) -> None:
        """Comes last in fit, so that the model is kept even if warnings are raised as errors."""
        if self.summary_["stop_reason"] == "interrupted":
            warn(["The search was interrupted. The model is the best that it had found."], stacklevel=3)
        # Rows with a weight of zero are dropped too, but that was asked for.
        gaps = [self._learnt[name]["missing"] for name in self.summary_["targets"]]
        if dropped := min(self.summary_["rows_dropped"], *gaps):
            words = "" if self.summary_["classes"] else ", or is a word such as NA"
            warn([f"Rows left out because y is missing{words}: {dropped}."], stacklevel=3)
        for name in self.relevance_:
            if f"{name}_" in self.summary_["targets"]:
                warn([f'X has a column "{name}", as y is called. If it is the target, drop it from X.'], stacklevel=3)
        warn(self._model.warnings(as_parameter), stacklevel=3)

    def _adopt(self, model: _core.Model, *, named: bool) -> None:
        self._model = model
        self._learnt = learnt_columns(model)
        self.summary_ = json.loads(model.summary_json())
        names = [column["name"] for column in self.summary_["columns"]]
        outside = [*self.summary_["targets"], *argument_names(self.summary_).values()]
        self._inputs = [name for name in names if name not in outside]
        self.relevance_ = self.summary_["relevance"]
        self.feature_importances_ = np.array([self.relevance_.get(name, 0.0) for name in self._inputs], dtype=float)
        self.n_features_in_ = len(self._inputs)
        if named:
            self.feature_names_in_ = np.array(self._inputs, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _names_for(self, columns: Columns) -> list[str]:
        """Columns are matched by name if both the model and X have names, and otherwise by position."""
        if columns.names is not None and hasattr(self, "feature_names_in_"):
            return columns.names
        if len(columns.values) != self.n_features_in_:
            raise make_error(
                f"X has {len(columns.values)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._inputs

    def _table(self, X: Any, y: Any = None) -> _core.Table:
        check_is_fitted(self)
        columns = read_columns(X)
        names = self._names_for(columns)
        values = [
            as_learnt(column, name, self._learnt.get(name))
            for name, column in zip(names_among(names, self._learnt), columns.values, strict=True)
        ]
        if y is None:
            return make_table(names, values)
        targets = self._read_later_targets(y)
        target_names: list[str] = self.summary_["targets"]
        if len(targets) != len(target_names):
            raise make_error(f"y has {len(targets)} columns, but the model predicts {len(target_names)}.")
        given = _target_names(y, len(targets))
        kept = [index for index, name in enumerate(names) if name not in target_names]
        return make_table(
            [names[index] for index in kept] + (given if sorted(given) == sorted(target_names) else target_names),
            [values[index] for index in kept],
            targets,
        )

    def _options(self, level: float | None, members: int | None) -> _core.PredictOptions:
        options = _core.PredictOptions()
        options.members, options.threads = members, thread_count(self.n_jobs)
        if level is not None:
            options.level = level
        return options

    def _predict(
        self,
        X: Any,
        members: int | None,
        *,
        sd: bool = True,
        intervals: bool = False,
        level: float | None = None,
        y: Any = None,
        quantiles: Sequence[float] = (),
    ) -> _core.Prediction:
        options = self._options(level, members)
        options.sd, options.intervals, options.log_density = sd, intervals, y is not None
        options.quantiles = list(quantiles)
        table = self._table(X, y)
        prediction = self._model.predict(table, options)
        warn(prediction.warnings, stacklevel=3)
        return prediction


def _target_names(y: Any, count: int) -> list[str]:
    names = [getattr(column, "name", None) for column in frame_columns(y) or [y]]
    if len(names) == count and all(isinstance(name, str) and name.strip() for name in names):
        return [str(name) for name in names]
    return ["y"] if count == 1 else [f"y{index}" for index in range(count)]
