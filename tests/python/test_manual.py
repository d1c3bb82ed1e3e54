"""The guides' commands, run as a reader would from the checkout."""

import os
import re
import sys

import pandas as pd
import pytest
from program import BUILD, ROOT, run


def follow(page, folder):
    """Runs a page's shell blocks and then its Python, and gives what they print and the output that it shows."""
    text = (ROOT / "docs" / page).read_text()
    shell, python, shown = (
        "".join(re.findall(f"```{kind}\n(.*?)```", text, re.S)) for kind in ("sh", "python", "text")
    )
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "build").symlink_to(BUILD)
    options = {"cwd": folder, "env": os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}}
    printed = run("bash", "-euc", shell, **options)
    run(sys.executable, "-c", python, **options)
    return printed, shown


def without_figures(text):
    return {" ".join(re.sub(r"[\d.]+", "", line).split()) for line in text.splitlines()}


def test_the_worked_campaign_nears_the_best_yield(tmp_path):
    printed, _ = follow("campaigns.md", tmp_path)
    assert "temp and hours" in printed
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert len(runs) == 24
    assert runs["yield"][runs.impurity <= 8].max() > 75


def test_the_questions_have_the_answers_shown(tmp_path):
    if not (BUILD / "example/train.csv").exists():
        pytest.skip("needs the table of tools/quickstart.sh")
    printed, shown = follow("questions.md", tmp_path)
    assert without_figures(shown) <= without_figures(printed)
