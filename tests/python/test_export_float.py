"""An export in floats agrees with `evinet predict`, or is refused."""

import numpy as np
import onnx
import pytest
from export_cases import assert_agree, made_case, random_model, rows_to_predict
from export_runners import run_c, run_onnx
from program import evinet, predictions, refusal

FLOAT = ("--precision", "float")
NAMES = ["mixed", "sigma", "hostile", "classes, groups", "knees", "rows, every law", "rows, exposure"]
NAMES += ["components, rows", "draws", "draws, two classes"]


@pytest.mark.parametrize("name", NAMES)
def test_floats_agree_with_predict(tmp_path, name):
    _, model, columns = made_case(name, tmp_path, offsets=False)
    columns, rows = rows_to_predict(model, columns)
    expected = predictions(model, rows)
    for runner in (run_c, run_onnx):
        actual = runner(model, columns, *FLOAT)
        # The model's share of a bounded law's variance is a difference, whose root has half of the digits.
        parts = {key: actual.pop(key) for key in list(actual) if key.endswith("_model_sd")}
        assert_agree(actual, expected, columns, 1e-3)
        assert_agree(parts or actual, expected, columns, 2e-3)
    graph = onnx.load(model.with_suffix(".onnx")).graph
    assert onnx.TensorProto.DOUBLE not in {tensor.data_type for tensor in graph.initializer}


def test_double_is_the_default(tmp_path):
    _, model, _ = made_case("targets", tmp_path)
    assert evinet("export", model, "--to", "c", "--precision", "double") == evinet("export", model, "--to", "c")


@pytest.mark.parametrize("plain", [[], ["--plain"]])
@pytest.mark.parametrize(
    ("x", "y", "remedy"),
    [
        ((1.7e9, 100), (0, 1), 'too few digits for column "x"'),
        ((0, 1), (1.7e9, 100), 'too few digits for column "y"'),
        ((0, 1e50), (0, 1), "Try "),
        ((0, 1e-50), (0, 1), "Try "),
        ((0, 1), (0, 1e50), "Try "),
        ((0, 1), (0, 1e-50), "Try "),
        ((19800, 100), (0, 1), None),
        ((1.7e9, 1e7), (1000, 10), None),
    ],
)
def test_columns_that_floats_cannot_hold_are_refused(tmp_path, x, y, remedy, plain):
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(*x, 40), "y": rng.normal(*y, 40)}
    model = random_model(tmp_path, columns, {"target": ["y"]}, seed=3)
    if remedy is None:
        assert_agree(run_c(model, columns, *FLOAT, *plain), predictions(model, tmp_path / "train.csv"), columns, 1e-4)
        return
    for to in ("c", "onnx"):
        assert remedy in refusal("export", model, "--to", to, "--out", tmp_path / "out", *FLOAT, *plain)


def test_a_variance_that_underflows_is_refused_though_its_mean_is_not(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=40), "y": rng.normal(0, 1e-25, 40)}
    model = random_model(tmp_path, columns, {"target": ["y"]}, seed=3)
    assert 'one sd of "y"' in refusal("export", model, "--to", "c", *FLOAT)
    assert_agree(run_c(model, columns, *FLOAT, "--plain"), predictions(model, tmp_path / "train.csv"), columns, 1e-4)


def test_kernels_that_cancel_are_refused(tmp_path):
    _, model, _ = made_case("kernels", tmp_path, offsets=False)
    assert "with --members 1" in refusal("export", model, "--to", "c", *FLOAT)
