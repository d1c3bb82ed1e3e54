"""The report in a real browser. $EVINET_CHROMIUM names one; otherwise the one on the path, or Playwright's own."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from program import BUILD, HOSTILE, evinet, run, write_table

EVOLVE = ["--method", "evolve", "--population", 8, "--generations", 3, "--restarts", 1, "--max-weights", 20]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("EVINET_CHROMIUM", shutil.which("chromium")))


@pytest.fixture
def open_report(browser, tmp_path):
    """Fits, reports and opens the page; afterwards checks what holds for every report."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    path = tmp_path / "report.html"

    def opened(columns, target, *options, with_table=True, fitted=True):
        """If it is not `fitted`, the options are the number of members and the traits of a random model."""
        table, model = write_table(tmp_path / "train.csv", columns), tmp_path / "model.json"
        if fitted:
            evinet("fit", table, "--target", target, "--out", model, "--preset", "fast", "--threads", 1, *options)
        else:
            settings = json.dumps({"target": target.split(",")})
            run(BUILD / "tests/random_model", table, model, 1, options[0], 1, settings, *options[1:])
        evinet("report", model, *([table] if with_table else []), "--out", path)
        page.goto(path.as_uri())
        return page

    yield opened
    assert (requests, problems) == ([path.as_uri()], [])
    assert page.locator("script, img, iframe, a, [src], [onerror]").count() == 0
    assert not re.search(r"\b(nan|inf)\b", page.inner_html("body"))
    for width in (1280, 340):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def titles(page):
    return set(page.locator("h3").all_text_contents())


def card(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))


def points(path):
    return np.array(re.findall(r"(-?[\d.]+) (-?[\d.]+)", path.get_attribute("d")), dtype=float)


def test_one_input_shows_the_fit_through_its_rows(open_report):
    x = np.linspace(0, 1, 80)
    page = open_report({"x": x, "y": np.tanh(6 * x - 3) + np.random.default_rng(0).normal(0, 0.1, 80)}, "y", *EVOLVE)
    assert titles(page) >= {
        *["y against x", "Input relevance", "Predicted against observed", "Residuals", "Calibration", "Network"],
        *["Formula", "Fitness by generation", "Size by generation", "The last population", "Evidence against size"],
        *["Error against size", "The front"],
    }
    fit = card(page, "y against x").locator("svg svg")
    rows, band = points(fit.locator(".dots")), points(fit.locator(".band"))
    lower, upper = band[: len(band) // 2], band[len(band) // 2 :][::-1]
    inside = (rows[:, 1] <= np.interp(rows[:, 0], *lower.T)) & (rows[:, 1] >= np.interp(rows[:, 0], *upper.T))
    assert len(rows) == 80
    assert 0.85 <= inside.mean()
    assert np.median(lower[:, 1] - upper[:, 1]) < np.ptp(rows[:, 1]) / 3
    stated = page.locator(".facts div", has_text="Rows inside").locator("dd").inner_text()
    assert float(stated.rstrip("%")) == pytest.approx(100 * inside.mean(), abs=2.6)


def test_idle_inputs_are_absent_from_effects_drawing_and_formula(open_report):
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(-1, 1, 200) for name in ("alpha", "idle1", "idle2")}
    columns |= {"kind": rng.choice(["u", "v"], 200), "day": np.datetime64("2024-01-01") + rng.integers(0, 99, 200)}
    signal = np.tanh(2 * columns["alpha"]) + (columns["kind"] == "v") + columns["day"].astype(float) / 50
    page = open_report(columns | {"y": signal + rng.normal(0, 0.05, 200)}, "y")
    assert titles(page) >= {"alpha", "kind", "day"}
    assert "2024-0" in card(page, "day").text_content()
    assert not titles(page) & {"idle1", "idle2"}
    for title in ("Network", "Formula"):
        assert "alpha" in card(page, title).text_content()
        assert "idle" not in card(page, title).text_content()


def test_growth_and_several_targets_without_a_table(open_report):
    x = np.linspace(0, 3, 60)
    noise = np.random.default_rng(0).normal(0, 0.05, (2, 60))
    columns = {"x": x, "p": np.sin(2 * x) + noise[0], "q": x + noise[1]}
    page = open_report(columns, "p,q", "--method", "grow", with_table=False)
    assert titles(page) >= {"p against x", "q against x", "Evidence by unit"}
    assert "Residuals" not in titles(page)


def test_classes_with_hostile_names_stay_text(open_report):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 90)
    labels = np.array(HOSTILE)[[0, 3, 5]][x.astype(int)]
    columns = {HOSTILE[0]: x, HOSTILE[2]: rng.choice(HOSTILE, 90), HOSTILE[5]: labels}
    page = open_report(columns, HOSTILE[5], "--method", "fixed", "--layers", "2:tanh")
    assert page.title() == f"A model of {HOSTILE[5]} · Evinet"
    assert HOSTILE[0] in titles(page)
    assert HOSTILE[0] in card(page, "Formula").locator("var").all_text_contents()
    assert "Reliability" in titles(page)
    confusion = card(page, "Confusion table")
    names = confusion.locator("tbody th").all_text_contents()
    counts = np.array(confusion.locator("td").all_text_contents(), dtype=int).reshape(3, 3)
    assert counts.sum(axis=1).tolist() == [np.sum(labels == name) for name in names]
    assert counts.trace() > 80


def test_a_classifier_s_committee_gives_bands_around_its_probability(open_report):
    rng = np.random.default_rng(0)
    x = rng.normal(size=80)
    page = open_report({"x": x, "y": np.where(x + rng.logistic(0, 0.5, 80) > 0, "yes", "no")}, "y")
    fit = card(page, "y against x").locator("svg svg")
    line, band = points(fit.locator(".line"))[:, 1], points(fit.locator(".band"))[:, 1]
    lower, upper = band[: len(line)], band[len(line) :][::-1]
    assert np.mean((upper <= line) & (line <= lower)) > 0.4
    assert np.ptp(line) / 20 < np.max(lower - upper) < np.ptp(line)


@pytest.mark.parametrize("spread", [1, 0])
def test_a_constant_model_has_a_report(open_report, spread):
    rng = np.random.default_rng(1)
    page = open_report({"a": rng.uniform(size=50), "b": rng.uniform(size=50), "y": rng.normal(5, spread, 50)}, "y")
    assert re.fullmatch(r"y = [\d.]+", card(page, "Formula").locator("p").inner_text())
    assert "constant" in card(page, "Network").inner_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            [3, "kernels", "local:y"],
            ["committee of 1 network and 2 kernel members", "A local term", "30 training rows"],
        ),
        ([1, "kernels"], ["are those of 1 kernel member.", "30 training rows", "--store-rows no"]),
        ([1], ["are those of 1 network."]),
    ],
)
def test_the_page_names_the_members_and_the_stored_rows(open_report, options, words):
    columns = dict(zip("aby", np.random.default_rng(0).normal(size=(3, 30)), strict=True))
    text = open_report(columns, "y", *options, fitted=False).inner_text("body")
    assert [phrase for phrase in words if phrase not in text] == []
    assert "the plots above are those of the committee" in text
    assert ("The model holds" in text) == ("kernels" in options)


def test_fifty_targets_are_drawn_as_their_components(open_report):
    targets = [f"y{k}" for k in range(50)]
    columns = dict(zip(["a", "b", *targets], np.random.default_rng(0).normal(size=(52, 30)), strict=True))
    page = open_report(columns, ",".join(targets), 2, "components", "kernels", fitted=False)
    labels = card(page, "Network").locator("text[text-anchor=start] title").all_text_contents()
    assert labels == ["component 1", "component 2", "component 3"]
    assert "y49 = " in card(page, "Formula").inner_text()
    assert page.inner_text("h1") == "A model of y0, y1, y2, y3, y4, y5 and 44 more targets"
    assert len(page.content()) < 300_000
