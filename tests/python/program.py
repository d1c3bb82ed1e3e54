"""Running the evinet program, and the tables that go in and out of it."""

import contextlib
import csv
import io
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("EVINET_BIN", ROOT / "build" / "evinet")).resolve()
BUILD = PROGRAM.parent

#: Text that would break out of a page, a comment, a string literal, a template or a formula.
HOSTILE = [
    '</title></svg><script>document.title="broken"</script>',
    "a */ b /* c ??/",
    'it\'s "quoted" \\ """',
    "line\nbreak = 1 # $x^2$ % {{level}}",
    "größe 中 😀 @ evinet_x",
    "<img src=x onerror=alert(1)>&amp;",
]


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr or done.stdout
    return done.stdout


def refusal(*arguments):
    """What evinet says of bad input."""
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return value


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def evinet(*arguments):
    return run(PROGRAM, *arguments)


def write_table(path, columns):
    """None and NaN become empty cells."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow("" if cell is None or cell != cell else cell for cell in row)
    return path


def predictions(model, table, *options):
    """The columns that `evinet predict` writes, as arrays."""
    header, *rows = csv.reader(io.StringIO(evinet("predict", model, table, *options)))
    return {
        name: np.array(cells if name.endswith("_class") else [float(cell or "nan") for cell in cells])
        for name, cells in zip(header, zip(*rows, strict=True), strict=True)
    }
