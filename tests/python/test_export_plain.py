"""A plain export agrees with `evinet predict` on the same model with its weights known, and says if that differs."""

import re

import numpy as np
import pytest
from export_cases import (
    assert_agree,
    complete_rows,
    formula_columns,
    made_case,
    random_model,
    rows_to_predict,
    with_known_weights,
)
from export_runners import evaluate_formula, evaluate_latex, heading, run_c, run_onnx, run_python
from program import evinet, predictions, refusal, write_table

POINT_COLUMNS = re.compile(r"_mean$|_class$|_p_|^extrapolating$")
NAMES = ["mixed", "sigma", "two classes", "classes, groups", "no inputs", "exposure, groups", "kernels, no inputs"]
NAMES += ["rows, every law", "rows, exposure", "components, rows", "draws", "draws, classes"]


@pytest.mark.parametrize("name", NAMES)
def test_a_committee_gives_means_or_probabilities_alone(tmp_path, name):
    _, model, columns = made_case(name, tmp_path)
    columns, rows = rows_to_predict(model, columns)
    expected = predictions(with_known_weights(model), rows)
    for runner in (run_c, run_python, run_onnx):
        actual = runner(model, columns, "--plain")
        assert set(actual) == set(filter(POINT_COLUMNS.search, expected))
        assert_agree(actual, expected, columns)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("mixed", "the same as"),
        ("knees", "the same as"),
        ("samples", "the same as"),
        ("sampled classes, groups", "the same as"),
        ("local", "the same as"),
        ("sigma", "lies below"),
        ("two classes", "bolder"),
        ("kernels", "stretch a target"),
    ],
)
def test_it_says_whether_it_differs_from_predict(tmp_path, name, note):
    _, model, columns = made_case(name, tmp_path)
    assert all(note in heading(model, to, "--plain") for to in ("c", "python", "onnx"))
    full = predictions(model, tmp_path / "train.csv")
    plain = run_onnx(model, columns, "--plain")
    gaps = np.concatenate([values - full[key] for key, values in plain.items() if re.search("_mean$|_p_", key)])
    assert (np.abs(gaps).max() < 1e-9) == (note == "the same as")
    assert note != "lies below" or (gaps < 0).all()


@pytest.mark.parametrize("name", ["every law, groups", "exposure", "sigma", "two classes", "classes, groups"])
def test_formulas_give_the_same_number(tmp_path, name):
    case, model, columns = made_case(name, tmp_path)
    columns = {name: cells for name, cells in complete_rows(columns).items() if name != "site"}
    expected = predictions(with_known_weights(model), write_table(tmp_path / "rows.csv", columns), "--members", 1)
    inputs = {name: cells for name, cells in columns.items() if name not in case.targets}
    for to, evaluate, tolerance in [("formula", evaluate_formula, 1e-7), ("latex", evaluate_latex, 1e-4)]:
        text = evinet("export", model, "--to", to, "--plain")
        assert "takes the weights as known" in text
        assert_agree(formula_columns(evaluate(text, inputs), expected), expected, columns, tolerance)


def test_a_formula_of_many_classes_is_refused_unless_it_is_plain(tmp_path):
    rng = np.random.default_rng(0)
    inputs = {f"x{k}": rng.normal(size=300) for k in range(5)}
    columns = inputs | {"y": [f"c{row % 100}" for row in range(300)]}
    model = random_model(tmp_path, columns, {"target": ["y"], "task": "classification"}, members=1)
    assert "limit of 500000 terms. Leave it out with --plain" in refusal("export", model, "--to", "formula")
    assert "--plain" in refusal("export", model, "--to", "excel", "--out", tmp_path / "model.xlsx")
    text = evinet("export", model, "--to", "formula", "--plain")
    assert len(text) < 50_000
    expected = predictions(with_known_weights(model), tmp_path / "train.csv", "--members", 1)
    assert_agree(formula_columns(evaluate_formula(text, inputs), expected), expected, columns)
