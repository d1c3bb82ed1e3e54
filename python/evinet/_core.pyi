from collections.abc import Callable
from os import PathLike

import numpy as np
from numpy.typing import NDArray

version: str
max_threads: int

class InputError(ValueError):
    place: str
    cause: str
    remedy: str
    option: str | None

class Phrase:
    def text(self, spelling: Callable[[str], str], /) -> str: ...
    def options(self) -> list[str]: ...

class OptionInfo:
    name: str
    flag: str
    help: str
    allowed: str

class Table:
    def __init__(
        self, names: list[str], columns: list[NDArray[np.float64] | list[str]], verbatim: list[bool], source: str, /
    ) -> None: ...
    def names(self) -> list[str]: ...
    def texts(self, column: int, /) -> list[str]: ...

class PredictOptions:
    level: float
    members: int | None
    threads: int | None
    sd: bool
    intervals: bool
    log_density: bool
    quantiles: list[float]

class Quantile:
    probability: float
    values: NDArray[np.float64]

class TargetPrediction:
    name: str
    mean: NDArray[np.float64]
    sd: NDArray[np.float64]
    noise_sd: NDArray[np.float64]
    model_sd: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    log_density: NDArray[np.float64]
    quantiles: list[Quantile]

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
    def to_json(self) -> str: ...
    def encoding_json(self) -> str: ...
    def summary_json(self) -> str: ...
    def warnings(self, spelling: Callable[[str], str], /) -> list[str]: ...
    def summary_text(self) -> str: ...
    def predict(self, table: Table, options: PredictOptions, /) -> Prediction: ...
    def evaluate_json(self, table: Table, options: PredictOptions, /) -> str: ...
    def report(self, table: Table | None) -> str: ...
    def export(self, to: str, members: int | None, prefix: str | None) -> bytes: ...

class Range:
    def __init__(self, column: str, low: float, high: float, step: float | None, values: list[str]) -> None: ...
    def of(self, column: str, /) -> Range: ...

class Setting:
    def __init__(self, column: str, value: str, /) -> None: ...

class SuggestOptions:
    goal: list[str]
    count: int
    range: list[Range]
    fix: list[Setting]
    require: list[str]
    candidates: Table | None
    level: float

class Suggestions:
    runs: Table
    is_number: list[bool]
    prediction: Prediction
    candidate_rows: list[int]
    warnings: list[Phrase]

class TargetMatrices:
    warnings: list[str]
    def values(self, target: int, /) -> NDArray[np.float64]: ...

class Inversion:
    column: str
    mean: list[float]
    lower: list[float]
    upper: list[float]
    flags: list[str]
    warnings: list[str]

class Experiment:
    def __init__(self, file: str | PathLike[str], /) -> None: ...
    def __len__(self) -> int: ...
    def resources(self) -> tuple[int, list[int]]: ...
    def data_set(self, run: int, /) -> int: ...
    def parcel(self, data_set: int, /) -> bytes: ...
    def task(self, run: int, /) -> str: ...

class BatchSummary:
    ok: int
    failed: int
    missing: int
    failures: list[str]
    warnings: list[str]
    text: str

class Batch:
    def __init__(self, experiment: Experiment, out: str | PathLike[str], /) -> None: ...
    def pending(self) -> list[int]: ...
    def save(self, run: int, result: str, /) -> None: ...
    def save_failure(self, run: int, cause: str, /) -> None: ...
    def summarise(self) -> BatchSummary: ...
    def close(self) -> None: ...

def run_task(parcel: bytes, task: str, threads: int, device: list[int], cancelled: Callable[[], bool], /) -> str: ...
def option_table() -> list[OptionInfo]: ...
def usable_cores() -> int: ...
def folded(text: str, /) -> str: ...
def read_table(path: str, /) -> Table: ...
def parse_range(text: str, /) -> Range: ...
def suggest(table: Table, options_json: str, options: SuggestOptions, /) -> Suggestions: ...
def predict_covariance(model: Model, table: Table, options: PredictOptions, noise: bool, /) -> TargetMatrices: ...
def sample_targets(
    model: Model, table: Table, options: PredictOptions, noise: bool, count: int, seed: int, /
) -> TargetMatrices: ...
def predict_gradient(model: Model, table: Table, options: PredictOptions, /) -> TargetMatrices: ...
def explain_json(model: Model, range: list[Range], options: PredictOptions, /) -> str: ...
def invert(model: Model, table: Table, column: str, options: PredictOptions, /) -> Inversion: ...
def fit(table: Table, options_json: str, /) -> Model: ...
def write_file(path: str | PathLike[str], content: bytes, /) -> None: ...
