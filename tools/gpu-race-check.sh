#!/usr/bin/env bash
# Runs the CUDA kernels under emulation with ThreadSanitizer. It needs the CUDA toolkit's headers, but no GPU.
# With --barriers it then removes each barrier in turn, and fails unless a race is reported in the first variant that
# reaches it.
#
#   tools/gpu-race-check.sh [--barriers] [configured build folder, default build]
set -euo pipefail
cd "$(dirname "$0")/.."

barriers=false
[[ ${1:-} == --barriers ]] && barriers=true && shift
build=${1:-build}
cmake --build "$build" --target test_cuda_threads

# ThreadSanitizer cannot start under the widest address randomisation of recent kernels.
run() { TSAN_OPTIONS=halt_on_error=1 setarch -R "$build/tests/test_cuda_threads" --gtest_brief=1 "$@"; }

# The rest reach the general path, several parts of a triangle, several queues, two devices and candidate units.
tiny='*UsesEveryKernel'
run --gtest_filter="$tiny*:*TooLargeForShared*:*EverySize*/cuda_tensor:*LittleMemory*:*Overflows*:*CandidateUnits*/cuda_plain"

$barriers || exit 0
status=0
mapfile -t places < <(grep -n '__syncthreads();' cuda/kernels/* | cut -d: -f1,2)
mapfile -t variants < <(run --gtest_filter="$tiny*" --gtest_list_tests | grep -Po 'Kernel/\K\w+')
for barrier in "${places[@]}"; do
  for variant in "${variants[@]}"; do
    # ThreadSanitizer remembers only a few accesses to each word, so it misses a race now and then.
    for _ in 1 2 3; do
      report=$(EVINET_REMOVED_BARRIER=$barrier run --gtest_filter="$tiny/$variant" 2>&1) || true
      [[ $report == *"ThreadSanitizer: data race"* ]] && echo "without $barrier: a data race is reported" && continue 3
      [[ $report == *"The removed barrier was reached"* ]] || continue 2
    done
    break
  done
  echo "without $barrier: NO RACE IS REPORTED"
  status=1
done
exit $status
