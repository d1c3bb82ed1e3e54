"""The guides' commands, run as a reader would from the checkout."""

import os
import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from program import BUILD, ROOT, run

END_OF_BLOCK = "<end of block>"


def without_figures(text):
    """Figures differ between processors. A line that is indented by four spaces goes on from the one above."""
    lines = re.sub(r"\n {4}(?=\S)", " ", text).splitlines()
    return {" ".join(re.sub(r"-?[\d.]+(e[-+]\d+)?", "", line).split()) for line in lines} - {""}


def follow(page, folder):
    """Runs a page's shell and Python blocks in order and in one shell, and gives all that they print.

    The lines of a text block must be among what the block before it prints, figures apart. If they show an error, that
    block must end as bad input does.
    """
    blocks = re.findall(r"```(sh|python|text)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    steps = []
    for kind, text in blocks:
        if kind == "text":
            steps[-1][1] += text
        else:
            steps.append([text if kind == "sh" else shlex.join([sys.executable, "-c", text]) + "\n", ""])
    script = "exec 2>&1\n"
    for commands, shown in steps:
        refused = re.match("evinet: (?!warning)", shown)
        script += f"({commands}) && exit 1 || test $? = 2\n" if refused else commands
        script += f"echo '{END_OF_BLOCK}'\n"
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "build").symlink_to(BUILD)
    printed = run("bash", "-euc", script, cwd=folder, env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"})
    for (commands, shown), own in zip(steps, printed.split(END_OF_BLOCK)[:-1], strict=True):
        assert without_figures(shown) <= without_figures(own), commands
    return printed


def figures(pattern, printed):
    return np.array(re.findall(pattern, printed, re.M), float)


def test_the_worked_campaign_nears_the_best_yield(tmp_path):
    assert "temp and hours" in follow("campaigns.md", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert len(runs) == 24
    assert runs["yield"][runs.impurity <= 8].max() > 75


def test_the_surrogate_improves_with_more_runs(tmp_path):
    printed = follow("surrogates.md", tmp_path)
    errors, coverages = figures(r"^distance +([\d.]+) .* ([\d.]+)%$", printed).T
    assert errors[1] < 0.7 * errors[0] < 2
    assert coverages.min() >= 85
    assert figures(r"^([\d.]+) m, with", printed) == pytest.approx([45.0], abs=1)


def test_the_calibration_finds_the_true_amounts(tmp_path):
    printed = follow("calibration.md", tmp_path)
    lower, upper = figures(r"^[ABC],[\d.]+,([\d.]+),([\d.]+),$", printed).T
    assert all(lower < [180, 640, 1600]) and all(upper > [180, 640, 1600])
    assert upper - lower == pytest.approx([55, 73, 152], rel=0.3)


def test_the_messy_log_gives_honest_chances(tmp_path):
    printed = follow("classification.md", tmp_path)
    assert figures(r"^Log loss +([\d.]+)", printed) == pytest.approx([0.40], abs=0.03)
    risks = pd.read_csv(tmp_path / "risks.csv")
    for _, own in risks.groupby(risks.Failed_p_yes > 0.2):
        assert (own.Failed == "yes").mean() == pytest.approx(own.Failed_p_yes.mean(), abs=0.06)


def test_the_questions_have_the_answers_shown(tmp_path):
    if not (BUILD / "example/train.csv").exists():
        pytest.skip("needs the table of tools/quickstart.sh")
    totals = figures(r"^  (?:temperature|substrate|stirring) .*\) +([\d.]+) \(", follow("questions.md", tmp_path))
    assert totals == pytest.approx([0.81, 0.25, 0], abs=0.03)
