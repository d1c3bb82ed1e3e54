#!/usr/bin/env bash
# Runs the CUDA kernels under emulation with ThreadSanitizer. It needs the CUDA toolkit's headers, but no GPU.
# With --barriers it then removes each barrier in turn, and fails unless a race is reported every time.
#
#   tools/gpu-race-check.sh [--barriers] [configured build folder, default build]
set -euo pipefail
cd "$(dirname "$0")/.."

barriers=false
[[ ${1:-} == --barriers ]] && barriers=true && shift
build=${1:-build}
cmake --build "$build" --target test_cuda_threads

# Between them these reach every kernel in both precisions, the general path, several lanes and two devices.
tests='*ConjugateGradientFollows*:*LittleMemory*:*Overflows*:*FirstSteps*/cuda_float:*Leverages*/cuda_double'
tests+=':*TooLargeForShared*:*CandidateUnits*/cuda_double'
run() {
  # ThreadSanitizer cannot start under the widest address randomisation of recent kernels.
  TSAN_OPTIONS=halt_on_error=1 setarch -R "$build/tests/test_cuda_threads" --gtest_filter="$tests" --gtest_brief=1
}
run

$barriers || exit 0
status=0
mapfile -t places < <(grep -n '__syncthreads();' cuda/kernels/* | cut -d: -f1,2)
for barrier in "${places[@]}"; do
  report=$(EVINET_REMOVED_BARRIER=$barrier run 2>&1) || true
  if [[ $report == *"ThreadSanitizer: data race"* ]]; then
    echo "without $barrier: a data race is reported"
  else
    echo "without $barrier: NO RACE IS REPORTED"
    status=1
  fi
done
exit $status
