"""Networks trained a second by Evinet and by its peers, with the same data, starting weights, steps and cores.

    cmake -B build -DEVINET_BENCH=ON && cmake --build build && python bench/peers/speed.py [--gpu]

Each network has 8 inputs and one tanh layer, so 20 weights are really 21, and so on. A trainer that would need more
than --seconds for a cell trains only its first networks: the column `networks` says how many. `rmse` is the median
training error and `evidence` the median log evidence; `loss_ratio` is that rmse over Evinet's on the same networks.
Of a peer's variants (their precisions; for JAX, with vmap or without), the fastest that reaches Evinet's loss is
shown. If none does, the fastest is, and it still counts against Evinet. Compile time is not counted.
"""

import argparse
import json
import math
import os
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from problem import Outcome, Problem, make_problem
from runners import Workers, add_simd_option, run_program

SAME_LOSS = 1.02  # The largest loss_ratio that counts as the same loss.
CPU_BATCH = 8
GPU_JACOBIAN_BYTES = 2e9
PEERS = ("jax", "numpy", "ceres")
HEADER = (
    f"{'weights':>7}{'rows':>7}  {'trainer':<11}{'variant':<18}{'networks':>8}{'a second':>10}{'rmse':>8}"
    f"{'loss_ratio':>11}{'evidence':>10}{'compile s':>10}"
)


@dataclass(frozen=True)
class Measurement:
    trainer: str
    variant: str
    outcome: Outcome

    @property
    def rate(self) -> float:
        return len(self.outcome.errors) / self.outcome.seconds

    def loss_ratio(self, other: "Measurement") -> float:
        count = min(len(self.outcome.errors), len(other.outcome.errors))
        return math.sqrt(np.median(self.outcome.errors[:count]) / np.median(other.outcome.errors[:count]))


def sample(train: Callable[[Problem], Outcome], problem: Problem, multiple: int, seconds: float) -> Outcome:
    """Trains as many networks as fit in about `seconds`, in multiples. A short run is repeated, and the best kept."""
    most = len(problem.starts) // multiple
    count = 1
    while True:
        part = replace(problem, starts=problem.starts[: count * multiple])
        outcome = train(part)
        if count == most or outcome.seconds > seconds / 2:
            break
        count = min(most, int(count * seconds / outcome.seconds))
    repeats = min(4, int(seconds / 2 / outcome.seconds))
    return min([outcome, *(train(part) for _ in range(repeats))], key=lambda run: run.seconds)


class Contest:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.all_cores = os.sched_getaffinity(0)  # Those who drive a GPU get them all.
        cores = sorted(self.all_cores)[: args.threads]
        os.sched_setaffinity(0, cores)
        self.threads = len(cores)
        self.workers = Workers([{core} for core in cores], "cpu")
        self.gpu_worker = Workers([self.all_cores], args.gpu or "cpu")

    def program(self, problem: Problem, trainer: str) -> Measurement:
        name, arguments = ("ceres", []) if trainer == "ceres" else ("evinet", [trainer])
        cores = self.all_cores if trainer == "cuda" else os.sched_getaffinity(0)
        train = partial(run_program, self.args.build / f"bench_{name}_trainer", cores, arguments)
        multiple = len(problem.starts) if trainer == "cuda" else self.threads
        # `cpu` gets longer, so that its sample holds those of the others.
        seconds = self.args.seconds * (3 if trainer == "cpu" else 1)
        return Measurement(trainer, "", sample(train, problem, multiple, seconds))

    def numpy(self, problem: Problem) -> list[Measurement]:
        def measure(dtype: str) -> Measurement:
            train = partial(self.workers.run, "numpy_trainer", dtype=dtype)
            return Measurement("numpy", dtype, sample(train, problem, self.threads, self.args.seconds))

        return [measure("float32"), measure("float64")]

    def jax(self, problem: Problem, trainer: str, workers: Workers, batches: set[int]) -> list[Measurement]:
        """Other precisions are tried at the batch size that suits float32 best."""

        def measure(dtype: str, batch: int) -> Measurement:
            train = partial(workers.run, "jax_trainer", dtype=dtype, batch=batch)
            variant = dtype if batch == 1 else f"{dtype}, vmap {batch}"
            return Measurement(trainer, variant, sample(train, problem, batch * len(workers.pools), self.args.seconds))

        singles = {batch: measure("float32", batch) for batch in sorted(batches)}
        batch = max(singles, key=lambda batch: singles[batch].rate)
        others = ["float64", "tensorfloat32"] if workers is self.gpu_worker else ["float64"]
        return [*singles.values(), *(measure(dtype, batch) for dtype in others)]

    def run(self, problem: Problem) -> list[Measurement]:
        """Every variant of every trainer, `cpu` first."""
        networks, weights = problem.starts.shape
        entries = weights * len(problem.targets)
        found = [self.program(problem, "cpu"), self.program(problem, "reference")]
        if "jax" in self.args.peers:
            # vmap saves only overhead, which is nothing beside a Jacobian of this many entries.
            batches = {1} if entries > 300_000 else {1, min(CPU_BATCH, networks // self.threads)}
            found += self.jax(problem, "jax", self.workers, batches)
        if "numpy" in self.args.peers:
            found += self.numpy(problem)
        if "ceres" in self.args.peers:
            found.append(self.program(problem, "ceres"))
        if self.args.gpu:
            batch = math.gcd(networks, 2 ** max(0, int(math.log2(GPU_JACOBIAN_BYTES / (8 * entries)))))
            found += [self.program(problem, "cuda"), *self.jax(problem, "jax on gpu", self.gpu_worker, {batch})]
        return found


def best_variants(found: list[Measurement]) -> dict[str, Measurement]:
    def merit(measurement: Measurement) -> tuple[bool, float]:
        return measurement.loss_ratio(found[0]) <= SAME_LOSS, measurement.rate

    trainers = dict.fromkeys(measurement.trainer for measurement in found)
    return {name: max((each for each in found if each.trainer == name), key=merit) for name in trainers}


def print_line(problem: Problem, shown: Measurement, cpu: Measurement) -> None:
    outcome, rows = shown.outcome, len(problem.targets)
    evidence = f"{np.median(outcome.log_evidences):.1f}" if outcome.log_evidences else ""
    compiling = f"{outcome.compile_seconds:.1f}" if outcome.compile_seconds else ""
    print(
        f"{problem.starts.shape[1]:>7}{rows:>7}  {shown.trainer:<11}{shown.variant:<18}{len(outcome.errors):>8}"
        f"{shown.rate:>10.1f}{math.sqrt(2 * np.median(outcome.errors) / rows):>8.4f}{shown.loss_ratio(cpu):>11.3f}"
        f"{evidence:>10}{compiling:>10}",
        flush=True,
    )


def ratios_of(best: dict[str, Measurement]) -> dict[str, float]:
    peers = [name for name in PEERS if name in best]
    ratios = {f"cpu / {name}": best["cpu"].rate / best[name].rate for name in ["reference", *peers]}
    if peers:
        ratios["cpu / fastest peer"] = min(ratios[f"cpu / {name}"] for name in peers)
    if "cuda" in best:
        ratios |= {f"cuda / {name}": best["cuda"].rate / best[name].rate for name in ("cpu", "jax on gpu")}
    return ratios


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--weights", nargs="+", type=int, default=[20, 50, 100, 200])
    add("--rows", nargs="+", type=int, default=[300, 1000, 10_000])
    add("--networks", type=int, default=256)
    add("--steps", type=int, default=30)
    add("--seconds", type=float, default=0.6, help="for each variant in each cell; inf trains all networks")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="cores for every trainer")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--gpu", nargs="?", const="cuda", metavar="PLATFORM", help="also run the cuda back end, and JAX on the GPU")
    add("--build", type=Path, default="build")
    add("--json", type=Path, help="write every variant's results here")
    add_simd_option(parser)
    args = parser.parse_args()
    if not 1 <= args.threads <= args.networks:
        parser.error("--threads must be from 1 to the number of networks.")
    if not (args.build / "bench_evinet_trainer").exists():
        parser.error(f"{args.build} has no bench_evinet_trainer. Build with -DEVINET_BENCH=ON.")
    if "ceres" in args.peers and not (args.build / "bench_ceres_trainer").exists():
        parser.error(f"{args.build} has no bench_ceres_trainer. Build with libceres-dev, or pass --peers jax numpy.")
    args.seconds = min(args.seconds, 1e9)
    return args


def main() -> None:
    args = parse_arguments()
    contest = Contest(args)
    print(f"{args.steps} steps on {contest.threads} cores. BLAS: {contest.workers.blas()}\n\n{HEADER}")
    ratios: dict[str, dict[str, float]] = {}
    records = []
    for weights in args.weights:
        for rows in args.rows:
            problem = make_problem(weights, rows, args.networks, args.steps)
            size = problem.starts.shape[1]
            found = contest.run(problem)
            records += [{"weights": size, "rows": rows, **asdict(each)} for each in found]
            best = best_variants(found)
            for shown in best.values():
                print_line(problem, shown, best["cpu"])
            for name, ratio in ratios_of(best).items():
                ratios.setdefault(name, {})[f"{size} weights, {rows} rows"] = ratio

    print(f"\n{'networks a second':<20}{'geometric mean':>15}{'worst':>8}")
    for name, cells in ratios.items():
        worst = min(cells, key=cells.__getitem__)
        print(f"{name:<20}{statistics.geometric_mean(cells.values()):>15.2f}{cells[worst]:>8.2f}  at {worst}")
    if args.json:
        args.json.write_text(json.dumps({"ratios": ratios, "measurements": records}) + "\n")


if __name__ == "__main__":
    main()
