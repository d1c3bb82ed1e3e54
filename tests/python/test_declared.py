"""Labels, categories and bools mean to the estimators what they mean to the user who declared them."""

import datetime
import enum
import json
import pickle
import runpy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from program import predictions, write_table
from sklearn.utils import get_tags

import evinet
from evinet import EvinetClassifier, EvinetRegressor, EvinetWarning, InputError

LINEAR = {"method": "fixed", "layers": "none", "restarts": 1, "n_jobs": 1}
ROWS = 60
NOISE = np.random.default_rng(0).normal(0, 0.01, ROWS)
BIG = [2**60, 2**60 + 1, 2**60 + 2]
ALIKE = [
    [" high", " low", "low"],
    ["1.1", "1.10", "1.100"],
    ["north", "North", "NORTH"],
    ["NA", "null", "None"],
    ["f\u00e9e", "fe\u0301e", " "],
    ["1", "01", "True"],
    BIG,
]

pytestmark = [
    pytest.mark.filterwarnings("ignore::evinet.EvinetWarning"),
    pytest.mark.filterwarnings("error:.*not seen in training:evinet.EvinetWarning"),
]


def in_turn(levels):
    """Rows that take the levels in turn, and a target that tells them apart."""
    codes = np.arange(ROWS) % len(levels)
    return [levels[code] for code in codes], codes + NOISE


def copies(model, folder):
    model.save(folder / "model.json")
    return model, evinet.load(folder / "model.json"), pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("labels", ALIKE, ids=str)
def test_labels_come_back_as_given(labels, tmp_path):
    y, x = in_turn(labels)
    for model in copies(EvinetClassifier(**LINEAR).fit(x[:, None], y), tmp_path):
        assert model.classes_.tolist() == sorted(labels)
        assert model.predict(x[:, None]).tolist() == y
        scores = model.evaluate(x[:, None], y)
        assert (scores["rows"], scores["error_rate"]) == (ROWS, 0)


@pytest.mark.parametrize(
    "series",
    [
        pd.Series([*BIG, None], dtype="Int64"),
        pl.Series([*BIG, None]),
        pd.Series([True, False, None], dtype="boolean"),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-02-01", None])),
    ],
    ids=["pandas", "polars", "bools", "dates"],
)
def test_labels_with_gaps_keep_their_values(series):
    codes = np.arange(ROWS) % len(series)
    model = EvinetClassifier(**LINEAR).fit((codes + NOISE)[:, None], series[codes])
    assert model.summary_["rows_dropped"] == ROWS // len(series)
    assert list(model.predict(np.arange(len(series) - 1)[:, None])) == list(series)[:-1]


def test_labels_of_two_types_are_refused():
    with pytest.raises(InputError, match="both text, as '1', and 1"):
        EvinetClassifier(**LINEAR).fit(NOISE[:, None], np.array([1, "1"] * (ROWS // 2), dtype=object))


@pytest.mark.parametrize("levels", ALIKE, ids=str)
@pytest.mark.parametrize("declared_by", ["pandas", "polars", "parameter"])
def test_declared_levels_stay_apart(levels, declared_by, tmp_path):
    cells, y = in_turn([*levels, None])
    X, options = {
        "pandas": (pd.DataFrame({"k": pd.Series(cells, dtype=object).astype("category")}), {}),
        "polars": (pl.DataFrame({"k": cells}).cast(str).cast(pl.Categorical), {}),
        "parameter": ([[cell] for cell in cells], {"categorical": [0]}),
    }[declared_by]
    for model in copies(EvinetRegressor(**LINEAR, **options).fit(X, y), tmp_path):
        np.testing.assert_allclose(model.predict(X), y, atol=0.05)
        np.testing.assert_allclose(model.predict([[level] for level in levels]), range(3), atol=0.05)


def test_a_declared_category_takes_no_other_spelling_for_a_level():
    cells, y = in_turn(["north", "1.10"])
    model = EvinetRegressor(**LINEAR, categorical="K").fit(pd.DataFrame({"k": cells}), y)
    with pytest.warns(EvinetWarning, match='"North" was not seen in training'):
        flags = model.predict_columns(pd.DataFrame({"K": ["north", "North", "1.1"]}))["extrapolating"]
    assert flags.tolist() == [False, True, True]


def test_equal_numbers_are_one_level_whichever_type_holds_them():
    cells, y = in_turn([10, 20, 0])
    model = EvinetRegressor(**LINEAR, categorical=[0]).fit(np.array(cells)[:, None], y)
    np.testing.assert_allclose(model.predict(np.array([[10.0], [20.0], [-0.0]])), range(3), atol=0.05)
    with pytest.warns(EvinetWarning, match="holds 10 both as text and as a value"):
        model.fit([[cell] for cell in in_turn([10, "10", 20])[0]], y)


def test_declared_levels_reach_exported_python_and_the_command(tmp_path):
    levels = ["NA", " a", "a", "1.1", "1.10"]
    cells, y = in_turn(levels)
    model = EvinetRegressor(**LINEAR).fit(pd.DataFrame({"k": pd.Categorical(cells)}), y)
    model.export("python", tmp_path / "exported.py")
    predict = runpy.run_path(tmp_path / "exported.py")["predict"]
    np.testing.assert_allclose([predict({"k": level})["y_mean"] for level in levels], range(5), atol=0.05)

    model.save(tmp_path / "model.json")
    table = write_table(tmp_path / "new.csv", {"k": ["NA", "a", "1.1", "1.10"], "row": range(4)})
    np.testing.assert_allclose(predictions(tmp_path / "model.json", table)["y_mean"], [0, 2, 3, 4], atol=0.05)


@pytest.mark.parametrize("trained_as", [bool, "boolean", "category", object, str, int, float])
def test_a_bool_is_the_same_as_0_or_1(trained_as, tmp_path):
    flags, y = in_turn([False, True])
    X = pd.DataFrame({"flag": flags})
    for model in copies(EvinetRegressor(**LINEAR).fit(X.astype(trained_as), y), tmp_path):
        expected = model.predict(X.astype(trained_as))
        np.testing.assert_allclose(expected, y, atol=0.05)
        for given in (X, X.astype(float), X.astype("Int64"), X.to_numpy(np.float32), X.to_numpy().tolist()):
            np.testing.assert_array_equal(model.predict(given), expected)


def test_an_estimator_pickled_without_what_it_learnt_of_its_columns_finds_that_again():
    flags, y = in_turn([False, True])
    model = EvinetRegressor(**LINEAR).fit(np.array(flags)[:, None], y)
    del model._learnt  # Release 0.1 had none.
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict([[0.0], [1.0]]), [0, 1], atol=0.05)


BINS = pd.cut(np.arange(ROWS) % 3, 3)
SIZE = enum.Enum("SIZE", "SMALL MEDIUM LARGE")


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (BINS, "category"),
        (pd.arrays.IntervalArray(list(BINS)), "category"),
        (in_turn(list(SIZE))[0], "category"),
        (pd.PeriodIndex(in_turn(["2024-07", "2024-08", "2024-09"])[0], freq="M"), "date"),
        (pd.Series(in_turn([datetime.timedelta(hours=hours) for hours in range(3)])[0], dtype=object), "number"),
    ],
    ids=["cut", "intervals", "enum", "periods", "durations"],
)
def test_columns_of_other_types(column, kind, tmp_path):
    X, y = pd.DataFrame({"k": column}), np.arange(ROWS) % 3 + NOISE
    model = EvinetRegressor(**LINEAR).fit(X, y)
    model.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["encoding"]["columns"][0]["kind"] == kind
    np.testing.assert_allclose(model.predict(X), y, atol=0.05)
    np.testing.assert_array_equal(model.predict(X.to_numpy()[:2]), model.predict(X)[:2])


def test_a_cell_of_several_values_is_named():
    X = [[value] for value in NOISE]
    X[4][0] = {"length": 1}
    with pytest.warns(EvinetWarning, match='Row 5, column "x0": a dict is not one value'):
        EvinetRegressor(**LINEAR).fit(X, NOISE)


@pytest.mark.parametrize("estimator", [EvinetRegressor, EvinetClassifier])
def test_the_tags_tell_what_an_estimator_takes(estimator):
    words, y = in_turn(["u", "v"])
    y = y.round()
    tags = get_tags(estimator())
    tries = [
        (tags.input_tags.string, np.array(words)[:, None], y),
        (tags.input_tags.categorical, pd.DataFrame({"k": pd.Categorical(words)}), y),
        (tags.input_tags.allow_nan, np.where(y > 0, np.nan, NOISE)[:, None], y),
        (tags.input_tags.sparse, pytest.importorskip("scipy.sparse").csr_array(y[:, None]), y),
        (tags.input_tags.one_d_array, NOISE, y),
        (tags.target_tags.multi_output, NOISE[:, None], np.column_stack([y, 1 - y])),
    ]
    for claimed, X, targets in tries:
        if claimed:
            assert estimator(**LINEAR).fit(X, targets).predict(X).shape == targets.shape
        else:
            with pytest.raises((TypeError, ValueError)):
                estimator(**LINEAR).fit(X, targets)
