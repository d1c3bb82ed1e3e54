"""The exported C builds without a warning for microcontrollers, and on their emulators agrees with `evinet predict`."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from export_cases import assert_agree, made_case, random_model, rows_to_predict, with_known_weights
from export_runners import STRICT_C, as_numbers, is_text
from program import ROOT, evinet, need, predictions, run, write_table

ROWS = 8
SMALL = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
FLOAT = ["--precision", "float"]


@dataclass
class Board:
    compiler: str
    linking: str
    emulator: str


def avr(chip, dialect):
    # Its double is a float, and its expf is exp.
    return Board(f"avr-gcc -mmcu={chip} -std={dialect} -Wno-double-promotion", "", f"simavr -m {chip} -f 16000000")


M4 = Board(
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "--specs=nano.specs -nostartfiles -Wl,-e,reset,-u,vectors,--section-start=.vectors=0",
    "qemu-system-arm -M mps2-an386 -display none -semihosting -kernel",
)
UNO = avr("atmega328p", "gnu99")  # It has 2 kB of RAM, so the tables must stay in flash.
MEGA = avr("atmega2560", "c99")


def build(board, folder, *sources):
    need(board.compiler.split()[0], board.emulator.split()[0])
    compiler, *flags = board.compiler.split()
    command = [compiler, *STRICT_C, *flags, *SMALL, *board.linking.split(), "-I.", *sources, "-lm", "-o", "board.elf"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def c_rows(model, columns):
    """The first rows' inputs. A category goes in as the index of its level."""
    cells = []
    for column in json.loads(model.read_text())["encoding"]["columns"]:
        if column["role"] in ("target", "left_out"):
            continue
        values = columns[column["name"]][:ROWS]
        if is_text(values):
            levels = {None: np.nan} | {level: index for index, level in enumerate(column["levels"])}
            values = [levels.get(cell, -1) for cell in values]
        cells.append(["NAN" if np.isnan(x) else f"(real){x}" for x in as_numbers(values)])
    return ",".join("{" + ",".join(row) + "}" for row in zip(*cells, strict=True))


def run_on(board, model, columns, names, *options):
    """`names` are those of the results, in the order in which the program prints them."""
    folder = model.parent
    evinet("export", model, "--to", "c", "--out", folder / "model.c", *options)
    call = "evinet_predict(x, y)" if "--plain" in options else "evinet_predict(x, y, y + EVINET_OUTPUTS)"
    (folder / "rows.h").write_text(
        f"typedef {'float' if 'float' in options else 'double'} real;\n"
        f"static const real rows[][EVINET_INPUTS] = {{{c_rows(model, columns)}}};\n"
        f"#define RESULTS {len(names)}\n"
        f"#define PREDICT(x, y) {'evinet_classify(x, y)' if '_p_' in names[0] else call}\n"
    )
    built = build(board, folder, ROOT / "tests/export/board.c", "model.c")
    assert (built.returncode, built.stderr) == (0, "")
    done = subprocess.run(
        [*board.emulator.split(), "board.elf"], cwd=folder, capture_output=True, text=True, timeout=60
    )
    lines = re.findall(r"=([0-9a-f]{8,})", done.stdout + done.stderr)
    assert len(lines) == ROWS, done.stderr
    size = len(lines[0]) // 2 // (len(names) + 1)
    values = np.frombuffer(bytes.fromhex("".join(lines)), f"<f{size}").reshape(ROWS, -1)
    return dict(zip([*names, "extrapolating"], values.T, strict=True))


def assert_runs(board, model, columns, *options):
    columns, rows = rows_to_predict(model, columns)
    members = ["--members", 1] if "--members" in options else []
    expected = predictions(with_known_weights(model) if "--plain" in options else model, rows, *members)
    means = [name for name in expected if re.search("_mean$|_p_", name)]
    sds = [] if "--plain" in options else [name[:-4] + "sd" for name in means if name.endswith("_mean")]
    actual = run_on(board, model, columns, means + sds, *options)
    tolerance = 1e-9 if actual["extrapolating"].itemsize == 8 else 1e-3
    assert_agree(actual, {name: values[:ROWS] for name, values in expected.items()}, columns, tolerance)


@pytest.mark.parametrize("precision", ["float", "double"])
@pytest.mark.parametrize(
    ("board", "name", "options"),
    [
        (M4, "rows, exposure", ""),
        (M4, "draws, classes", ""),
        (M4, "mixed", "--plain"),
        (UNO, "mixed", "--members 1"),
        (UNO, "knees", "--members 1"),
        (UNO, "classes, groups", ""),
        (UNO, "two classes", ""),
        (UNO, "exposure", "--plain"),
        (MEGA, "sigma", "--members 1"),
        (avr("atmega2560", "gnu11"), "local", ""),
    ],
    ids=lambda value: value.compiler.split()[1].split("=")[1] if isinstance(value, Board) else value,
)
def test_a_board_agrees_with_predict(tmp_path, board, name, options, precision):
    _, model, columns = made_case(name, tmp_path, offsets=False)
    assert_runs(board, model, columns, *options.split(), "--precision", precision)


@pytest.mark.parametrize(
    ("origin", "members", "options", "message"),
    [
        (1.7e9, 1, ["--members", 1], "A double has 32 bits here"),
        (0, 200, [], "The model is too large"),
        (0, 200, FLOAT, "The model is too large"),
    ],
)
def test_what_an_avr_would_get_wrong_does_not_compile(tmp_path, origin, members, options, message):
    columns = {"x": origin + np.arange(20), "y": np.arange(20)}
    model = random_model(tmp_path, columns, {"target": ["y"]}, members=members)
    evinet("export", model, "--to", "c", "--out", tmp_path / "model.c", *options)
    assert f'#error "{message}' in build(UNO, tmp_path, "-E", "model.c").stderr
    assert build(M4, tmp_path, "-E", "model.c").stderr == ""


@pytest.mark.parametrize("activation", ["tanh", "cos", "softplus"])
@pytest.mark.parametrize("plain", [[], ["--plain"]])
def test_five_weights_take_under_4_kb_on_a_cortex_m4(tmp_path, activation, plain):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 60))
    columns = {"a": a, "b": b, "y": np.tanh(1.5 * a - b + 0.7) + rng.normal(0, 0.05, 60)}
    table, model = write_table(tmp_path / "train.csv", columns), tmp_path / "model.json"
    fit = ["--method", "fixed", "--layers", f"1:{activation}", "--members", 1, "--threads", 1, "--json"]
    assert json.loads(evinet("fit", table, "--target", "y", "--out", model, *fit))["weights"] == 5
    shutil.copy(model, with_known_weights(model))  # This mean does not depend on the posterior.
    assert_runs(M4, model, columns, "--members", 1, *FLOAT, *plain)
    # The whole program, with libm, its rows and its printing.
    code, data = run("arm-none-eabi-size", tmp_path / "board.elf").splitlines()[1].split()[:2]
    assert int(code) + int(data) < 4000
