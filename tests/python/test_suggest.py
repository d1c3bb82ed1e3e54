"""Choosing experiments, through Python, the command and Optuna."""

import io
import subprocess
import warnings

import numpy as np
import optuna
import pandas as pd
import pytest
from program import HOSTILE, PROGRAM, evinet, write_table

from evinet import EvinetWarning, InputError, suggest
from evinet.optuna import EvinetSampler

pytestmark = pytest.mark.filterwarnings("error::evinet.EvinetWarning")
UNIT = {"a": (0, 1), "b": (0, 1)}


def bowl(runs):
    return (runs["a"] - 0.3) ** 2 + (runs["b"] - 0.6) ** 2


@pytest.fixture
def runs():
    table = pd.DataFrame(np.random.default_rng(0).random((16, 2)).round(3), columns=["a", "b"])
    return table.assign(y=bowl(table))


def command(tmp_path, text, *options):
    (tmp_path / "runs.csv").write_text(text)
    arguments = [PROGRAM, "suggest", tmp_path / "runs.csv", "--target", "y", "--goal", "min", *options]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=120)


def test_each_goal(runs):
    assert bowl(suggest(runs, "y", "min", range=UNIT))[0] < 1e-3
    assert bowl(suggest(runs, "y", "max", range=UNIT))[0] > 0.64
    assert bowl(suggest(runs, "y", 0.2, range=UNIT))[0] == pytest.approx(0.2, abs=0.01)
    assert suggest(runs, "y", "explore", range={"a": (0, 2)}).a[0] > 1.5


def test_the_command_gives_what_python_does(runs, tmp_path):
    table = write_table(tmp_path / "runs.csv", runs.to_dict("list"))
    text = evinet("suggest", table, "--target", "y", "--goal", "min", "--count", 2, "--range", "a=0:1:0.05")
    expected = pd.DataFrame(suggest(table, "y", "min", count=2, range={"a": (0, 1, 0.05)}))
    np.testing.assert_allclose(pd.read_csv(io.StringIO(text)).to_numpy(float), expected.to_numpy(float))


def test_steps_fixed_values_and_linear_requirements(runs):
    found = suggest(runs, "y", "min", range={"a": (0, 1, 0.25)}, fix={"b": 0.5})
    assert (found.a[0], found.b[0]) == (0.25, 0.5)
    found = suggest(runs, "y", "min", count=3, range=UNIT, require="a + b <= 0.5")
    assert (found.a + found.b).max() <= 0.5 + 1e-9
    assert bowl(found).min() == pytest.approx(0.08, abs=0.002)


@pytest.mark.parametrize("require", [["cost >= 0.5"], ["0.5 <= cost <= 0.9"], ["cost > 50%", "cost < 0.9"]])
def test_bounds_on_a_measured_column(runs, require):
    found = suggest(runs.assign(cost=runs.a), "y", "min", range=UNIT, require=require)
    assert (found.a[0], found.b[0], found.cost_mean[0]) == pytest.approx((0.5, 0.6, 0.5), abs=0.04)


def test_a_bounded_column_may_be_a_flag_or_ignored_or_blank_among_the_candidates(runs):
    flag, number = (
        suggest(runs.assign(ok=(runs.a > 0.6).astype(kind)), "y", "min", range=UNIT, require="ok > 0.5")
        for kind in (bool, float)
    )
    assert flag.equals(number)
    candidates = pd.DataFrame({"a": [0.3, 0.55], "b": 0.6, "cost": np.nan})
    for options in [{}, {"ignore": ["cost"]}]:
        found = suggest(runs.assign(cost=runs.a), "y", "min", require="cost > 0.5", candidates=candidates, **options)
        assert found.index.tolist() == [1]


def test_runs_under_way_are_not_suggested_again(runs):
    steps = {"a": (0, 1, 0.1), "b": (0, 1, 0.1)}
    batch = suggest(runs, "y", "min", count=3, range=steps)
    more = suggest(pd.concat([runs, batch]), "y", "min", count=3, range=steps)  # The plan, pasted with all its columns.
    assert list(more) == list(batch)
    assert not pd.concat([batch, more]).duplicated(["a", "b"]).any()


def test_two_goals_give_points_along_their_trade_off(runs):
    found = suggest(runs.assign(z=(runs.a - 0.9) ** 2 + (runs.b - 0.6) ** 2), ["y", "z"], "min", count=5, range=UNIT)
    assert found.a.between(0.25, 0.95).all() and np.ptp(found.a) > 0.25
    assert np.abs(found.b - 0.6).max() < 0.08


def test_candidates_keep_their_labels_and_none_comes_twice(runs):
    shelf = pd.concat([runs[["a", "b"]], pd.DataFrame({"a": [0.31, 0.9], "b": [0.61, 0.1]}, index=["near", "far"])])
    with pytest.warns(EvinetWarning, match="Only 2 new runs"):
        found = suggest(runs, "y", "min", count=3, candidates=shelf.astype("float32").assign(jar=range(18)))
    assert (found.index.tolist(), found.jar.tolist()) == (["near", "far"], [16, 17])


def test_a_first_design_is_even():
    ranges = {"a": (0, 1), "size": [1, 2, 5], "kind": HOSTILE[:4]}
    found = suggest(pd.DataFrame(columns=[*ranges, "y"]), "y", "max", count=12, range=ranges)
    assert found["size"].value_counts().tolist() == [4] * 3
    assert found.kind.value_counts().to_dict() == dict.fromkeys(HOSTILE[:4], 3)
    assert np.diff([0, *sorted(found.a), 1]).max() < 2 / 12
    assert found.y_mean.isna().all()


def test_a_campaign_finds_the_best_level_and_its_peak():
    ranges = UNIT | {"kind": ["u", "v", "w"]}
    runs = pd.DataFrame(columns=[*ranges, "y"])
    for count in [8, 2, 2, 2, 2, 2]:
        plan = suggest(runs, "y", "min", count=count, range=ranges)[list(ranges)]
        plan["y"] = bowl(plan) + 0.1 * (plan.kind != "v")
        runs = pd.concat([runs, plan]) if len(runs) else plan
    assert runs.y.min() < 0.002


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--range", "c=0:1"], '"c"'),
        (["--range", "a=1:0"], "is empty"),
        (["--range", "a=0:1:0"], "a step of 0"),
        (["--range", "a=0-1"], "not a number"),
        (["--range", "y=0:1"], "--target names it too"),
        (["--range", "a=0:1", "--fix", "a=1"], "more than one"),
        (["--require", "a+b>3"], "No run within the ranges"),
        (["--require", "a+b>1", "--require", "a+b<0.5"], "No run within the ranges"),
        (["--require", "y>1", "--require", "y<0"], "leaves no room"),
        (["--goal", "max"], "one goal for each target"),
        (["--count", "0"], "--count is 0"),
    ],
)
def test_errors_name_their_cause(runs, tmp_path, options, words):
    done = command(tmp_path, runs.to_csv(index=False), *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize("span", ["20-80", "0..1", "0:1O"])
def test_a_mistyped_span_is_no_level(tmp_path, span):
    assert "not a number" in command(tmp_path, "a,y\n", "--range", f"a={span}").stderr


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"Run": [1, 2, 2, *range(5, 18)]}, {}, "seems to number the runs"),
        ({"notes": ["burnt", None, None, None] * 4}, {}, '"notes" is empty in most runs'),
        ({"day": pd.date_range("2026-01-01", periods=16)}, {}, "dates or times"),
        ({"kind": ["water", "oil"] * 8}, {"fix": {"kind": "watr"}}, 'no row has had.*"water"'),
        ({}, {"range": {"a": (0, 100)}}, "Check the units"),
        ({}, {"require": "y < -1"}, "likely to meet"),
        ({"c": lambda runs: 2 - runs.a - runs.b}, {"fix": {"c": 0.2}}, "as in a mixture"),
    ],
)
def test_likely_slips_are_warned_of(runs, columns, options, words):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = suggest(runs.assign(**columns), "y", "min", **options)
    assert any(pd.Series([str(own.message) for own in caught]).str.contains(words))
    assert not {"Run", "day", "notes"} & set(found)


def test_a_range_with_a_decimal_comma_is_warned_of(runs, tmp_path):
    assert (
        "the two values 0 and 5"
        in command(tmp_path, runs.to_csv(index=False, sep=";", decimal=","), "--range", "a=0,5").stderr
    )


def test_nothing_left_to_try_is_an_error():
    with pytest.raises(InputError, match="Every possible run"):
        suggest({"a": [1, 2, 3], "y": [3, 1, 2]}, "y", "min", range={"a": (1, 3, 1)})


def test_a_study_with_every_kind_of_parameter_and_failures():
    def loss(trial):
        rate, depth = trial.suggest_float("rate", 1e-4, 1, log=True), trial.suggest_int("depth", 1, 5000, log=True)
        kind = trial.suggest_categorical("kind", [None, "a", 2])
        if trial.number in (3, 7):
            raise optuna.TrialPruned
        return 1e200 if trial.number == 5 else (np.log10(rate) + 2) ** 2 + np.log(depth / 3) ** 2 / 4 + (kind != "a")

    study = optuna.create_study(sampler=EvinetSampler(seed=0))
    study.optimize(loss, n_trials=35)
    assert study.best_value < 0.1


def test_a_study_with_two_objectives_a_constraint_and_trials_side_by_side():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=EvinetSampler(seed=0))
    for _ in range(8):
        trials = [study.ask({name: optuna.distributions.FloatDistribution(0, 1) for name in "ab"}) for _ in range(3)]
        assert len({tuple(trial.params.values()) for trial in trials}) == 3
        for trial in trials:
            trial.set_constraint("cap", trial.params["a"] - 0.7)
            study.tell(trial, [bowl(trial.params), trial.params["a"]])
    last = pd.DataFrame([trial.params for trial in study.trials[-9:]])
    assert (last.a.between(0.25, 0.72) & last.b.between(0.5, 0.7)).mean() > 0.7
