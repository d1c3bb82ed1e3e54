"""Every export, compiled or run, agrees with `evinet predict`."""

import builtins
import json
import keyword
import re
import runpy

import numpy as np
import onnx
import onnxruntime
import pytest
import sympy
from export_cases import (
    CASES,
    ROWS,
    assert_agree,
    complete_rows,
    constant_input,
    formula_columns,
    made_case,
    mixed_inputs,
    random_model,
    target_values,
    with_awkward_rows,
)
from export_runners import STRICT_C, evaluate_formula, evaluate_latex, heading, run_c, run_onnx, run_python
from program import BUILD, evinet, predictions, refusal, run, write_table

RUNNERS = [run_c, run_python, run_onnx]


@pytest.fixture(scope="module", params=CASES)
def example(request, tmp_path_factory):
    return made_case(request.param, tmp_path_factory.mktemp("export"))


def promised_columns(runner, expected):
    left_out = {run_python: "$^", run_onnx: "_(lower|upper|log_density)$"}
    pattern = left_out.get(runner, "_(lower|upper|log_density|noise_sd|model_sd)$")
    return {name for name in expected if not re.search(pattern, name)}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_committee_agrees_with_predict(example, runner):
    case, model, columns = example
    columns = with_awkward_rows(columns)
    if "site" in columns and runner is not run_python:
        columns["site"][11] = "1"  # They match only the exact spelling.
    expected = predictions(model, write_table(model.with_name("rows.csv"), columns))
    actual = runner(model, columns)
    assert set(actual) == promised_columns(runner, expected)
    rows = 1 if runner is run_onnx and case.inputs is constant_input and not case.roles else ROWS
    assert {len(values) for values in actual.values()} == {rows}
    assert_agree(actual, expected, columns)


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("members", [1, 2])
def test_members_chooses_the_same_networks_as_in_predict(tmp_path, runner, members):
    rng = np.random.default_rng(0)
    columns = mixed_inputs(rng) | {"y": rng.normal(size=ROWS)}
    model = random_model(tmp_path, columns, {"target": ["y"]}, seed=20)
    expected = predictions(model, tmp_path / "train.csv", "--members", members)
    assert np.abs(expected["y_mean"] - predictions(model, tmp_path / "train.csv")["y_mean"]).max() > 0.01
    assert_agree(runner(model, columns, "--members", members), expected, columns)


def for_a_new_group(model, columns):
    """What the best network predicts without the column of groups."""
    rows = write_table(model.with_name("rows.csv"), {name: cells for name, cells in columns.items() if name != "site"})
    return predictions(model, rows, "--members", 1)


def test_the_formula_agrees_with_the_best_network(example):
    case, model, columns = example
    columns = complete_rows(columns)
    expected = for_a_new_group(model, columns)
    text = evinet("export", model, "--to", "formula")
    assert "idle" not in text
    assert ("It holds for a new or missing site." in text) == ("group" in case.roles)
    values = evaluate_formula(text, {name: cells for name, cells in columns.items() if name not in case.targets})
    assert_agree(formula_columns(values, expected), expected, columns)


@pytest.mark.parametrize("name", ["every law, groups", "exposure"])
def test_latex_states_each_link_and_law(tmp_path, name):
    case, model, columns = made_case(name, tmp_path)
    expected = for_a_new_group(model, columns)
    text = evinet("export", model, "--to", "latex")
    values = evaluate_latex(text, {name: cells for name, cells in columns.items() if name not in case.targets})
    means = {f"{name}_mean": values[name] for name in case.targets if f"log:{name}" not in case.traits}
    assert_agree(means, expected, columns, 1e-4)
    assert all(law in text for law in ("negative binomial", "gamma", "beta", "geometric mean"))
    assert (r"\text{trials}\,\exp(" in text) == ("exposure" in case.roles)


@pytest.mark.parametrize("name", ["every law", "exposure", "rows, exposure", "components, rows"])
def test_python_gives_quantiles_and_the_probability_of_censored_values(tmp_path, name):
    case, model, columns = made_case(name, tmp_path)
    # Limits near the mean, since a far tail is known only to within rounding.
    means = predictions(model, tmp_path / "train.csv")
    signs = ["<", "<=", ">", ">="] * (ROWS // 4)
    limits = {name: np.round(means[f"{name}_mean"], 0 if kind == "count" else 2) for name, kind in case.targets.items()}
    rows = columns | {name: list(map("{}{}".format, signs, values)) for name, values in limits.items()}
    expected = predictions(model, write_table(tmp_path / "rows.csv", rows), "--quantiles", "0.001,0.5,0.9")
    actual = run_python(model, rows, quantiles=[0.001, 0.5, 0.9])
    assert list(actual) == list(expected)
    assert_agree(actual, expected, columns)


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("name", ["kernels", "local"])
def test_stored_rows_agree_near_and_between_the_training_rows(tmp_path, runner, name):
    _, model, columns = made_case(name, tmp_path)
    # From rows that still count as having the same inputs, to rows far from any.
    columns["a"] = columns["a"] + np.geomspace(1e-6, 30, ROWS)
    expected = predictions(model, write_table(tmp_path / "rows.csv", columns))
    assert_agree(runner(model, columns), expected, columns, 1e-6)


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("noise", ["auto", "none"])
def test_kernels_fitted_to_exact_data_agree(tmp_path, runner, noise):
    # Their matrices are nearly singular, so the weights are huge and cancel.
    a, b = np.random.default_rng(1).uniform(1, 3, (2, 2 * ROWS))
    columns = {"a": a, "b": b, "y": a**2 / (a + b) + np.sin(b)}
    train = write_table(tmp_path / "train.csv", {name: values[:-20] for name, values in columns.items()})
    model = tmp_path / "model.json"
    summary = json.loads(evinet("fit", train, "--target", "y", "--noise", noise, "--out", model, "--json"))
    assert summary["kernel_members"] > 0
    expected = predictions(model, write_table(tmp_path / "rows.csv", columns))
    actual = runner(model, columns)
    # The sd is a millionth of the target's, so rounding shows in the density.
    np.testing.assert_allclose(
        actual.pop("y_log_density", expected["y_log_density"]), expected["y_log_density"], atol=0.1
    )
    assert_agree(actual, expected, columns, 1e-6)


def test_latex_gives_each_target_from_the_components(tmp_path):
    case, model, columns = made_case("components", tmp_path)
    text = evinet("export", model, "--to", "latex")
    assert "The network predicts 3 components" in text
    assert re.findall(r"c_\{(\d)\} &=", text) == ["1", "2", "3"]
    values = evaluate_latex(text, {name: cells for name, cells in columns.items() if name not in case.targets})
    means = {f"{name}_mean": values[name] for name in case.targets if name != "late"}
    assert_agree(means, for_a_new_group(model, columns), columns, 1e-4)


@pytest.mark.parametrize("to", ["c", "python", "onnx"])
@pytest.mark.parametrize("name", ["one kernel", "local"])
def test_an_export_says_when_it_holds_training_rows(tmp_path, to, name):
    _, model, _ = made_case(name, tmp_path)
    text = heading(model, to)
    assert f"holds {ROWS} training rows" in text
    assert "--store-rows no" in text
    assert "training row" not in heading(model, to, "--members", 1)


def test_all_kernel_members_share_one_table_of_rows(tmp_path):
    _, model, _ = made_case("kernels", tmp_path)
    for to in ("c", "python"):
        assert set(re.findall(r"(?i)training_rows_(\d+)", evinet("export", model, "--to", to))) == {"1"}
    evinet("export", model, "--to", "onnx", "--out", tmp_path / "model.onnx")
    stored = json.loads(model.read_text())["committee"]["rows"]
    shapes = [tensor.dims for tensor in onnx.load(tmp_path / "model.onnx").graph.initializer]
    assert shapes.count([stored["rows"], stored["columns"]]) == 1


def test_onnx_with_stored_rows_loads_without_warnings_and_takes_an_empty_batch(tmp_path, capfd):
    _, model, _ = made_case("components, rows", tmp_path)
    evinet("export", model, "--to", "onnx", "--out", tmp_path / "model.onnx")
    feed = {"a": np.zeros(0), "stamp": np.zeros(0), "site": np.zeros(0, object)}
    assert {len(values) for values in onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)} == {0}
    assert "initializer" not in capfd.readouterr().err


def test_a_row_without_a_usable_exposure_gets_no_prediction(tmp_path):
    _, model, columns = made_case("exposure", tmp_path)
    columns["trials"][:3] = [np.nan, 0, -2]
    for runner in (run_c, run_onnx):
        results = runner(model, columns)
        del results["extrapolating"]
        assert all(np.isnan(values[:3]).all() and np.isfinite(values[3:]).all() for values in results.values())
    evinet("export", model, "--to", "python", "--out", tmp_path / "exported.py")
    predict = runpy.run_path(tmp_path / "exported.py")["predict"]
    for trials in (None, 0, 2.5):
        with pytest.raises(ValueError, match="column 'trials'"):
            predict({"a": 0, "stamp": 1.7e9, "trials": trials})


@pytest.mark.parametrize("seed", range(7))
def test_formula_and_latex_agree_for_every_activation(tmp_path, seed):
    rng = np.random.default_rng(seed)
    inputs = complete_rows(mixed_inputs(rng))
    targets = rng.choice(["p", "q", "r"][: 2 + seed % 2], len(inputs["a"])).tolist()
    columns = inputs | {"y": targets if seed > 4 else rng.normal(size=len(targets))}
    model = random_model(tmp_path, columns, {"target": ["y"]}, seed=seed, posteriors=False, traits="log:decades")
    expected = predictions(model, tmp_path / "train.csv", "--members", 1)
    for to, evaluate, tolerance in [("formula", evaluate_formula, 1e-7), ("latex", evaluate_latex, 1e-4)]:
        values = evaluate(evinet("export", model, "--to", to), inputs)
        assert_agree(formula_columns(values, expected), expected, columns, tolerance)


def test_no_name_that_sympy_knows_is_written_bare(tmp_path):
    names = sorted(name for name in {*sympy.__all__, *keyword.kwlist, *dir(builtins)} if name.isidentifier())
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=3) for name in names} | {"the target": [0.1, 0.2, 0.4]}
    table, model = write_table(tmp_path / "names.csv", columns), tmp_path / "model.json"
    run(BUILD / "tests/random_model", table, model, 4, 0, 0, json.dumps({"target": ["the target"]}))
    written = set(re.findall(r'\*(\w+|Symbol\("\w+"\))(?= |\)|$)', evinet("export", model, "--to", "formula")))
    assert len(written) > len(names) / 2
    bare = [name for name in written if name.isidentifier()]
    assert all(isinstance(symbol, sympy.Symbol) for symbol in sympy.sympify(f"[{', '.join(bare)}]"))


def test_latex_keeps_hostile_names_as_text(tmp_path):
    rng = np.random.default_rng(0)
    model = random_model(
        tmp_path, {"a\n\\input{x}$%&#_^~": rng.normal(size=9), "y": range(9)}, {"target": ["y"]}, seed=2
    )
    spelled = r"\text{a \textbackslash{}input\{x\}\$\%\&\#\_\textasciicircum{}\textasciitilde{}}"
    assert spelled in evinet("export", model, "--to", "latex")


def test_two_c_models_link_into_one_program_without_the_allocator(tmp_path):
    rng = np.random.default_rng(0)
    model = random_model(tmp_path, {"x (°y)": rng.normal(size=9), "y": range(9)}, {"target": ["y"]})
    for prefix in ("first", "second"):
        source = evinet("export", model, "--to", "c", "--prefix", prefix)
        assert re.findall(r"^#include (.*)", source, re.MULTILINE) == ["<math.h>"]
        (tmp_path / f"{prefix}.c").write_text(source)
    (tmp_path / "main.c").write_text(
        '#define FIRST_DECLARATIONS_ONLY\n#include "first.c"\n#include "second.c"\n#include <stdio.h>\n'
        "int main(void) { double x[FIRST_INPUTS], a, b, sd; x[FIRST_IN_x_y] = 0.5;\n"
        '  first_predict(x, &a, &sd); second_predict(x, &b, &sd); printf("%.17g %.17g", a, b); return 0; }\n'
    )
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    run("gcc", *STRICT_C, *sanitizers, "main.c", "first.c", "-lm", cwd=tmp_path)
    expected = predictions(model, write_table(tmp_path / "row.csv", {"x (°y)": [0.5]}))["y_mean"]
    np.testing.assert_allclose([float(text) for text in run(tmp_path / "a.out").split()], [*expected, *expected])

    run("gcc", "-c", "first.c", cwd=tmp_path)
    needed = set(run("nm", "--undefined-only", "--format=just-symbols", tmp_path / "first.o").split())
    assert needed - {"__stack_chk_fail", "memset"} <= {"exp", "log", "sin", "cos", "sqrt"}


def test_exported_python_reads_text_cells_and_names_bad_ones(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"a": rng.normal(size=ROWS), "code": rng.integers(1, 4, ROWS), "idle": rng.normal(size=ROWS)}
    model = random_model(tmp_path, columns | {"y": range(ROWS)}, {"target": ["y"], "categorical": ["code"]})
    evinet("export", model, "--to", "python", "--out", tmp_path / "exported.py")
    predict = runpy.run_path(tmp_path / "exported.py")["predict"]
    assert predict({"a": " 0.5", "code": "2"}) == predict({"a": 0.5, "code": 2.0}) != predict({"a": 0.5, "code": 3})
    assert predict({"a": "NA", "code": ""}) == predict({"a": None, "code": float("nan")})
    with pytest.raises(ValueError, match="column 'a': '3 kg'"):
        predict({"a": "3 kg", "code": 1})
    with pytest.raises(KeyError, match="code"):
        predict({"a": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "java"], "onnx, c, python, formula, latex"),
        (["--to", "c", "--prefix", "my model"], '"my model" cannot start a name in C'),
        (["--to", "python", "--prefix", "p"], "C source alone"),
        (["--to", "formula", "--members", "3"], "best network alone"),
        (["--to", "excel"], "--out FILE.xlsx"),
        (["--to", "c", "--precision", "half"], '--precision is "half", but must be float or double'),
        (["--to", "python", "--precision", "float"], "--precision is for C and ONNX alone"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, message):
    model = random_model(tmp_path, {"x": [1, 3, 2], "y": [1, 2, 4]}, {"target": ["y"]})
    assert message in refusal("export", model, *options)


def fitted(folder, columns, *options):
    table, model = write_table(folder / "train.csv", columns), folder / "model.json"
    evinet("fit", table, "--target", "y", "--out", model, "--preset", "fast", "--threads", 1, *options)
    return model, predictions(model, table), predictions(model, table, "--members", 1)


def test_a_fit_to_timestamps_survives_every_export(tmp_path):
    steps = np.arange(100)
    truth = np.sin(steps / 8)
    columns = {"t": 1.7e9 + steps, "y": truth + np.random.default_rng(0).normal(0, 0.1, 100)}
    model, expected, best = fitted(tmp_path, columns)
    assert np.std(expected["y_mean"] - truth) < 0.05
    for runner in RUNNERS:
        assert_agree(runner(model, columns), expected, columns)
    for to, evaluate, tolerance in [("formula", evaluate_formula, 1e-5), ("latex", evaluate_latex, 1e-4)]:
        values = evaluate(evinet("export", model, "--to", to), {"t": columns["t"]})
        assert_agree({"y_mean": values["y"]}, best, columns, tolerance)


def test_a_fit_to_noise_exports_a_constant(tmp_path):
    rng = np.random.default_rng(1)
    columns = {"a": rng.uniform(size=50), "b": rng.uniform(size=50), "y": rng.normal(5, 1, 50)}
    model, expected, best = fitted(tmp_path, columns)
    for runner in RUNNERS:
        assert_agree(runner(model, columns), expected, columns)
    constant = re.fullmatch(r"y = ([\d.]+)\n", evinet("export", model, "--to", "formula"))
    np.testing.assert_allclose(best["y_mean"], float(constant[1]))


def test_the_formula_says_what_stands_in_for_every_column_that_it_reads(tmp_path):
    rng = np.random.default_rng(0)
    gappy = {f"x{k}": np.where(np.arange(ROWS) == k, np.nan, rng.normal(size=ROWS)) for k in range(20)}
    columns = gappy | {"y": target_values(rng, "positive")}
    text = evinet("export", random_model(tmp_path, columns, {"target": ["y"]}, traits="log:y"), "--to", "formula")
    network = re.split(r"(?m)^v\d+ = .*$", text)[-1]
    read, read_by_network = (set(re.findall(r"\*(x\d+)\b", lines)) for lines in (text, network))
    assert read_by_network < read, "some column must bear on the uncertainty alone"
    assert set(re.findall(r"(x\d+) = ", text)) == read
