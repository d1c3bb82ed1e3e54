#!/usr/bin/env bash
# Runs clang-tidy on all C++ code: .ci/tidy.sh [folder with compile_commands.json, default build]
# Configure with the tests, the benchmarks, Python and CUDA. The kernels are checked as the emulation compiles them.
set -euo pipefail
cd "$(dirname "$0")/.."
database=${1:-build}
# Clang 22 borrows the sanitizers' headers of the Clang that builds the fuzz targets.
tidy=(clang-tidy-22 --quiet --config-file=.clang-tidy --removed-arg=-fno-ipa-modref
  "--extra-arg=-idirafter$(clang-14 -print-resource-dir)/include")

# The race check compiles the same sources as test_cuda. CMake does not build the fuzz targets, the example or R's glue.
{
  python3 -c 'import json, sys; print(*(entry["file"] for entry in json.load(sys.stdin)), sep="\n")' \
    <"$database/compile_commands.json" | grep -Ev '\.cu$|/nanobind-static\.dir/|/site-packages/|/test_cuda_threads_backend\.dir/'
} | sort -u | xargs -d '\n' -n 1 -P "$(nproc)" "${tidy[@]}" -p "$database"
"${tidy[@]}" tests/fuzz/*.cpp examples/consumer/*.cpp -- -std=c++20 -Iinclude -Isrc -Itests
"${tidy[@]}" r/src/*.c -- -std=c99 -Iinclude -isystem "$(Rscript -e 'cat(R.home("include"))')"
