from os import PathLike

import numpy as np
from numpy.typing import NDArray

version: str

class InputError(ValueError): ...

class OptionInfo:
    name: str
    flag: str
    help: str
    allowed: str

class Table:
    def __init__(self, names: list[str], columns: list[NDArray[np.float64] | list[str]], /) -> None: ...

class PredictOptions:
    level: float
    members: int | None
    threads: int | None
    sd: bool
    intervals: bool
    log_density: bool

class TargetPrediction:
    name: str
    mean: NDArray[np.float64]
    sd: NDArray[np.float64]
    noise_sd: NDArray[np.float64]
    model_sd: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    log_density: NDArray[np.float64]

class ClassPrediction:
    name: str
    labels: list[str]
    predicted: NDArray[np.int32]
    def probabilities(self, label: int, /) -> NDArray[np.float64]: ...

class Prediction:
    targets: list[TargetPrediction]
    classes: ClassPrediction | None
    extrapolating: NDArray[np.uint8]
    warnings: list[str]

class Model:
    @staticmethod
    def load(path: str | PathLike[str], /) -> Model: ...
    def save(self, path: str | PathLike[str], /) -> None: ...
    def summary_json(self) -> str: ...
    def summary_text(self) -> str: ...
    def predict(self, table: Table, options: PredictOptions, /) -> Prediction: ...
    def evaluate_json(self, table: Table, options: PredictOptions, /) -> str: ...
    def report(self, table: Table | None) -> str: ...
    def export(self, to: str, members: int | None, prefix: str | None) -> bytes: ...

def option_table() -> list[OptionInfo]: ...
def usable_cores() -> int: ...
def fit(table: Table, options_json: str, /) -> Model: ...
def write_file(path: str | PathLike[str], content: bytes, /) -> None: ...
