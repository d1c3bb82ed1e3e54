"""Every export, compiled or run, agrees with `evinet predict`."""

import builtins
import json
import keyword
import re
import runpy
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import pytest
import sympy
from export_runners import STRICT_C, evaluate_formula, evaluate_latex, is_text, run_c, run_onnx, run_python
from program import BUILD, HOSTILE, PROGRAM, evinet, predictions, run, write_table

ROWS = 40
RUNNERS = [run_c, run_python, run_onnx]


def mixed_inputs(rng):
    kind = rng.choice(["u", "v", "w"], ROWS).tolist()
    kind[3] = None
    return {
        "a": rng.normal(size=ROWS),
        "stamp": 1.7e9 + rng.uniform(0, 100, ROWS),
        "decades": 10 ** rng.uniform(-3, 3, ROWS),
        "gappy": np.where(np.arange(ROWS) % 5 == 4, np.nan, rng.normal(50, 9, ROWS)),
        "day": np.datetime64("2024-01-01") + rng.integers(0, 400, ROWS),
        "kind": kind,
        "flag": rng.choice(["no", "yes"], ROWS).tolist(),
        "idle": rng.normal(size=ROWS),
    }


def hostile_inputs(rng):
    # The last few are words of C or SymPy, alike as identifiers, or the formula's own symbols.
    names = [*HOSTILE[:4], "gamma", "double", "x y", "x-y", "h1", "z1", "__v0"]
    return {name: rng.normal(size=ROWS) for name in names} | {HOSTILE[5]: rng.choice(HOSTILE, ROWS).tolist()}


def few_inputs(rng):
    return {"a": rng.normal(size=ROWS), "stamp": 1.7e9 + rng.uniform(0, 100, ROWS)}


def hostile_category(rng):
    return {HOSTILE[5]: rng.choice(HOSTILE[:2], ROWS).tolist(), "s1": rng.normal(size=ROWS)}


def constant_input(_):
    return {"a": np.ones(ROWS)}


@dataclass
class Case:
    inputs: object
    targets: dict  # By name: a kind of target_values, or a list of labels.
    members: int = 4
    posteriors: bool = True
    traits: str = ""  # As random_model takes them.
    roles: tuple = ()  # Keys of ROLES.


#: For each option that names a column: that column, and how to draw it.
ROLES = {
    "sigma": ("error", lambda rng: rng.uniform(0.1, 2, ROWS)),
    # From few to so many that a beta-binomial's tails are no longer summed.
    "exposure": ("trials", lambda rng: np.round(10 ** rng.uniform(0, 3.7, ROWS))),
    "group": ("site", lambda rng: rng.choice([*HOSTILE, "1", "12345678901234567"], ROWS).tolist()),
}
EVERY_LAW = {"y": "number", "n": "count", "size": "positive", "rain": "amount", "part": "share", "skew": "number"}
EVERY_LAW |= {"m": "count", "cost": "positive", "wait": "positive", "cover": "share", "price": "positive"}
EVERY_TRAIT = (
    "count:n count:m positive:size log:size positive:rain zero:rain positive:wait proportion:part zero:part one:part "
    "proportion:cover skewed:skew positive:cost log:cost skewed:cost positive:price log:price skewed:price"
)
EXPOSED = {"n": "count", "hits": "successes", "rain": "amount", "cost": "positive"}
EXPOSED_TRAITS = "count:n proportion:hits positive:rain zero:rain positive:cost log:cost skewed:cost"
EVERY_LOCAL = " ".join(f"local:{name}" for name in ["y", "n", "size", "rain", "skew", "cost", "wait"])
CURVE = {f"y{k}": "number" for k in range(4)} | {"late": "offset"}

CASES = {
    "mixed": Case(mixed_inputs, {"y": "number"}, traits="log:decades"),
    "targets": Case(few_inputs, {"y": "offset", "size": "positive"}, traits="log:size"),
    "sigma": Case(few_inputs, {"size": "positive"}, traits="log:size", roles=("sigma",)),
    "hostile": Case(hostile_inputs, {HOSTILE[4]: "number"}),
    "two classes": Case(few_inputs, {"y": ["no", "yes"]}),
    "many samples": Case(mixed_inputs, {"y": ["p", "q", "r", "s"]}, members=60, posteriors=False),
    "hostile classes": Case(hostile_category, {HOSTILE[4]: HOSTILE[1:4]}),
    "no inputs": Case(constant_input, {"y": "number"}),
    "no inputs, classes": Case(constant_input, {"y": ["no", "yes"]}, posteriors=False),
    "samples": Case(few_inputs, {"size": "positive", "y": "number"}, posteriors=False, traits="log:size"),
    "every law": Case(few_inputs, EVERY_LAW, members=2, traits=EVERY_TRAIT),
    "every law, groups": Case(few_inputs, EVERY_LAW, members=2, traits=EVERY_TRAIT, roles=("group",)),
    "exposure": Case(few_inputs, EXPOSED, members=3, traits=EXPOSED_TRAITS, roles=("exposure",)),
    "exposure, groups": Case(constant_input, EXPOSED, 2, False, EXPOSED_TRAITS, roles=("exposure", "group")),
    "knees": Case(
        few_inputs,
        {"n": "count", "m": "count", "rain": "amount"},
        traits="count:n knee:n count:m positive:rain zero:rain knee:rain",
    ),
    "counts alone": Case(few_inputs, {"n": "count"}, posteriors=False, traits="count:n"),
    "hidden groups": Case(few_inputs, {"y": "number", "part": "share"}, traits="shared:y proportion:part one:part"),
    "skewed, sigma": Case(few_inputs, {"y": "number"}, traits="skewed:y", roles=("sigma", "group")),
    "two classes, groups": Case(few_inputs, {"y": ["no", "yes"]}, roles=("group",)),
    "classes, groups": Case(few_inputs, {"y": ["p", "q", "r"]}, roles=("group",)),
    "sampled classes, groups": Case(few_inputs, {"y": ["p", "q", "r"]}, posteriors=False, roles=("group",)),
    "kernels": Case(mixed_inputs, {"y": "number"}, members=11, traits="log:decades kernels cancelling"),
    "one kernel": Case(few_inputs, {"y": "number"}, members=1, traits="kernels", roles=("sigma",)),
    "kernels, no inputs": Case(constant_input, {"y": "number"}, members=1, traits="kernels"),
    "local": Case(mixed_inputs, {"y": "number"}, members=1, traits="local:y", roles=("sigma",)),
    "rows, every law": Case(few_inputs, EVERY_LAW, 2, True, f"{EVERY_TRAIT} {EVERY_LOCAL} kernels", ("group",)),
    "rows, exposure": Case(
        few_inputs,
        EXPOSED | {"m": "count"},
        traits=f"{EXPOSED_TRAITS} count:m knee:m knee:rain kernels local:n local:m local:rain local:cost",
        roles=("exposure",),
    ),
    "components": Case(few_inputs, CURVE, traits="components"),
    "components, rows": Case(few_inputs, CURVE, traits="components kernels local:y1", roles=("group",)),
    "draws": Case(mixed_inputs, {"y": "number", "n": "count"}, traits="log:decades count:n draws kernels local:y"),
    "draws, two classes": Case(mixed_inputs, {"y": ["no", "yes"]}, members=1, traits="draws", roles=("group",)),
    "draws, classes": Case(mixed_inputs, {"y": ["p", "q", "r"]}, members=2, traits="draws"),
}


def target_values(rng, kind, trials=1):
    if isinstance(kind, list):
        return rng.choice(kind, ROWS).tolist()
    values = rng.normal(size=ROWS)
    share = np.clip(0.5 + 0.4 * values, 0, 1)
    return {
        "number": 30 * values,
        "positive": trials * np.exp(values),
        "offset": 1.7e9 + 10 * values,
        "count": np.floor(trials * np.exp(values)),
        "amount": trials * np.maximum(1 + values, 0),
        "share": share,
        "successes": np.round(share * trials) / trials,
    }[kind]


def random_model(folder, columns, options, *, seed=0, members=4, posteriors=True, traits=""):
    model, table = folder / "model.json", write_table(folder / "train.csv", columns)
    arguments = [seed, members, int(posteriors), json.dumps(options), *traits.split()]
    run(BUILD / "tests/random_model", table, model, *arguments)
    return model


def with_awkward_rows(columns):
    """Rows far outside the training range, not positive under a logarithm, of an unknown level, and with gaps."""
    columns = {name: cells.copy() for name, cells in columns.items()}
    for name, row, value in [("a", 0, 9), ("decades", 1, -1), ("kind", 2, "new"), ("a", 5, np.nan), ("flag", 6, None)]:
        if name in columns:
            columns[name][row] = value
    if "site" in columns:
        # Three new groups, of which two would be known ones as floats; a missing one; and a known one spelled anew.
        columns["site"][7:12] = ["new", "01", "12345678901234568", None, "1.0"]
    return columns


def complete_rows(columns):
    keep = [row for row in range(ROWS) if all(c[row] is not None and c[row] == c[row] for c in columns.values())]
    return {name: [cells[row] for row in keep] if is_text(cells) else cells[keep] for name, cells in columns.items()}


def made_case(name, folder):
    case, seed = CASES[name], list(CASES).index(name)
    rng = np.random.default_rng(seed)
    columns = case.inputs(rng) | {ROLES[role][0]: ROLES[role][1](rng) for role in case.roles}
    columns |= {name: target_values(rng, kind, columns.get("trials", 1)) for name, kind in case.targets.items()}
    options = {"target": list(case.targets)} | {role: ROLES[role][0] for role in case.roles}
    settings = {"members": case.members, "posteriors": case.posteriors, "traits": case.traits}
    return case, random_model(folder, columns, options, seed=seed, **settings), columns


@pytest.fixture(scope="module", params=CASES)
def example(request, tmp_path_factory):
    return made_case(request.param, tmp_path_factory.mktemp("export"))


def assert_agree(actual, expected, columns, tolerance=1e-5):
    """To `tolerance` of the target's spread."""
    assert actual
    for name, values in actual.items():
        if name == "extrapolating" or name.endswith("_class"):
            np.testing.assert_array_equal(np.broadcast_to(values, len(expected[name])), expected[name], name)
            continue
        target = re.fullmatch(r"(?s)(.*?)_(mean|sd|noise_sd|model_sd|lower|upper|q[\d.]+)", name)
        spread = np.std(columns[target[1]]) if target and target[1] in columns else 1
        values = np.broadcast_to(values, len(expected[name]))
        np.testing.assert_allclose(values, expected[name], rtol=1e-12, atol=tolerance * spread, err_msg=name)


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


def formula_columns(values, expected):
    """The formula's values under the names that predict gives them."""
    named = {name: name.removesuffix("_mean") for name in expected if name.endswith("_mean") or "_p_" in name}
    return {name: values[symbol] for name, symbol in named.items()}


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


def heading(model, to, *options):
    """The comment, docstring or doc string that opens an export."""
    path = model.with_name(f"export.{to}")
    evinet("export", model, "--to", to, "--out", path, *options)
    if to == "onnx":
        return onnx.load(path).doc_string
    return runpy.run_path(path)["__doc__"] if to == "python" else path.read_text().split("*/")[0]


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
    assert needed - {"__stack_chk_fail", "memset"} <= {"exp", "expm1", "log", "log1p", "sin", "cos", "sqrt"}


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
    ],
)
def test_bad_options_are_refused(tmp_path, options, message):
    model = random_model(tmp_path, {"x": [1, 3, 2], "y": [1, 2, 4]}, {"target": ["y"]})
    done = subprocess.run([PROGRAM, "export", model, *options], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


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
