"""Untuned peers. Each is fitted to standardised training rows and scored under the names that `evinet cv` uses.

`total_weights` counts the numbers that a model keeps, or the nodes of its trees. `cpu_seconds` covers fitting and
predicting.
"""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from accuracy_sets import CERTIFIED_NOISE, LEAST_PROBABILITY, Array, DataSet, Kind
from ngboost import NGBRegressor
from scipy.stats import norm
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Task:
    inputs: Array
    targets: Array
    test_inputs: Array
    classes: bool
    seed: int


@dataclass(frozen=True)
class Answer:
    size: int
    mean: Array  # For classes, the probabilities.
    sd: Array | None = None
    labels: Array | None = None  # If they are not those of the largest probability.
    noise_sd: float | None = None


def gaussian_process(task: Task) -> Answer:
    rows, columns = task.inputs.shape
    kernel = kernels.ConstantKernel(1) * kernels.Matern(np.ones(columns), nu=2.5) + kernels.WhiteKernel(0.1, (1e-8, 10))
    model = GaussianProcessRegressor(kernel).fit(task.inputs, task.targets)
    mean, sd = model.predict(task.test_inputs, return_std=True)
    size = rows * (columns + 1) + len(model.kernel_.theta)
    return Answer(size, mean, sd, noise_sd=model.kernel_.k2.noise_level**0.5)


def ngboost(task: Task) -> Answer:
    np.random.seed(task.seed)  # Its trees break ties by the global generator.
    model = NGBRegressor(random_state=task.seed, verbose=False).fit(task.inputs, task.targets)
    normal = model.pred_dist(task.test_inputs)
    return Answer(sum(tree.tree_.node_count for stage in model.base_models for tree in stage), normal.loc, normal.scale)


def histogram_boosting(task: Task) -> Answer:
    kind = ensemble.HistGradientBoostingClassifier if task.classes else ensemble.HistGradientBoostingRegressor
    model = kind(random_state=task.seed).fit(task.inputs, task.targets)
    predict = model.predict_proba if task.classes else model.predict
    return Answer(sum(len(tree.nodes) for stage in model._predictors for tree in stage), predict(task.test_inputs))


def random_forest(task: Task) -> Answer:
    kind = ensemble.RandomForestClassifier if task.classes else ensemble.RandomForestRegressor
    model = kind(random_state=task.seed).fit(task.inputs, task.targets)
    predict = model.predict_proba if task.classes else model.predict
    return Answer(sum(tree.tree_.node_count for tree in model.estimators_), predict(task.test_inputs))


def svc(task: Task) -> Answer:
    model = CalibratedClassifierCV(SVC(), cv=5, ensemble=False).fit(task.inputs, task.targets)
    machine = model.calibrated_classifiers_[0].estimator
    size = machine.support_vectors_.size + machine.dual_coef_.size + 3 * len(machine.intercept_)
    return Answer(size, model.predict_proba(task.test_inputs), labels=machine.predict(task.test_inputs))


def logistic_regression(task: Task) -> Answer:
    model = LogisticRegression(max_iter=1000).fit(task.inputs, task.targets)
    return Answer(model.coef_.size + model.intercept_.size, model.predict_proba(task.test_inputs))


@dataclass(frozen=True)
class Peer:
    answer: Callable[[Task], Answer]
    kinds: tuple[Kind, ...]
    package: str = "scikit-learn"


PEERS = {
    "gaussian_process": Peer(gaussian_process, ("regression", "noise")),
    "ngboost": Peer(ngboost, ("regression",), "ngboost"),
    "histogram_boosting": Peer(histogram_boosting, ("regression", "classes")),
    "random_forest": Peer(random_forest, ("regression", "classes")),
    "svc": Peer(svc, ("classes",)),
    "logistic_regression": Peer(logistic_regression, ("classes",)),
}


def class_scores(answer: Answer, truth: Array) -> dict[str, float]:
    labels = answer.mean.argmax(axis=1) if answer.labels is None else answer.labels
    right = answer.mean[np.arange(len(truth)), truth].clip(LEAST_PROBABILITY)
    return {"error_rate": np.mean(labels != truth), "log_loss": -np.mean(np.log(right))}


def regression_scores(answer: Answer, truth: Array, centre: float, scale: float) -> dict[str, float]:
    errors = truth - (centre + scale * answer.mean)
    scores = {"rmse": np.sqrt(np.mean(errors**2))}
    if answer.sd is not None:
        scores["log_likelihood"] = np.mean(norm.logpdf(errors, scale=scale * answer.sd))
        scores["coverage"] = np.mean(np.abs(errors) <= norm.ppf(0.975) * scale * answer.sd)
    return scores


def run_peer(name: str, data: DataSet, split: int) -> dict[str, float]:
    training = data.training_rows(split)
    test = training if data.kind == "noise" else data.tests[split]
    classes = data.kind == "classes"
    scaler = StandardScaler().fit(data.inputs[training])
    targets = data.targets[training]
    centre, scale = targets.mean(), targets.std()
    task = Task(
        scaler.transform(data.inputs[training]),
        targets if classes else (targets - centre) / scale,
        scaler.transform(data.inputs[test]),
        classes,
        seed=split,
    )
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        start = time.process_time()
        answer = PEERS[name].answer(task)
        scores = {"cpu_seconds": time.process_time() - start, "total_weights": answer.size}
    if classes:
        return scores | class_scores(answer, data.targets[test])
    if data.kind == "regression":
        return scores | regression_scores(answer, data.targets[test], centre, scale)
    assert answer.noise_sd is not None
    return scores | {"noise_ratio": scale * answer.noise_sd / CERTIFIED_NOISE[data.name]}
