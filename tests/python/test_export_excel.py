"""A workbook that is filled in and recalculated by LibreOffice agrees with `evinet predict --members 1`."""

import csv
import itertools
import re
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pytest
from export_cases import ROWS, assert_agree, made_case, random_model, rows_to_predict, with_known_weights
from export_runners import as_numbers, is_text
from program import HOSTILE, evinet, need, predictions, refusal, run, write_table

SHEET = "xl/worksheets/sheet1.xml"
LOOKALIKES = ["=1+1", "@x", "+1", "-a", '"&"', "'q", "*", "a?", "_x0041_", "A", "a", "\x01<f>", "z" * 300]
NAMES = ["mixed", "hostile", "hostile classes", "two classes, groups", "classes, groups", "no inputs", "sigma"]
NAMES += ["every law, groups", "exposure", "knees", "components"]


def lookalikes(folder):
    rng = np.random.default_rng(0)
    columns = {"=A1": rng.normal(size=ROWS), "@level": (LOOKALIKES * 4)[:ROWS], "=2+2": (LOOKALIKES[:4] * 10)}
    return random_model(folder, columns, {"target": ["=2+2"]}, seed=1), columns


def wide(folder):
    """Its sums are too long for a cell. One input is a time."""
    rng = np.random.default_rng(0)
    columns = {f"x{k}": rng.normal(size=ROWS) for k in range(400)} | {"y": rng.normal(size=ROWS)}
    columns["clock"] = [f"{hour}:{minute:02}:00" for hour, minute in rng.integers(0, 24, (ROWS, 2))]
    return random_model(folder, columns, {"target": ["y"]}, seed=1, members=1), columns


def typed(name, cells):
    """The content of each cell as a spreadsheet would store it."""
    if name == "clock":
        cells = [int(cell[:-6]) / 24 + int(cell[-5:-3]) / 1440 for cell in cells]
    elif name == "day":
        cells = as_numbers(cells) + 25569
    if not is_text(cells):
        return ["/>" if np.isnan(x) else f"><v>{x}</v></c>" for x in as_numbers(cells)]
    texts = [escape(cell or "").replace("_x", "_x005F_x").replace("\x01", "_x0001_") for cell in cells]
    return [f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' if text else "/>" for text in texts]


def fill_in(source, destination, columns, cut=lambda row, cells: cells):
    """Types the inputs, and fills row 2 down. `cut` says which of its formulas each row gets."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w") as new:
        for part in old.namelist():
            text = old.read(part).decode()
            ElementTree.fromstring(text)
            if part == SHEET:
                second = re.search(r'<row r="2">(.*)</row>', text)
                formulas = re.findall(r"<c .*?</c>", second[1])
                headings = ElementTree.fromstring(text).findall(".//{*}row[@r='1']/{*}c")[: -len(formulas)]
                inputs = {cell.get("r")[:-1]: "".join(cell.itertext()) for cell in headings}
                cells = {letters: typed(name, columns[name]) for letters, name in inputs.items()}
                rows = "".join(
                    f'<row r="{row + 2}">'
                    + "".join(f'<c r="{letters}{row + 2}"{own[row]}' for letters, own in cells.items())
                    + re.sub(r"(?<![\w$.])([A-Z]+)2\b", rf"\g<1>{row + 2}", "".join(cut(row, formulas)))
                    + "</row>"
                    for row in range(ROWS)
                )
                text = text[: second.start()] + rows + text[second.end() :]
            new.writestr(part, text)


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    """By name: the workbook, its inputs, what predict gives, and its columns after LibreOffice, which runs once."""
    need("soffice")
    filled, found = tmp_path_factory.mktemp("filled"), {}

    def add(name, model, columns, *options, spoiled=None, **how):
        path = model.with_name(f"{len(found)}.xlsx")
        evinet("export", model, "--to", "excel", "--out", path, *options)
        columns, rows = rows_to_predict(model, columns)
        fill_in(path, filled / path.name, columns | (spoiled or {}), **how)
        expected = predictions(with_known_weights(model) if options else model, rows, "--members", 1)
        if name == "lookalikes":  # The CSV of predict guards such names with an apostrophe.
            expected["'=2+2_class"] = np.char.lstrip(expected["'=2+2_class"], "'")
            expected = {key.lstrip("'"): values for key, values in expected.items()}
        found[name] = path, columns, expected

    for name in NAMES:
        _, model, columns = made_case(name, tmp_path_factory.mktemp("case"))
        add(name, model, columns)
        add(f"{name}, plain", model, columns, "--plain")
        if name == "exposure":
            add("bad exposures", model, columns, spoiled={"trials": np.r_[np.nan, 0, -2, columns["trials"][3:]]})
            add("words", model, columns, spoiled={"a": ["3 kg"] * ROWS})
            add("cut short", model, columns, cut=lambda row, cells: cells[: -3 if row < 3 else None])
    add("lookalikes", *lookalikes(tmp_path_factory.mktemp("case")))
    add("wide, plain", *wide(tmp_path_factory.mktemp("case")), "--plain")
    to_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,false"
    profile = f"-env:UserInstallation={(filled / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", to_csv, *sorted(filled.glob("*.xlsx")), cwd=filled)
    for name, (path, *rest) in found.items():
        with open(filled / f"{path.stem}.csv", newline="", encoding="utf-8") as file:
            found[name] = path, *rest, {cells[0]: cells[1:] for cells in zip(*csv.reader(file), strict=True)}
    return found


def results(expected, cells, plain=False):
    left_out = "_(lower|upper|log_density|noise_sd|model_sd" + ("|sd)$" if plain else ")$")
    names = [name for name in expected if not re.search(left_out, name)]
    assert set(cells) & set(expected) == set(names)
    return {name: cells[name] for name in names}


@pytest.mark.parametrize("name", [*NAMES, *(f"{name}, plain" for name in NAMES), "lookalikes", "wide, plain"])
def test_a_workbook_agrees_with_predict(sheets, name):
    _, columns, expected, cells = sheets[name]
    actual = results(expected, cells, name.endswith("plain"))
    actual = {key: values if key.endswith("_class") else np.array(values, float) for key, values in actual.items()}
    assert_agree(actual, expected, columns, 1e-6)


@pytest.mark.parametrize(("name", "bad"), [("bad exposures", 3), ("words", ROWS), ("cut short", 3)])
def test_a_row_that_cannot_be_predicted_shows_an_error(sheets, name, bad):
    _, _, expected, cells = sheets[name]
    for values in results(expected, cells).values():
        assert [value == "#N/A" for value in values] == [row < bad for row in range(ROWS)]


def test_formulas_keep_within_the_limits_of_excel_and_hold_no_names(sheets):
    for path, *_ in sheets.values():
        with zipfile.ZipFile(path) as book:
            formulas = [node.text for node in ElementTree.fromstring(book.read(SHEET)).iterfind(".//{*}f")]
        assert formulas
        for formula in formulas:
            assert len(formula) < 8192
            assert max(itertools.accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in formula)) < 64
            assert re.fullmatch(r"[-+*/()<>=,.:$ \dA-Z]*", formula.replace("Lists!", "").replace('""', ""))


def test_names_stay_text(sheets):
    *_, cells = sheets["lookalikes"]
    assert list(cells)[:3] == ["=A1", "@level", "=2+2_class"]
    assert set(cells["=2+2_class"]) <= set(LOOKALIKES[:4])
    assert set(HOSTILE[:4]) <= set(sheets["hostile"][-1])


def test_a_name_that_no_cell_can_hold_is_refused(tmp_path):
    table = write_table(tmp_path / "long.csv", {"x": ["a" * 40_000, "b"] * 10, "y": range(20)})
    evinet("fit", table, "--target", "y", "--preset", "fast", "--out", tmp_path / "model.json")
    assert "fit in a cell" in refusal("export", tmp_path / "model.json", "--to", "excel", "--out", tmp_path / "m.xlsx")
