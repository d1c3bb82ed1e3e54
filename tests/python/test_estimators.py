"""The Python package, as scikit-learn and its users call it."""

import inspect
import json
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from program import BUILD, PROGRAM, predictions, run
from program import evinet as command
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evinet
from evinet import EvinetClassifier, EvinetRegressor, EvinetWarning, InputError, _parameters

CHEAP = {"method": "fixed", "layers": "2:tanh", "restarts": 1, "epochs": 30, "members": 1, "n_jobs": 1}
ENDLESS = {"method": "evolve", "generations": 10**6, "population": 64, "n_jobs": 2}

pytestmark = pytest.mark.filterwarnings("ignore::evinet.EvinetWarning")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.uniform(size=120), "kind": rng.choice(["u", "v"], 120), "idle": rng.normal(size=120)}
    )
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 100, 120), "D")
    frame["code"] = pd.Categorical(rng.choice([10, 20, 30], 120))
    frame["count"] = pd.array(rng.integers(0, 9, 120), dtype="Int64")
    frame["price"] = 3 * frame["a"] + (frame["kind"] == "v") + rng.normal(0, 0.05, 120)
    frame.loc[0, "idle"] = frame.loc[1, "kind"] = frame.loc[2, "day"] = frame.loc[3, "count"] = None
    return frame


@pytest.fixture(scope="module")
def data(frame):
    return frame.drop(columns="price"), frame["price"]


@pytest.fixture(scope="module")
def model(data):
    return EvinetRegressor(**CHEAP | {"members": 3, "restarts": 3}).fit(*data)


def wave(rows=100):
    X = np.random.default_rng(0).uniform(0, 1, (rows, 2))
    return X, np.sin(5 * X[:, 0]) + X[:, 1] + np.random.default_rng(1).normal(0, 0.1, rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [EvinetRegressor, EvinetClassifier])
def test_check_estimator(estimator):
    unequal = "Weights are relative, and scaled to Kish's effective number of rows, so they do not repeat rows."
    expected = {"check_sample_weight_equivalence_on_dense_data": unequal}
    results = check_estimator(estimator(**CHEAP), expected_failed_checks=expected, on_fail=None)
    assert len(results) > 40
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


def test_parameters_are_the_options_of_fit_without_their_own_defaults():
    parameters = inspect.signature(EvinetRegressor).parameters
    assert set(parameters) == set(_parameters.OPTIONS)
    assert all(parameter.default is None for parameter in parameters.values())
    assert "Networks in each generation" in EvinetClassifier.__doc__


def test_python_and_the_command_fit_the_same_model(frame, data, model, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = "--method fixed --layers 2:tanh --restarts 3 --epochs 30 --members 3 --categorical code --target price"
    command("fit", tmp_path / "t.csv", *options.split(), "--out", tmp_path / "theirs.json")
    model.save(tmp_path / "ours.json")
    loaded = evinet.load(tmp_path / "theirs.json")
    assert loaded.get_params()["layers"] == "2:tanh"
    for path in ("theirs.json", "ours.json"):
        expected = predictions(tmp_path / path, tmp_path / "t.csv", "--level", 0.8)
        for estimator in (model, loaded, pickle.loads(pickle.dumps(model))):
            actual = estimator.predict_columns(*data, level=0.8)
            assert list(actual) == list(expected)
            for name in expected:
                np.testing.assert_array_equal(actual[name], expected[name], name)


def test_predictions_intervals_and_relevance(data, model):
    X, y = data
    mean, sd = model.predict(X, return_std=True)
    assert np.median(np.abs(mean - y)) < 0.06
    assert 0.04 < np.median(sd) < 0.12
    for level, low, high in [(None, 0.9, 1), (0.5, 0.35, 0.8)]:
        lower, upper = model.predict_interval(X, level)
        assert low <= np.mean((lower < y) & (y < upper)) <= high
    assert list(model.relevance_)[:2] == ["a", "kind"]
    assert model.feature_importances_.tolist() == [model.relevance_[name] for name in X.columns]
    assert model.evaluate(X, y)["r2"] == pytest.approx(model.score(X, y))
    assert "price" in model.summary()


def test_columns_are_matched_by_name(data, model):
    X, _ = data
    expected = model.predict(X)
    np.testing.assert_array_equal(model.predict(X[X.columns[::-1]].assign(extra=1)), expected)
    np.testing.assert_array_equal(model.predict(X.to_numpy()), expected)
    np.testing.assert_array_equal(model.predict(X.to_numpy().tolist()[5:6]), expected[5:6])
    with pytest.raises(InputError, match='no column "a"'):
        model.predict(X.drop(columns="a"))
    with pytest.warns(EvinetWarning, match='"w" was not seen in training') as caught:
        assert model.predict_columns(X[5:6].assign(kind="w"))["extrapolating"].all()
    assert caught[0].filename == __file__


def test_polars_gives_the_same_model(frame, data, model):
    columns = {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame}
    other = pl.DataFrame(columns).with_columns(pl.col("code").cast(str).cast(pl.Categorical))
    fitted = EvinetRegressor(**model.get_params()).fit(other.drop("price"), other["price"])
    np.testing.assert_array_equal(fitted.predict(other), model.predict(data[0]))
    assert fitted.summary_["targets"] == ["price"]


def test_columns_by_position_and_several_targets():
    X, y = wave()
    X = np.column_stack([X, np.full(100, 0.1), y])
    model = EvinetRegressor(**CHEAP, ignore=[-1], sigma=2).fit(X, pd.DataFrame({"p": y, "q": -y}))
    assert set(model.relevance_) == {"x0", "x1"}
    assert [part.shape for part in model.predict(X, return_std=True)] == [(100, 2)] * 2
    swapped = pd.DataFrame({"q": -y, "p": y})
    assert model.evaluate(X, swapped) == model.evaluate(X, np.column_stack([y, -y]))


@pytest.mark.parametrize("labels", [[10, 9, -1], [False, True], [2.0, 10.0], ["b", "A", "None"]])
def test_labels_keep_their_type_and_order_through_a_file(labels, tmp_path):
    x = np.linspace(0, 1, 60, endpoint=False)
    y = np.array(labels)[(x * len(labels)).astype(int)]
    fitted = EvinetClassifier(**CHEAP).fit(x[:, None], y)
    fitted.save(tmp_path / "model.json")
    for model in (fitted, evinet.load(tmp_path / "model.json")):
        assert [repr(label) for label in model.classes_.tolist()] == [repr(label) for label in sorted(labels)]
        assert model.score(x[:, None], y) > 0.9
        probabilities = model.predict_proba(x[:, None])
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        np.testing.assert_array_equal(model.predict_columns(x[:, None])[f"y_p_{min(labels)}"], probabilities[:, 0])


def test_rows_without_a_label_are_dropped():
    x = np.linspace(0, 1, 40)
    y = pd.Series(np.where(x > 0.5, "high", "low")).mask(np.arange(40) % 10 == 0)
    with pytest.warns(EvinetWarning, match="y is missing.*: 4"):
        model = EvinetClassifier(**CHEAP).fit(x[:, None], y)
    assert (model.classes_.tolist(), model.summary_["rows_dropped"]) == (["high", "low"], 4)
    numbered = EvinetClassifier(**CHEAP).fit(x[:, None], [None, *map(int, x[1:] > 0.5)])
    assert numbered.predict([[0.9]]).tolist() == [1]


def test_masked_cells_are_missing_and_flags_can_be_regressed():
    X, y = wave()
    masked = EvinetRegressor(**CHEAP).fit(np.ma.masked_greater(X, 0.9), np.ma.masked_less(y, -0.5))
    marked = EvinetRegressor(**CHEAP).fit(np.where(X > 0.9, np.nan, X), np.where(y < -0.5, np.nan, y))
    assert masked.summary_["rows_dropped"] > 0
    np.testing.assert_array_equal(masked.predict(X), marked.predict(X))
    assert EvinetRegressor(**CHEAP).fit(X, X[:, 1] > 0.5).predict([[0.5, 0.9]]) > 0.8


def test_report_and_exports_are_those_of_the_command(data, model, tmp_path):
    model.save(tmp_path / "model.json")
    assert model.export("c", prefix="p", members=1) == command(
        "export", tmp_path / "model.json", "--to", "c", "--prefix", "p", "--members", 1
    )
    assert model.export("c", members=1, plain=True, precision="float") == command(
        "export", tmp_path / "model.json", "--to", "c", "--members", 1, "--plain", "--precision", "float"
    )
    command("export", tmp_path / "model.json", "--to", "excel", "--out", tmp_path / "model.xlsx")
    assert model.export("excel") == (tmp_path / "model.xlsx").read_bytes()
    with pytest.raises(ValueError, match="`precision` is for C and ONNX"):
        model.export("python", precision="float")
    assert model.export("onnx", tmp_path / "model.onnx") == (tmp_path / "model.onnx").read_bytes()
    model.report(tmp_path / "report.html", *data)
    assert "Predicted against observed" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"time_limit": -1}, "`time_limit` is .*-1"),
        ({"time_limit": float("nan")}, "`time_limit` is .*nan"),
        ({"method": "evolv"}, 'Did you mean "evolve"'),
        ({"n_jobs": 0}, "`n_jobs`"),
        ({"population": 2.5}, "`population`"),
        ({"ignore": [7]}, "position 7, but X has 2 columns"),
        ({"ignore": ["x9"]}, '"x9"'),
    ],
)
def test_bad_parameters_are_named_as_in_python(parameters, message):
    with pytest.raises(InputError, match=message):
        EvinetRegressor(**parameters).fit(*wave())


def test_pipeline_in_parallel_cross_validation():
    pipeline = make_pipeline(StandardScaler(), EvinetRegressor(**CHEAP | {"layers": "4:tanh", "epochs": 100}))
    scores = cross_val_score(pipeline, *wave(), cv=3, n_jobs=2)
    assert scores.min() > 0.9
    np.testing.assert_array_equal(scores, cross_val_score(pipeline, *wave(), cv=3))


def test_a_forked_child_fits_and_predicts_on_several_threads():
    X, y = wave()
    options = CHEAP | {"restarts": 4, "n_jobs": 2}
    many = np.tile(X, (50, 1))
    expected = EvinetRegressor(**options).fit(X, y).predict(many)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(30)
            os._exit(0 if np.array_equal(EvinetRegressor(**options).fit(X, y).predict(many), expected) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_threads_that_fit_at_once_get_the_model_of_one_thread():
    X, y = wave()

    def predicted(n_jobs):
        return EvinetRegressor(preset="fast", n_jobs=n_jobs).fit(X, y).predict(np.tile(X, (50, 1)))

    expected = predicted(1)
    with ThreadPoolExecutor(4) as pool:
        for actual in pool.map(predicted, [None, 2, 3, 8]):
            np.testing.assert_array_equal(actual, expected)


def send_once_saved(checkpoint, number):
    """Starts a thread that signals this process once a search has saved progress. It runs only if the GIL is free."""

    def send():
        sizes, deadline = set(), time.monotonic() + 60
        while len(sizes) < 3 and time.monotonic() < deadline:
            sizes.add(checkpoint.stat().st_size if checkpoint.exists() else 0)
            time.sleep(0.002)
        os.kill(os.getpid(), number)

    threading.Thread(target=send, daemon=True).start()


def test_ctrl_c_keeps_the_best_model_and_resuming_equals_an_unbroken_run(tmp_path):
    X, y = wave(300)
    options = {"method": "evolve", "preset": "fast", "generations": 6, "population": 24, "max_weights": 40}
    model = EvinetRegressor(**options, checkpoint=tmp_path / "run.checkpoint")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    send_once_saved(tmp_path / "run.checkpoint", signal.SIGINT)
    with pytest.warns(EvinetWarning, match="interrupted"):
        model.fit(X, y)
    signal.signal(signal.SIGINT, previous)
    assert model.summary_["stop_reason"] == "interrupted"
    assert model.score(X, y) > 0.3
    np.testing.assert_array_equal(model.fit(X, y).predict(X), EvinetRegressor(**options).fit(X, y).predict(X))


def test_another_signal_handler_s_exception_ends_the_fit(tmp_path):
    def give_up(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGUSR1, give_up)
    send_once_saved(tmp_path / "run.checkpoint", signal.SIGUSR1)
    with pytest.raises(TimeoutError):
        EvinetRegressor(**ENDLESS, checkpoint=tmp_path / "run.checkpoint").fit(*wave())
    signal.signal(signal.SIGUSR1, previous)


def test_the_package_runs_the_command_without_loading_scikit_learn():
    assert run(sys.executable, "-m", "evinet", "--version") == run(PROGRAM, "--version")
    assert evinet.__version__ in run(PROGRAM, "--version")
    loaded = run(sys.executable, "-c", "import evinet, json, sys; print(json.dumps(list(sys.modules)))")
    assert "sklearn" not in json.loads(loaded)


def test_common_mistakes_are_named_in_python_terms():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 20), "wear": np.linspace(1, 3, 20) ** 2})
    X, y = frame[["x"]], frame["wear"]
    linear = {"method": "fixed", "layers": "none"}
    for attempt, words in (
        (lambda: EvinetRegressor().fit(X, ["low", "high"] * 10), "Use EvinetClassifier"),
        (lambda: EvinetRegressor().fit(X, y[:5]), "X has 20 rows, but y has 5"),
        (lambda: EvinetRegressor(sigma=np.ones(20)).fit(X, y), "`sigma` names a column"),
        (lambda: EvinetRegressor(**linear).fit(X, y).predict([["high"]]), "make it None"),
    ):
        with pytest.raises(InputError, match=words) as caught:
            attempt()
        assert "--" not in str(caught.value)
    with pytest.warns(EvinetWarning, match='X has a column "wear"'):
        EvinetRegressor(**linear).fit(frame, y)


def test_a_fits_warnings_spell_options_as_python_does():
    x = np.linspace(0, 1, 20)
    with pytest.warns(EvinetWarning, match="^`population` has no effect with `method` fixed"):
        EvinetRegressor(method="fixed", layers="none", population=9).fit(x[:, None], x + np.sin(99 * x) / 9)


def test_errors_have_fields_and_leave_the_users_text_alone():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 20)})
    with pytest.raises(InputError) as caught:
        EvinetRegressor(layers="3").fit(frame, frame["x"].to_numpy())
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.option, error.place, error.remedy) == ("layers", "", "Add `method` fixed.")
        assert str(error) == f"{error.cause} {error.remedy}"
    with pytest.raises(InputError) as caught:
        EvinetRegressor(n_jobs=0).fit(frame, frame["x"].to_numpy())
    assert caught.value.option == "n_jobs"

    # A quote in the cell does not end what is the user's.
    cells = pd.DataFrame({"--seed": [*map(str, range(19)), '5" --seed']})
    with pytest.raises(InputError, match="make it None.*`categorical` or `ignore`") as caught:
        EvinetRegressor().fit(cells, frame["x"])
    assert caught.value.place == 'X, row 20, column "--seed"'
    assert caught.value.cause.startswith('"5" --seed" is not a number')


def test_layers_may_be_a_sequence():
    X = np.linspace(0, 1, 20)[:, None]
    model = EvinetRegressor(method="fixed", layers=(3, "2:sin"), restarts=1).fit(X, np.sin(5 * X[:, 0]))
    assert model.summary_["shape"] == "1 > 3:tanh > 2:sin > 1:identity"


@pytest.mark.parametrize(("given", "used"), [(True, "yes"), (False, "no"), (np.False_, "no"), ("no", "no")])
def test_store_rows_takes_a_bool_or_a_word(data, given, used):
    model = EvinetRegressor(**CHEAP, store_rows=given).fit(*data)
    assert model.summary_["options"]["store_rows"] == used
    assert model.get_params()["store_rows"] is given
    assert model.summary_["stored_rows"] == model.summary_["kernel_members"] == 0


@pytest.mark.parametrize("parameters", [{"store_rows": "maybe"}, {"noise": False}])
def test_other_values_of_noise_and_store_rows_are_refused(data, parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        EvinetRegressor(**CHEAP, **parameters).fit(*data)


def test_a_model_of_components_answers_for_each_target(tmp_path):
    targets = [f"y{k}" for k in range(5)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 7)), columns=["a", "b", *targets])
    rows, path = tmp_path / "rows.csv", tmp_path / "model.json"
    table.to_csv(rows, index=False)
    settings = json.dumps({"target": targets})
    run(BUILD / "tests/random_model", rows, path, 0, 3, 1, settings, "components", "kernels", "local:y0")
    model, expected = evinet.load(path), predictions(path, rows)
    mean, sd = model.predict(table[["a", "b"]], return_std=True)
    np.testing.assert_allclose(mean.T, [expected[f"{name}_mean"] for name in targets])
    np.testing.assert_allclose(sd.T, [expected[f"{name}_sd"] for name in targets])
    assert (model.summary_["stored_rows"], model.summary_["kernel_members"]) == (30, 2)


def test_of_size_is_a_fitted_copy_with_a_smaller_network(frame):
    X, y = frame.drop(columns="price"), frame["price"]
    model = EvinetRegressor(preset="fast", n_jobs=1).fit(X, y)
    before = model.predict(X)
    small = pickle.loads(pickle.dumps(model.of_size(2)))
    assert small.summary_["weights"] == 2
    assert small.relevance_["a"] == 1
    assert 0.5 < small.score(X, y) < model.score(X, y) - 0.1
    np.testing.assert_array_equal(model.predict(X), before)
    assert model.of_size(10**12).summary_["weights"] == model.summary_["front"][-1]["weights"]
    with pytest.raises(InputError, match="`size` is 0"):
        model.of_size(0)
