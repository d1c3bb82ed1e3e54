"""Steps a second of one chain over a wide network, in Evinet and in JAX, on one core.

    cmake -B build -DEVINET_BENCH=ON && cmake --build build && python bench/peers/sampling.py

The share of the core's peak counts only the arithmetic of the gradient by the weights, against the time of the whole
step. JAX gets the faster of two ways to read the slots, and its compile time is not counted.
"""

import argparse
import os
import statistics
from pathlib import Path

from chain import make_chain, run_evinet
from runners import add_simd_option, settle

#: Inputs, slots of each, and outputs.
SHAPES = [(3, 9, 1), (8, 15, 1), (16, 17, 1), (32, 18, 1), (16, 15, 10)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batch-rows", type=int, default=384)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--forms", nargs="*", choices=["gather", "dense"], default=["gather", "dense"])
    parser.add_argument("--build", type=Path, default="build")
    add_simd_option(parser)
    args = parser.parse_args()
    settle({max(os.sched_getaffinity(0))}, "cpu")
    from jax_sampler import sample  # JAX reads the environment as it loads.

    print(f"{'weights':>8}{'inputs':>8}{'outputs':>8}{'steps/s':>10}{'of peak':>9}{'over JAX':>10}")
    ratios = []
    for inputs, slots, outputs in SHAPES:
        chain = make_chain(inputs, slots, outputs, args.batch_rows, args.steps)
        own = run_evinet(args.build, chain, args.repeats)
        peer = min((sample(chain, form, args.repeats).seconds for form in args.forms), default=float("nan"))
        ratios.append(peer / own.seconds)
        rate = args.steps / own.seconds
        share = chain.operations / own.seconds / own.peak
        print(f"{chain.weights:>8}{inputs:>8}{outputs:>8}{rate:>10.0f}{share:>9.0%}{ratios[-1]:>10.1f}")
    print(f"Over JAX, as a geometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
