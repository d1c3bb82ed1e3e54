"""A network that `--size` chooses is exported as it predicts, features that screening dropped included."""

import json

import numpy as np
from export_cases import assert_agree
from export_runners import run_c, run_onnx, run_python
from program import evinet, predictions, write_table


def test_taught_networks_agree_with_predict(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(300, 120))
    y = 10 * np.sin(4 * x[:, 0] * x[:, 1]) + 1.2 * x[:, 2:60].sum(axis=1) + rng.normal(0, 0.3, 300) - 40
    columns = {f"x{index}": values for index, values in enumerate(x.T)} | {"y": y}
    rows, model = write_table(tmp_path / "train.csv", columns), tmp_path / "model.json"
    summary = json.loads(evinet("fit", rows, "--target", "y", "--preset", "fast", "--json", "--out", model))
    searched = int(summary["runners_up"][0]["shape"].split()[0])
    assert summary["layers"][0]["units"] > searched
    for size in (5, 80):
        expected = predictions(model, rows, "--size", size)
        for runner in (run_c, run_python, run_onnx):
            assert_agree(runner(model, columns, "--size", size), expected, columns)
