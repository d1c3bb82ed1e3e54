"""Weights, groups, exposures, kinds of target, censored values and quantiles, through the estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from program import evinet as command
from program import predictions
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, cross_val_score

import evinet
from evinet import EvinetClassifier, EvinetRegressor, EvinetWarning, InputError

LINEAR = {"method": "fixed", "layers": "none", "restarts": 1, "members": 1, "n_jobs": 1}
ROWS = 240

pytestmark = pytest.mark.filterwarnings("ignore::evinet.EvinetWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def line(rng):
    X = rng.uniform(-1, 1, (ROWS, 1))
    return X, 2 * X[:, 0] + rng.normal(0, 0.3, ROWS)


@pytest.fixture
def batches(rng):
    """Twenty batches, whose own errors have an sd of 1, and the errors."""
    errors = rng.normal(size=20)
    X = pd.DataFrame({"x": rng.uniform(-1, 1, ROWS), "batch": 100 + np.arange(ROWS) % 20})
    return X, (2 * X["x"] + errors[X["batch"] - 100] + rng.normal(0, 0.1, ROWS)).rename("y"), errors


def copies(model, tmp_path):
    model.save(tmp_path / "model.json")
    return model, pickle.loads(pickle.dumps(model)), evinet.load(tmp_path / "model.json")


def test_weights_are_relative_and_set_each_rows_say(line):
    X, y = line
    X, y = np.vstack([X, X]), np.concatenate([y, y + 1])
    weights = np.repeat([3.0, 1.0], ROWS)
    model = EvinetRegressor(**LINEAR).fit(X, y, weights)
    slope, intercept = np.polyfit(X[:, 0], y, 1, w=np.sqrt(weights))
    np.testing.assert_allclose(model.predict([[0], [1]]), [intercept, intercept + slope], atol=0.01)
    np.testing.assert_allclose(clone(model).fit(X, y, 1024 * weights).predict(X), model.predict(X), atol=1e-9)
    assert model.score(X, y, weights) == r2_score(y, model.predict(X), sample_weight=weights) != model.score(X, y)


def test_a_weight_of_zero_leaves_a_row_out_without_a_warning(line, recwarn):
    X, y = line
    kept = np.arange(ROWS) % 3 > 0
    model = EvinetRegressor(**LINEAR).fit(X, np.where(kept, y, 50), sample_weight=kept)
    assert not [warning for warning in recwarn if "missing" in str(warning.message)]
    np.testing.assert_allclose(model.predict(X), clone(model).fit(X[kept], y[kept]).predict(X), atol=1e-6)


def test_weights_shift_a_classifiers_odds(rng):
    X, y = rng.normal(size=(ROWS, 1)), np.arange(ROWS) % 2
    model = EvinetClassifier(**LINEAR).fit(X, y, sample_weight=1 + 3 * y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.03)
    assert model.score(X, y, sample_weight=1 + 3 * y) == pytest.approx(0.8)


def test_sample_weight_is_the_weight_column_but_no_part_of_x(line, rng, tmp_path):
    X, y = line
    weights = rng.uniform(0.5, 2, ROWS)
    frame = pd.DataFrame({"sample_weight": X[:, 0], "w": weights})  # An input may have that name.
    expected = EvinetRegressor(**LINEAR, weight="w").fit(frame, y).predict(frame[["sample_weight"]])
    inputs = frame.drop(columns="w")
    for model in copies(EvinetRegressor(**LINEAR).fit(inputs, y, weights), tmp_path):
        assert (model.feature_names_in_.tolist(), model.n_features_in_, model.weight) == (["sample_weight"], 1, None)
        assert model.feature_importances_.tolist() == [1]
        np.testing.assert_array_equal(model.predict(X), expected)
        np.testing.assert_array_equal(clone(model).fit(inputs, y, weights).predict(inputs), expected)
        assert model.evaluate(X, y)["r2"] == pytest.approx(model.score(X, y))


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"sample_weight": [1, 2]}, r"X has 4 rows, but `sample_weight` has the shape \(2,\)"),
        ({}, {"sample_weight": [1, 1, -2, 1]}, "`sample_weight`, row 3: .* not -2"),
        ({}, {"sample_weight": [1, None, 1, 1]}, "`sample_weight`, row 2"),
        ({}, {"sample_weight": [1, 1, 1, np.inf]}, "row 4: .* not inf"),
        ({}, {"sample_weight": list("abcd")}, "must hold numbers"),
        ({}, {"sample_weight": np.zeros(4)}, "Every weight .* is zero"),
        ({}, {"groups": [[1, 2]] * 4}, r"`groups` has the shape \(4, 2\)"),
        ({"weight": 1}, {"sample_weight": np.ones(4)}, "Both `weight` and `sample_weight`"),
        ({"group": [1, 1, 2, 2]}, {}, "`group` names a column.* as `groups`"),
        ({"exposure": 2}, {}, "position 2, but X has 2 columns"),
        ({"target_kind": "counts"}, {}, 'Did you mean "count"'),
        ({"target_kind": "count"}, {}, "row 2.*0.5"),
    ],
)
def test_bad_arguments_are_named(parameters, arguments, message):
    with pytest.raises(InputError, match=message):
        EvinetRegressor(**parameters).fit([[1, 2], [3, 1], [2, 5], [7, 4]], [1, 0.5, 2, 4], **arguments)


def test_a_known_group_has_its_own_error_and_a_new_one_has_more_doubt(batches, tmp_path):
    X, y, errors = batches
    known = pd.DataFrame({"x": 0.0, "batch": 100.0 + np.arange(20)})
    for model in copies(EvinetRegressor(**LINEAR, group="batch").fit(X, y), tmp_path):
        assert (model.feature_names_in_.tolist(), model.group) == (["x", "batch"], "batch")
        mean, sd = model.predict(known, return_std=True)
        np.testing.assert_allclose(mean, errors, atol=0.1)
        np.testing.assert_allclose(sd, 0.1, rtol=0.25)
        np.testing.assert_array_equal(model.predict(known.to_numpy()), mean)
        for new in (known[["x"]], known.assign(batch=7), [[0, None]]):
            mean, sd = model.predict(new, return_std=True)
            np.testing.assert_allclose(mean, errors.mean(), atol=0.1)
            np.testing.assert_allclose(sd, errors.std(ddof=1), rtol=0.25)


def test_groups_may_be_a_position_a_category_or_an_argument(batches, tmp_path):
    X, y, _ = batches
    expected = EvinetRegressor(**LINEAR, group="batch").fit(X, y).predict([[0.5, None]], return_std=True)
    for group, table in ((-1, X.to_numpy()), ("batch", X.astype({"batch": "category"}))):
        model = EvinetRegressor(**LINEAR, group=group).fit(table, y)
        np.testing.assert_array_equal(model.predict([[0.5, None]], return_std=True), expected)
    for model in copies(EvinetRegressor(**LINEAR).fit(X[["x"]], y, groups=X["batch"]), tmp_path):
        assert (model.n_features_in_, model.group) == (1, None)
        np.testing.assert_array_equal(model.predict([[0.5]], return_std=True), expected)
    scores = cross_val_score(EvinetRegressor(**LINEAR, group="batch"), X, y, groups=X["batch"], cv=GroupKFold(2))
    assert 0.3 < scores.mean() < 0.8


def test_a_classifier_knows_its_groups(batches):
    X, y, errors = batches
    model = EvinetClassifier(**LINEAR, group="batch").fit(X, y > 0)
    high, new, low = model.predict_proba([[0, 100 + errors.argmax()], [0, None], [0, 100 + errors.argmin()]])[:, 1]
    assert high - 0.15 > new > low + 0.15


def test_counts_scale_with_their_exposure_as_in_the_command(rng, tmp_path):
    X = pd.DataFrame({"x": rng.uniform(-1, 1, ROWS), "hours": rng.uniform(1, 10, ROWS)})
    y = pd.Series(rng.poisson(X["hours"] * np.exp(X["x"])), name="faults")
    model = EvinetRegressor(**LINEAR, exposure="hours", outliers="keep").fit(X, y)
    assert model.summary_["target_kinds"] == ["count"]
    np.testing.assert_allclose(model.predict([[0, 1], [0, 8], [1, 8]]), [1, 8, 8 * np.e], rtol=0.07)
    quantiles = model.predict_quantiles([[0, 8]], [0.1, 0.5, 0.9])
    np.testing.assert_allclose(quantiles, [stats.poisson(8).ppf([0.1, 0.5, 0.9])], atol=1)
    with pytest.raises(InputError, match='no column "hours"'):
        model.predict(X[["x"]])

    X.assign(faults=y).to_csv(tmp_path / "t.csv", index=False)
    options = "--method fixed --layers none --restarts 1 --members 1 --exposure hours --outliers keep --target faults"
    command("fit", tmp_path / "t.csv", *options.split(), "--out", tmp_path / "theirs.json")
    expected = predictions(tmp_path / "theirs.json", tmp_path / "t.csv", "--quantiles", "0.00001,0.5")
    for estimator in (*copies(model, tmp_path), evinet.load(tmp_path / "theirs.json")):
        assert (estimator.exposure, estimator.outliers) == ("hours", "keep")
        actual = estimator.predict_columns(X, y, quantiles=[0.00001, 0.5])
        assert list(actual) == list(expected)
        for name in expected:
            np.testing.assert_array_equal(actual[name], expected[name], name)


def test_proportions_of_trials_have_whole_successes_as_quantiles(rng):
    X = np.column_stack([rng.uniform(-1, 1, ROWS), rng.integers(5, 30, ROWS)])
    y = rng.binomial(X[:, 1].astype(int), 1 / (1 + np.exp(-2 * X[:, 0]))) / X[:, 1]
    model = EvinetRegressor(**LINEAR, target_kind="proportion", exposure=1).fit(X, y)
    assert (10 * model.predict_quantiles([[0, 10]], [0.1, 0.5, 0.9])).tolist() == [[3, 5, 7]]


def test_quantiles_are_shaped_like_y_and_agree_with_intervals(line):
    X, y = line
    for targets in (y, y[:, None], np.column_stack([y, -y])):
        model = EvinetRegressor(**LINEAR).fit(X, targets)
        quantiles = model.predict_quantiles(X, (0.9, 0.1))
        assert quantiles.shape == (*targets.shape, 2)
        np.testing.assert_allclose(np.moveaxis(quantiles, -1, 0)[::-1], model.predict_interval(X, 0.8), atol=1e-9)
        np.testing.assert_array_equal(model.predict_quantiles(X, 0.9), quantiles[..., 0])
        assert np.mean(targets <= quantiles[..., 0]) == pytest.approx(0.9, abs=0.04)
    for wrong in ([], [0.5, 1.0], 50, np.nan, "half", [[0.5]]):
        with pytest.raises(InputError, match="`probabilities` is .* between 0 and 1"):
            model.predict_quantiles(X, wrong)


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, lambda cells: pl.Series(map(str, cells))])
def test_censored_values_are_text_in_y(line, holder):
    X, y = line
    cells = holder([value if value >= 0.5 else "<0.5" for value in y.tolist()])
    model = EvinetRegressor(**LINEAR).fit(X, cells)
    np.testing.assert_allclose(model.predict([[-1], [1]]), [-2, 2], atol=0.35)
    assert model.predict_columns([[-1], [1]], ["<0.5", ">0.5"])["y_log_density"] == pytest.approx([0, 0], abs=1e-3)
    exact = y >= 0.5
    assert model.score(X, cells) == r2_score(y[exact], model.predict(X[exact]))
    with pytest.warns(EvinetWarning, match="censored"):
        assert model.evaluate(X, cells)["r2"] == pytest.approx(model.score(X, cells))


def test_a_row_counts_for_the_targets_that_it_has(line):
    X, y = line
    targets = np.column_stack([y, 5 - y])
    targets[0::2, 0] = targets[1::2, 1] = targets[:4] = np.nan
    with pytest.warns(EvinetWarning, match="y is missing.*: 4"):
        model = EvinetRegressor(**LINEAR).fit(X, targets)
    np.testing.assert_allclose(model.predict([[1]]), [[2, 3]], atol=0.15)
    assert model.score(X, targets) == pytest.approx(model.evaluate(X, targets)["r2"])
    assert model.score(X, targets) > 0.9
