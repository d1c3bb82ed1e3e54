"""Untrained models that between them hold everything that an export must spell, and their tables."""

import json
import re
from dataclasses import dataclass

import numpy as np
from export_runners import is_text
from program import BUILD, HOSTILE, run, write_table

ROWS = 40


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
    "growing": Case(few_inputs, {"y": "number"}, traits="growing kernels local:y"),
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


def made_case(name, folder, *, offsets=True):
    """Without `offsets`, no column has the size of a timestamp, so floats can hold them all."""
    case, seed = CASES[name], list(CASES).index(name)
    rng = np.random.default_rng(seed)
    columns = case.inputs(rng) | {ROLES[role][0]: ROLES[role][1](rng) for role in case.roles}
    columns |= {name: target_values(rng, kind, columns.get("trials", 1)) for name, kind in case.targets.items()}
    for column in set() if offsets else {"stamp", *(name for name, kind in case.targets.items() if kind == "offset")}:
        if column in columns:
            columns[column] = columns[column] - 1.7e9
    options = {"target": list(case.targets)} | {role: ROLES[role][0] for role in case.roles}
    settings = {"members": case.members, "posteriors": case.posteriors, "traits": case.traits}
    return case, random_model(folder, columns, options, seed=seed, **settings), columns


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


def formula_columns(values, expected):
    """The formula's values under the names that predict gives them."""
    named = {name: name.removesuffix("_mean") for name in expected if name.endswith("_mean") or "_p_" in name}
    return {name: values[symbol] for name, symbol in named.items()}


def with_known_weights(model):
    """Its twin without posterior variances: what a plain export predicts as."""
    return f"{model}.known"


def rows_to_predict(model, columns):
    """Awkward rows whose groups are spelled exactly, and their file."""
    columns = with_awkward_rows(columns)
    if "site" in columns:
        columns["site"][11] = "1"
    return columns, write_table(model.with_name("rows.csv"), columns)
