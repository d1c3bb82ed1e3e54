#!/usr/bin/env bash
# Checks the CUDA back end on a machine with a GPU, without a network and within 10 minutes on 16 cores: builds, runs
# the back-end tests, a fit, compute-sanitizer and the benchmark. A step that fails does not stop the later ones.
# Missing libraries are taken from the folder that tools/gpu-pack.sh filled; nothing is installed.
#
#   tools/gpu-check.sh [results folder, default gpu-results] [packed folder, default gpu-deps]
#
# GPU_CHECK_SECONDS sets another time limit. The exit status is 0 only if every step that could run passed on a GPU.
set -uo pipefail
results=$(realpath -m "${1:-gpu-results}")
packed=$(realpath -m "${2:-$(dirname "$0")/../gpu-deps}")
cd "$(dirname "$0")/.." || exit
build=$PWD/build-gpu
limit=${GPU_CHECK_SECONDS:-570}
failed=0
mkdir -p "$results" "$build" || exit
rm -f "$results"/{summary.txt,build.log,tests.log,fit.log,sanitizer.log,throughput.{txt,json,png}}
PATH=$PATH:/usr/local/cuda/bin
command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja # It builds the tests while the library is still compiling.

say() { echo "$*" | tee -a "$results/summary.txt"; }

# step NAME LOG SHARE COMMAND...: gives the command at most SHARE percent of the time that is left.
step() {
  local name=$1 log=$2 seconds=$(((limit - SECONDS) * $3 / 100)) start=$SECONDS status
  shift 3
  echo "== $name" >>"$results/$log"
  timeout --kill-after=5 "$((seconds > 1 ? seconds : 1))" "$@" >>"$results/$log" 2>&1
  status=$?
  case $status in
    0) say "passed   $name ($((SECONDS - start)) s)" ;;
    124 | 137) say "FAILED   $name: out of time after $((SECONDS - start)) s; see $log" ;;
    *) say "FAILED   $name: exit status $status; see $log" ;;
  esac
  ((status == 0)) || failed=1
  return $status
}

use_packed_libraries() {
  local package root=$build/deps libraries
  for package in "$packed"/*.deb; do dpkg -x "$package" "$root" || exit; done
  libraries=$root/usr/lib/$(g++ -print-multiarch)
  export PATH=$root/usr/bin:$PATH CMAKE_PREFIX_PATH=$root/usr CPLUS_INCLUDE_PATH=$root/usr/include
  export LIBRARY_PATH=$libraries LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$root/usr/share/pkgconfig
  say "Using the libraries packed in $packed"
}

write_table() {
  awk 'BEGIN { srand(1); print "a,b,c,y"
    for (row = 0; row < 1000; ++row) {
      a = 4 * rand() - 2; b = 4 * rand() - 2; c = rand()
      print a "," b "," c "," sin(2 * a) + exp(-b * b) + 0.2 * (rand() - 0.5)
    } }' >"$1"
}

run_sanitizers() {
  local tool trial
  local tests='*MixedBatch*/cuda_float:*ConjugateGradientFollows*:*Overflows*:*TooLargeForShared*:*CandidateUnits*'
  if ! command -v compute-sanitizer >/dev/null; then
    say "not run  compute-sanitizer: it is not installed"
    return
  fi
  # Some virtual machines do not let it attach. It says so at the first allocation.
  trial=$(timeout --kill-after=5 20 compute-sanitizer "$build/tests/test_cuda_device" --gtest_filter='*Stops*' 2>&1)
  if [[ $trial == *"Device not supported"* ]]; then
    say "not run  compute-sanitizer: it does not support this GPU or its virtual machine"
    return
  fi
  # The libraries make driver calls that are meant to fail, and the back end checks every status of its own.
  for tool in 'memcheck --report-api-errors no' racecheck synccheck; do
    # shellcheck disable=SC2086 # The tool comes with its options.
    step "compute-sanitizer ${tool%% *}" sanitizer.log 20 compute-sanitizer --tool $tool --kernel-name kns=evinet \
      --error-exitcode 1 "$build/tests/test_cuda_device" --gtest_filter="$tests" --gtest_brief=1
  done
}

if ! command -v nvcc >/dev/null; then
  say "FAILED   there is no CUDA toolkit (nvcc)"
  exit 1
fi
say "$(nvcc --version | grep release); $(g++ --version | head -1); $(nproc) cores"
compgen -G "$packed/*.deb" >/dev/null && use_packed_libraries

# Compiling for the GPUs that are here saves most of nvcc's time.
if gpus=$(nvidia-smi --query-gpu=compute_cap,name,driver_version,memory.total --format=csv,noheader 2>/dev/null); then
  say "$gpus"
  architectures=$(cut -d, -f1 <<<"$gpus" | tr -d . | sort -u | paste -sd';')
else
  architectures=90
fi
step configure build.log 20 cmake -S . -B "$build" -DEVINET_BENCH=ON -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_CUDA_ARCHITECTURES="$architectures" || exit
step build build.log 80 cmake --build "$build" --parallel "$(nproc)" \
  --target evinet_cli test_cuda_loader test_cuda_device bench_throughput || exit
"$build/evinet" devices | tee -a "$results/summary.txt"
step "loader tests" tests.log 20 "$build/tests/test_cuda_loader"

bench=("$build/bench_throughput" --json "$results/throughput.json")
"$build/tests/test_cuda_device" --gtest_filter=-* >/dev/null
if (($? == 77)); then
  say "FAILED   there is no usable GPU, so the back-end tests, the fit and compute-sanitizer were not run"
  failed=1
  step "benchmark, briefly and without a GPU" throughput.txt 90 "${bench[@]}" --populations 20,256 --rows 300 --effort 0.05
else
  step "back-end tests" tests.log 30 "$build/tests/test_cuda_device"
  write_table "$build/table.csv"
  step "fit of 4096 networks a generation" fit.log 20 "$build/evinet" fit "$build/table.csv" --target y \
    --method evolve --backend cuda --population 4096 --generations 3 --out "$build/model.json"
  run_sanitizers
  # Last, since the reference back end takes minutes over the longest table, and a run cut short keeps its other lines.
  step benchmark throughput.txt 100 "${bench[@]}"
fi
if python3 -c 'import matplotlib' 2>/dev/null; then
  limit=$((limit + 15))
  step plot throughput.txt 100 python3 bench/throughput_plot.py "$results/throughput.json" "$results/throughput.png"
else
  say "not run  the plot: it needs matplotlib. Run bench/throughput_plot.py on throughput.json elsewhere."
fi
say "Took $SECONDS s. The results are in $results"
exit $failed
