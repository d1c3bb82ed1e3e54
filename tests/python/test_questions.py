"""Joint predictions, gradients, `explain` and `invert`, against answers that are known."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from program import ROOT, write_table
from program import evinet as command

from evinet import EvinetClassifier, EvinetRegressor, EvinetWarning, InputError, load

FIXTURES = ROOT / "tests/model/fixtures"
LINEAR = {"method": "fixed", "layers": "none", "restarts": 1, "members": 1}

pytestmark = pytest.mark.filterwarnings("error::evinet.EvinetWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_line_has_the_correlations_of_least_squares(rng):
    x = rng.uniform(-1, 1, (100, 1))
    model = EvinetRegressor(**LINEAR).fit(x, 2 * x[:, 0] + rng.normal(0, 0.3, 100))
    new = np.array([[-1], [0], [0.2], [1]])
    basis, rows = np.hstack([x, x**0]), np.hstack([new, new**0])
    expected, found = (
        rows @ np.linalg.solve(basis.T @ basis, rows.T),
        model.predict(new, return_cov=True, noise=False)[1],
    )
    np.testing.assert_allclose(found / found[0, 0], expected / expected[0, 0], atol=0.01)

    mean, covariance = model.predict(new, return_cov=True)
    draws = model.sample_y(new, 5000)
    np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.02)
    np.testing.assert_allclose(np.cov(draws), covariance, atol=0.008)


@pytest.mark.parametrize(
    ("name", "column"),
    [("format1-regression", "x"), ("format2-kinds", "x"), ("format2rows-curves", "a"), ("format2draws-numbers", "a")],
)
def test_gradients_are_the_slopes_of_the_mean(name, column):
    model = load(FIXTURES / f"{name}.json")
    rows = pd.read_csv(FIXTURES / f"{name.split('-')[0]}-table.csv")[list(model.feature_names_in_)][10:30]
    above, below = (model.predict(rows.assign(**{column: rows[column] + step})) for step in (1e-4, -1e-4))
    slopes = model.predict_gradient(rows)[..., list(rows).index(column)]
    assert np.median(np.abs(slopes / ((above - below) / 2e-4) - 1)) < 1e-3


def test_explain_shares_out_a_product_and_a_category(rng, tmp_path):
    X = pd.DataFrame(rng.uniform(-1, 1, (90, 3)), columns=["a", "b", "idle"]).assign(kind=["u", "v"] * 45)
    model = EvinetRegressor(preset="fast").fit(X, X.a + 3 * X.a * X.b + 2 * (X.kind == "v"))
    found = model.explain({"a": (-1, 1), "b": (-1, 1)})["targets"][0]
    # The variances are 1/3, 1 and 1.
    for name, shares in {"a": (1 / 7, 4 / 7), "b": (0, 3 / 7), "kind": (3 / 7, 3 / 7), "idle": (0, 0)}.items():
        own = found["inputs"][name]
        for kind, share in zip(["main", "total"], shares, strict=True):
            assert own[kind] == pytest.approx(share, abs=0.02)
            assert own[f"{kind}_lower"] - 1e-3 <= share <= own[f"{kind}_upper"] + 1e-3
    assert found["interactions"][0]["inputs"] == ["a", "b"]
    assert found["interactions"][0]["share"] == pytest.approx(3 / 7, abs=0.02)
    assert model.explain({"kind": ["u"]})["targets"][0]["inputs"]["kind"]["total"] == 0

    model.save(tmp_path / "model.json")
    assert json.loads(command("explain", tmp_path / "model.json", "--json")) == model.explain()
    model.report(tmp_path / "report.html")
    assert "a and b" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="training did not have"):
        model.explain({"kind": ["w"]})


def test_explain_warns_of_dependent_inputs(rng):
    X = rng.dirichlet([1, 1, 1], 100)
    model = EvinetClassifier(**LINEAR).fit(X, X[:, 0] + rng.normal(0, 0.1, 100) > 0.3)
    with pytest.warns(EvinetWarning, match="strongly dependent"):
        model.explain()


@pytest.mark.parametrize("targets", [1, 4])
def test_inverse_intervals_cover_though_the_targets_err_together(rng, targets):
    x = np.concatenate([np.linspace(0, 10, 150), rng.uniform(1, 9, 400)])
    y = np.outer(x + rng.normal(0, 0.2, len(x)), range(1, targets + 1)) + rng.normal(0, 0.01, (len(x), targets))
    found = EvinetRegressor(**LINEAR).fit(x[:150, None], y[:150]).invert(y[150:])
    assert 0.91 < np.mean((found["x0_lower"] < x[150:]) & (x[150:] < found["x0_upper"])) < 0.99
    assert set(found["x0_flag"]) == {""}


def test_inverse_flags(rng, tmp_path):
    x = np.linspace(1, 10, 60)
    model = EvinetRegressor(preset="fast").fit(pd.DataFrame({"dose": x}), (x - 4) ** 2 + rng.normal(0, 0.1, 60))
    model.save(tmp_path / "model.json")
    table = write_table(tmp_path / "new.csv", {"id": range(5), "y": [25, 4, 39, -20, None]})
    found = pd.read_csv(io.StringIO(command("invert", tmp_path / "model.json", table, "--for", "dose", "--keep", "id")))
    assert found.dose_flag.fillna("").tolist() == ["", "not unique", "out of range", "out of range", "no reading"]
    assert (found.dose_mean[0], found.dose_lower[1], found.dose_upper[1]) == pytest.approx((9, 2, 6), abs=0.1)
    assert found.dose_mean[3:].isna().all()


def test_an_amount_that_was_always_positive_stays_so(rng):
    x = np.geomspace(0.01, 100, 30)
    found = EvinetRegressor(**LINEAR).fit(x[:, None], x + rng.normal(0, 0.5, 30)).invert([0.2, -0.5, 50])
    assert found["x0_lower"].min() >= 0
    assert found["x0_mean"][2] == pytest.approx(50, abs=1)
