"""The tests use the program $EVINET_BIN (default build/evinet) and the Python package of the same build."""

import os
import sys

import pytest
from program import BUILD

if (BUILD / "python" / "evinet").is_dir():
    sys.path.insert(0, str(BUILD / "python"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")]))


@pytest.fixture
def dask():
    return pytest.importorskip("evinet.dask", reason="needs a build with EVINET_PYTHON, and the dask extra")
