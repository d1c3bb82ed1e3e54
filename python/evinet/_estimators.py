"""The scikit-learn estimators."""

import json
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import EvinetEstimator, FilePath
from ._cells import Column, Verbatim, as_column, as_levels, cell_text, exact_array, is_missing, unmasked
from ._columns import frame_columns, make_table, prediction_columns
from ._learnt import Learnt, as_learnt_levels
from ._messages import make_error, warn
from ._parameters import column_name, parameter_docs, parameters_of
from ._row_arguments import argument_names

Floats: TypeAlias = NDArray[np.float64]


class EvinetRegressor(RegressorMixin, EvinetEstimator):  # type: ignore[misc]
    """Searches for the smallest neural network that the data support, and predicts with error bars.

    X is an array or a data frame of shape (rows, columns), which may hold text, dates and missing values. y has the
    shape (rows,) or (rows, targets). A parameter left as None has the default that `evinet fit --help` shows.
    Columns are given by name or position.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 50)[:, None]
    >>> model = EvinetRegressor(preset="fast").fit(X, 2 * X[:, 0] + 1)
    >>> mean, sd = model.predict([[0.5]], return_std=True)
    >>> print(mean.round(3))
    [2.]
    """

    _flat = True  # Whether y had one dimension, as predictions then do.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> "EvinetRegressor":
        """Searches and trains. Rows without a target are left out. Ctrl-C keeps the best model so far.

        y may hold censored values, such as "<15". `sample_weight` says how much each row counts, relative to the
        others. Rows with one value of `groups` share an error, and predictions are then for a new group.
        """
        self._fit(X, y, "regression", sample_weight, groups)
        self._flat = np.asarray(y).ndim == 1
        self._warn_of_fit()
        return self

    @overload
    def predict(
        self,
        X: Any,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        members: int | None = None,
    ) -> Floats: ...

    @overload
    def predict(
        self, X: Any, return_std: Literal[True], *, noise: bool = True, members: int | None = None
    ) -> tuple[Floats, Floats]: ...

    @overload
    def predict(
        self, X: Any, *, return_cov: Literal[True], noise: bool = True, members: int | None = None
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        noise: bool = True,
        members: int | None = None,
    ) -> Floats | tuple[Floats, Floats]:
        """The predictive mean and, if asked for, the standard deviation or the covariance between the rows.

        The first two are shaped like y. The covariance is (rows, rows), with a last axis for several targets. Both
        include the noise, unless `noise` is False. `members=1` uses the best small network alone.
        """
        if return_std and return_cov:
            raise make_error("Both `return_std` and `return_cov` are asked for.", "Ask for one.")
        targets = self._predict(X, members, sd=return_std).targets
        mean = self._like_y([target.mean for target in targets])
        if return_cov:
            found = _core.predict_covariance(self._model, self._table(X), self._options(None, members), noise)
            return mean, self._by_target(found, len(mean), axis=2)
        return (mean, self._like_y([own.sd if noise else own.model_sd for own in targets])) if return_std else mean

    def sample_y(
        self, X: Any, n_samples: int = 1, random_state: Any = 0, *, noise: bool = True, members: int | None = None
    ) -> Floats:
        """Joint draws of the rows' targets: (rows, samples), or (rows, targets, samples) for several.

        Each is a new measurement or, if `noise` is False, the value of a function drawn from the posterior.
        """
        table = self._table(X)
        seed = check_random_state(random_state).randint(2**31)
        found = _core.sample_targets(self._model, table, self._options(None, members), noise, n_samples, seed)
        return self._by_target(found, -1, n_samples)

    def predict_gradient(self, X: Any, *, members: int | None = None) -> Floats:
        """The slope of the predicted mean by each column: (rows, columns), or (rows, targets, columns) for several.

        The columns are in the order of training. The slope is NaN for a category and for a missing value.
        """
        table = self._table(X)
        found = _core.predict_gradient(self._model, table, self._options(None, members))
        names = [column["name"] for column in self.summary_["columns"]]
        return self._by_target(found, -1, len(names))[..., [names.index(name) for name in self._inputs]]

    def invert(
        self,
        y: Any,
        column: str | int | None = None,
        X: Any = None,
        *,
        level: float | None = None,
        members: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """The value of one input that gave each reading of y, as the columns that `evinet invert` writes.

        `column` is its name or position, and X holds the other inputs; a model of one input needs neither. Any values
        of that column in X are not read.
        """
        check_is_fitted(self)
        if column is None and self.n_features_in_ > 1:
            raise make_error("The model has several inputs.", "Name the one to find with `column`.", option="column")
        name = str(column_name("column", 0 if column is None else column, self._inputs))
        readings = np.atleast_1d(y) if np.isscalar(y) else y
        if X is None:
            table = make_table(self.summary_["targets"], [], self._read_targets(readings))
        else:
            table = self._table(X, readings)
        found = _core.invert(self._model, table, name, self._options(level, members))
        warn(found.warnings, stacklevel=2)
        parts = {"mean": found.mean, "lower": found.lower, "upper": found.upper, "flag": found.flags}
        return {f"{found.column}_{part}": np.array(values) for part, values in parts.items()}

    def predict_interval(
        self, X: Any, level: float | None = None, *, members: int | None = None
    ) -> tuple[Floats, Floats]:
        """The ends of the central interval that holds a new target with probability `level` (0.95 unless given)."""
        targets = self._predict(X, members, intervals=True, level=level).targets
        return self._like_y([target.lower for target in targets]), self._like_y([target.upper for target in targets])

    def predict_quantiles(self, X: Any, probabilities: ArrayLike, *, members: int | None = None) -> Floats:
        """The values that a new target stays at or below with those probabilities.

        The result is shaped like y, with a last axis for the probabilities unless they are a single number.
        """
        targets = self._predict(X, members, sd=False, quantiles=_probabilities(probabilities, "probabilities")).targets
        by_probability = zip(*(target.quantiles for target in targets), strict=True)
        values = [self._like_y([quantile.values for quantile in quantiles]) for quantiles in by_probability]
        return values[0] if np.ndim(probabilities) == 0 else np.stack(values, axis=-1)

    def predict_columns(
        self,
        X: Any,
        y: Any = None,
        *,
        level: float | None = None,
        quantiles: ArrayLike | None = None,
        members: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """The columns that `evinet predict` writes, by name. With y they include its log density."""
        probabilities = [] if quantiles is None else _probabilities(quantiles, "quantiles")
        prediction = self._predict(X, members, intervals=True, level=level, y=y, quantiles=probabilities)
        return prediction_columns(prediction, log_density=y is not None)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2 of the mean, averaged over the targets. Missing and censored values do not count."""
        observed = np.column_stack([_exact_values(column) for column in self._read_targets(y)])
        if not np.isnan(observed).any():
            return float(r2_score(observed, self.predict(X), sample_weight=sample_weight))
        check_consistent_length(X, observed, sample_weight)
        predicted = self.predict(X).reshape(len(observed), -1)
        weights = np.ones(len(observed)) if sample_weight is None else np.asarray(sample_weight)
        scores = [
            r2_score(values[known], means[known], sample_weight=weights[known])
            for values, means, known in zip(observed.T, predicted.T, ~np.isnan(observed.T), strict=True)
            if known.any()
        ]
        return float(np.mean(scores))

    def _read_targets(self, y: Any) -> list[Column]:
        if (series := frame_columns(y)) is not None:
            return [as_column(column, "y", flags_as_numbers=True) for column in series]
        array = check_array(
            np.asarray(unmasked(y)), dtype=None, ensure_all_finite=False, ensure_2d=False, input_name="y"
        )
        return [as_column(column, "y", flags_as_numbers=True) for column in array.reshape(len(array), -1).T]

    def _by_target(self, found: _core.TargetMatrices, rows: int, columns: int = -1, axis: int = 1) -> Floats:
        warn(found.warnings, stacklevel=3)
        matrices = [found.values(index).reshape(rows, columns) for index in range(len(self.summary_["targets"]))]
        return matrices[0].copy() if len(matrices) == 1 else np.stack(matrices, axis=axis)

    def _like_y(self, columns: list[Floats]) -> Floats:
        return columns[0].copy() if self._flat and len(columns) == 1 else np.column_stack(columns)


class EvinetClassifier(ClassifierMixin, EvinetEstimator):  # type: ignore[misc]
    """Searches for the smallest neural network that the data support, and predicts each class's probability.

    X is an array or a data frame of shape (rows, columns), which may hold text, dates and missing values. y holds a
    label for each row. A parameter left as None has the default that `evinet fit --help` shows. Columns are given by
    name or position.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> model = EvinetClassifier(preset="fast").fit(X, np.where(X[:, 0] > 0, "high", "low"))
    >>> print(model.predict([[0.7]]))
    ['high']
    """

    #: The labels, sorted, in the order of the columns of predict_proba.
    classes_: NDArray[Any]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> "EvinetClassifier":
        """Searches and trains. Rows without a label are left out. Ctrl-C keeps the best model so far.

        `sample_weight` says how much each row counts, relative to the others. Rows with one value of `groups` share
        an error, and predictions are then for a new group.
        """
        if y is not None and (np.asarray(y).ndim != 1):
            column_or_1d(y, warn=True)
        self._fit(X, y, "classification", sample_weight, groups)
        labels = _labels(y)
        by_text = dict(zip(as_levels(labels, self.summary_["classes"]), labels, strict=True))
        classes = [by_text[text] for text in self.summary_["classes"]]
        self._set_classes(np.array(classes, labels.dtype if isinstance(classes[0], str) else None))
        self._warn_of_fit()
        return self

    def predict(self, X: Any, *, members: int | None = None) -> NDArray[Any]:
        """Each row's most probable label. `members=1` uses the best small network alone."""
        probabilities = self._probabilities(self._predict(X, members))
        labels: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        return labels

    def predict_proba(self, X: Any, *, members: int | None = None) -> Floats:
        """Probabilities, of shape (rows, classes), in the order of `classes_`."""
        return self._probabilities(self._predict(X, members))

    def predict_columns(self, X: Any, *, members: int | None = None) -> dict[str, NDArray[Any]]:
        """The columns that `evinet predict` writes, by name."""
        prediction = self._predict(X, members)
        probabilities = self._probabilities(prediction)
        target, labels = self.summary_["targets"][0], self.summary_["classes"]
        return (
            {f"{target}_class": self.classes_[probabilities.argmax(axis=1)]}
            | {f"{target}_p_{labels[label]}": probabilities[:, index] for index, label in enumerate(self._order)}
            | {"extrapolating": prediction.extrapolating.astype(bool)}
        )

    def _read_targets(self, y: Any) -> list[Column]:
        labels = _labels(y)
        present = [label for label in labels if not is_missing(label)]
        check_classification_targets(np.array(present))
        kinds = {isinstance(label, str): label for label in present}
        if len(kinds) > 1:
            raise make_error(f"y holds both text, as {kinds[True]!r}, and {kinds[False]}.", "Give labels of one type.")
        # Only text is marked, so that `load` can tell the label "1" from the label 1.
        texts = [cell_text(label) for label in labels]
        return [Verbatim(texts) if True in kinds else texts]

    def _read_later_targets(self, y: Any) -> list[Column]:
        return [as_learnt_levels(_labels(y), self._learnt[self.summary_["targets"][0]])]

    def _set_classes(self, labels: NDArray[Any]) -> None:
        """`labels` are in the model's order."""
        self._order = np.argsort(labels).tolist()
        self.classes_ = labels[self._order]

    def _probabilities(self, prediction: _core.Prediction) -> Floats:
        classes = prediction.classes
        assert classes is not None
        return np.column_stack([classes.probabilities(label) for label in self._order])


for _estimator in (EvinetRegressor, EvinetClassifier):
    _estimator.__doc__ = (_estimator.__doc__ or "").rstrip(" ") + parameter_docs()


def _probabilities(values: ArrayLike, argument: str) -> list[float]:
    array = np.atleast_1d(values)
    if array.ndim != 1 or not array.size or array.dtype.kind != "f" or not ((array > 0) & (array < 1)).all():
        raise make_error(f"`{argument}` is {values!r}, but must hold numbers between 0 and 1, as in [0.1, 0.9].")
    return [float(value) for value in array]


def _exact_values(column: Column) -> Floats:
    """NaN for one that is missing or censored."""
    if not isinstance(column, list):
        return column
    return np.array([np.nan if cell.strip()[:1] in ("", "<", ">", "≤", "≥") else float(cell) for cell in column])


def _labels(y: Any) -> NDArray[Any]:
    series = frame_columns(y)
    labels: NDArray[Any] = column_or_1d(exact_array(series[0] if series and len(series) == 1 else y))
    return labels


def _typed_labels(learnt: Learnt) -> NDArray[Any]:
    """Labels as the booleans or numbers that they spell, if all do and they were not given as text; else as text."""
    texts = learnt["levels"]
    if learnt["verbatim"]:
        return np.array(texts, dtype=object)
    if set(texts) == {"False", "True"}:
        return np.array([text == "True" for text in texts])
    for kind in (int, float):
        try:
            if all(str(kind(text)) == text for text in texts):
                return np.array([kind(text) for text in texts])
        except ValueError:
            continue
    return np.array(texts, dtype=object)


def load(path: FilePath) -> EvinetRegressor | EvinetClassifier:
    """Reads a model file, written by `save` or by the command line. Loading runs no code from the file."""
    model = _core.Model.load(path)
    summary = json.loads(model.summary_json())
    arguments = argument_names(summary)
    parameters = parameters_of({name: value for name, value in summary["options"].items() if name not in arguments})
    estimator = EvinetClassifier(**parameters) if summary["classes"] else EvinetRegressor(**parameters)
    estimator._adopt(model, named=True)
    if isinstance(estimator, EvinetClassifier):
        estimator._set_classes(_typed_labels(estimator._learnt[summary["targets"][0]]))
    return estimator
