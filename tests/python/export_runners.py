"""Runs each kind of export as its user would. Each runner takes columns by name and returns columns by name."""

import ctypes
import functools
import json
import re
import runpy
import sys

import numpy as np
import onnx
import onnxruntime
import sympy
from program import evinet, run

OPERATORS = {"Add": np.add, "Mul": np.multiply, "Pow": np.power, "Min": np.minimum, "Max": np.maximum}
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wvla", "-Wdouble-promotion", "-Werror"]


def heading(model, to, *options):
    """The comment, docstring or doc string that opens an export."""
    path = model.with_name(f"export.{to}")
    evinet("export", model, "--to", to, "--out", path, *options)
    if to == "onnx":
        return onnx.load(path).doc_string
    return runpy.run_path(path)["__doc__"] if to == "python" else path.read_text().split("*/")[0]


def row_count(columns):
    return len(next(iter(columns.values())))


def is_text(values):
    return any(isinstance(value, str) for value in values)


def as_numbers(values):
    """Dates become days since 1970."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return np.array(values, dtype=float)


def c_names(library, symbol):
    first = ctypes.cast(ctypes.addressof(ctypes.c_char_p.in_dll(library, symbol)), ctypes.POINTER(ctypes.c_char_p))
    names = []
    while first[len(names)] is not None:
        names.append(first[len(names)].decode())
    return names


def run_c(model, columns, *options):
    source = model.with_name(f"model{''.join(map(str, options))}.c")  # A library is loaded once for each name.
    real = np.float32 if "float" in options else np.float64
    evinet("export", model, "--to", "c", "--out", source, *options)
    run("gcc", *STRICT_C, "-O1", "-shared", "-fPIC", source, "-o", source.with_suffix(".so"), "-lm")
    library = ctypes.CDLL(str(source.with_suffix(".so")))
    library.evinet_category.restype = np.ctypeslib.as_ctypes_type(real)
    names, outputs = c_names(library, "evinet_input_names"), c_names(library, "evinet_output_names")
    target = json.loads(evinet("show", model, "--json"))["targets"][0]

    inputs = np.empty((row_count(columns), len(names)), real)
    for index, name in enumerate(names):
        if is_text(columns[name]):
            inputs[:, index] = [library.evinet_category(index, cell and cell.encode()) for cell in columns[name]]
        else:
            inputs[:, index] = as_numbers(columns[name])
    first, second, alone = np.zeros((3, len(inputs), len(outputs)), real)
    result = {"extrapolating": [library.evinet_extrapolating(row.ctypes) for row in inputs]}
    if hasattr(library, "evinet_classify"):
        chosen = [library.evinet_classify(row.ctypes, out.ctypes) for row, out in zip(inputs, first, strict=True)]
        result[f"{target}_class"] = [outputs[index] for index in chosen]
        return result | {f"{target}_p_{label}": first[:, k] for k, label in enumerate(outputs)}
    if "--plain" in options:
        for row, out in zip(inputs, first, strict=True):
            library.evinet_predict(row.ctypes, out.ctypes)
        return result | {f"{name}_mean": first[:, k] for k, name in enumerate(outputs)}
    for index, row in enumerate(inputs):
        library.evinet_predict(row.ctypes, first[index].ctypes, second[index].ctypes)
        library.evinet_predict(row.ctypes, alone[index].ctypes, None)
    np.testing.assert_array_equal(alone, first, "the mean must not depend on whether sd is asked for")
    for k, name in enumerate(outputs):
        result |= {f"{name}_mean": first[:, k], f"{name}_sd": second[:, k]}
    return result


def run_python(model, columns, *options, **keywords):
    source = model.with_name("exported.py")
    evinet("export", model, "--to", "python", "--out", source, *options)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    script = (
        "import json, runpy, sys; predict = runpy.run_path(sys.argv[1])['predict'];"
        f"print(json.dumps([predict(row, **{keywords!r}) for row in json.load(sys.stdin)]))"
    )
    # -S hides every installed package.
    results = json.loads(run(sys.executable, "-I", "-S", "-c", script, source, input=json.dumps(rows, default=str)))
    return {name: [result.get(name, np.nan) for result in results] for name in max(results, key=len)}


def run_onnx(model, columns, *options):
    path = model.with_suffix(".onnx")
    evinet("export", model, "--to", "onnx", "--out", path, *options)
    onnx.checker.check_model(path, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings)
    feed = {}
    for wanted in session.get_inputs():
        values = columns[wanted.name]
        if is_text(values):
            feed[wanted.name] = np.array([cell or "" for cell in values], object)
        else:
            feed[wanted.name] = as_numbers(values).astype(np.float32 if "float" in options else np.float64)
    return {output.name: values for output, values in zip(session.get_outputs(), session.run(None, feed), strict=True)}


def symbol_values(columns):
    """What each symbol that a formula may hold stands for, on rows without missing values."""
    values = {}
    for name, cells in columns.items():
        values[f"missing({name})"] = np.zeros(len(cells))
        if is_text(cells):
            values |= {f"{name}={level}": np.array([float(cell == level) for cell in cells]) for level in set(cells)}
        else:
            values[name] = as_numbers(cells)
    return values


def numeric(expression, values):
    """A parsed expression in double precision, as lambdify would compute it but without generating code."""
    if not expression.args:
        return values[expression.name] if expression.is_Symbol else float(expression)
    arguments = [numeric(argument, values) for argument in expression.args]
    name = type(expression).__name__
    return functools.reduce(OPERATORS[name], arguments) if name in OPERATORS else getattr(np, name)(*arguments)


def evaluate_formula(text, columns):
    """Every symbol's values, by its name."""
    values = symbol_values(columns)
    for line in text.splitlines():
        if line.startswith("#"):
            continue
        left, right = (sympy.sympify(side) for side in line.split(" = ", 1))
        assert left.name not in values
        values[left.name] = numeric(right, values) * np.ones(row_count(columns))
    return values


def evaluate_latex(text, columns):
    """The same for LaTeX, read back as Python. Names must be plain words."""
    values = symbol_values(columns)
    body = re.fullmatch(r"(?:%.*\n)*\\begin\{align\*\}\n((?s:.*))\n\\end\{align\*\}\n", text)[1]
    for pattern, replacement in [
        (r" \\\\\n +&\\qquad", ""),
        (r" \\times 10\^\{(-?\d+)\}", r"e\1"),
        (r"\\text\{([^}]*)\}|(?<![\w\\{])([a-z]_\{\d+\}|[a-z](?!\w))", lambda m: f"V[{(m[1] or m[2])!r}]"),
        (r"\\\\_", "_"),
        (r"\\operatorname\{(\w+)\}|\\(tanh|exp|sin|cos|ln|min|max)\b", lambda m: m[1] or m[2]),
        (r"\^\{([\d.]+)\}", r"**\1"),
        (r"\\,", "*"),
        (r" \\\\$", ""),
        (r"^ +(.*) &= ", r"\1 = "),
    ]:
        body = re.sub(pattern, replacement, body, flags=re.MULTILINE)
    functions = {name: getattr(np, name) for name in ("tanh", "exp", "sin", "cos")}
    functions |= {"ln": np.log, "logistic": lambda z: 1 / (1 + np.exp(-z)), "softplus": lambda z: np.logaddexp(0, z)}
    exec(body, functions | {"min": np.minimum, "max": np.maximum, "V": values})
    return values
