"""The public data sets of the accuracy benchmark, and their splits. The target is each table's last column."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

Array = NDArray[Any]
Kind = Literal["regression", "classes", "noise"]

DEFAULT_FOLDER = Path(os.environ.get("EVINET_SHARED", "../shared")) / "data"
FOLDS = 10
FOLD_SETS = 3
SPLITS = 20
LEAST_PROBABILITY = 1e-6  # That a peer is scored with.

# NIST's certified residual standard deviations.
CERTIFIED_NOISE = {
    "Chwirut1": 3.3616721320,
    "ENSO": 2.2269642403,
    "Eckerle4": 6.7629245447e-3,
    "Gauss1": 2.3317980180,
    "Hahn1": 8.1803852243e-2,
    "Kirby2": 1.6354535131e-1,
    "Misra1a": 1.0187876330e-1,
    "Thurber": 1.3714600784e1,
}

# Each group is also the folder that holds its tables.
GROUPS = {
    "uci": ["yacht", "energy", "concrete", "wine-red", "power", "kin8nm"],
    "papers": ["wdbc", "bupa", "sonar", "ionosphere"],
    "mixed": ["glass"],
    "nist": list(CERTIFIED_NOISE),
}
KINDS: dict[str, Kind] = {"uci": "regression", "papers": "classes", "mixed": "classes", "nist": "noise"}


@dataclass(frozen=True)
class DataSet:
    name: str
    kind: Kind
    path: Path
    target: str
    inputs: Array
    targets: Array  # For classes, numbered from 0.
    tests: list[Array]  # Each split's test rows. For classes, fold set k is splits 10 k to 10 k + 9.

    def training_rows(self, split: int) -> Array:
        return np.setdiff1d(np.arange(len(self.targets)), self.tests[split])


def load(folder: Path, name: str) -> DataSet:
    group = next(group for group, names in GROUPS.items() if name in names)
    path = folder / group / f"{name}.csv"
    table = pd.read_csv(path, float_precision="round_trip")
    inputs, targets = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    if KINDS[group] == "classes":
        targets = np.unique(targets, return_inverse=True)[1]

    if group == "uci":
        tests = list(np.loadtxt(path.with_suffix(".splits.txt"), dtype=int))
    elif group == "papers":
        fold_sets = pd.read_csv(path.with_suffix(".folds.csv")).to_numpy().T
        tests = [np.flatnonzero(folds == fold) for folds in fold_sets for fold in range(FOLDS)]
    elif group == "mixed":
        makers = [StratifiedKFold(FOLDS, shuffle=True, random_state=seed) for seed in range(FOLD_SETS)]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # It has 9 rows for 10 folds.
            tests = [test for maker in makers for _, test in maker.split(inputs, targets)]
    else:
        tests = [np.array([], dtype=int)]
    return DataSet(name, KINDS[group], path, table.columns[-1], inputs, targets, tests)


def load_tables(folder: Path) -> list[DataSet]:
    tables = []
    for entry in pd.read_csv(folder / "index.csv").itertuples():
        path = folder / f"{entry.name}.csv"
        targets = pd.read_csv(path)[entry.target].to_numpy()
        folds = pd.read_csv(path.with_suffix(".folds.csv"))["fold"].to_numpy()
        tests = [np.flatnonzero(folds == fold) for fold in range(entry.folds_run)]
        if entry.task == "regression":
            tables.append(DataSet(entry.name, "regression", path, entry.target, np.empty(0), targets, tests))
        else:
            labels = np.unique(targets, return_inverse=True)[1]
            tables.append(DataSet(entry.name, "classes", path, entry.target, np.empty(0), labels, tests))
    return tables
