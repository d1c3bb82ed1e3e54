#!/usr/bin/env bash
# Checks and times the CUDA back end on a machine with a GPU, without a network and within 10 minutes on 16 cores. The
# most valuable steps come first, and one that fails does not stop the later ones. Nothing is installed: missing
# libraries are taken from the folder that tools/gpu-pack.sh filled, and from NVIDIA's Python wheels.
#
#   tools/gpu-check.sh [results folder, default gpu-results] [packed folder, default gpu-deps]
#
# Without a usable GPU it rehearses the steps at a small size under emulation. GPU_CHECK_SECONDS sets another time
# limit. The exit status is 0 only if every step that could run passed on a GPU. The goals of speed are for
# an H100, so the summary says whether each is met, but a miss is no failure.
set -uo pipefail
results=$(realpath -m "${1:-gpu-results}")
packed=$(realpath -m "${2:-$(dirname "$0")/../gpu-deps}")
cd "$(dirname "$0")/.." || exit
build=$PWD/build-gpu
limit=${GPU_CHECK_SECONDS:-570}
failed=0
mkdir -p "$results" "$build" || exit
rm -f "$results"/{summary.txt,build.log,tests.log,speed.txt,jax.txt,fits.txt,profile.txt,profile.ncu-rep}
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
  local package link root=$build/deps libraries
  for package in "$packed"/*.deb; do dpkg -x "$package" "$root" || exit; done
  libraries=$root/usr/lib/$(g++ -print-multiarch)
  # Expat and zlib lie in /lib, and their links for the linker are absolute.
  if [[ -d $root/lib ]]; then cp -a "$root/lib" "$root/usr"; fi
  for link in "$libraries"/*.so; do
    [[ $(readlink "$link") != /* ]] || ln -sf "$(basename "$(readlink "$link")")" "$link"
  done
  export PATH=$root/usr/bin:$PATH CMAKE_PREFIX_PATH=$root/usr CPLUS_INCLUDE_PATH=$root/usr/include
  export LIBRARY_PATH=$libraries LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$root/usr/share/pkgconfig
  say "Using the libraries packed in $packed"
}

# Some toolkits come without cuBLAS and cuSOLVER, on machines where PyTorch or JAX has brought them.
use_wheels_for_missing_libraries() {
  local name library wheels
  read -ra wheels < <(python3 -c 'import nvidia; print(*nvidia.__path__)' 2>/dev/null) || return
  for name in cublas cusolver; do
    compgen -G "$(dirname "$(realpath "$(command -v nvcc)")")/../lib*/lib$name.so" >/dev/null && continue
    library=$(find "${wheels[@]}" -name "lib$name.so.*" | sort | tail -1)
    [[ $library ]] || continue
    options+=("-DCUDA_${name}_LIBRARY=$library")
    say "Using $library"
    # They need each other, and cuSPARSE, each of which may have a folder of its own.
    CPLUS_INCLUDE_PATH+=${CPLUS_INCLUDE_PATH:+:}$(find "${wheels[@]}" -maxdepth 2 -name include | paste -sd:)
    LD_LIBRARY_PATH+=${LD_LIBRARY_PATH:+:}$(find "${wheels[@]}" -maxdepth 2 -name lib | paste -sd:)
    export CPLUS_INCLUDE_PATH LD_LIBRARY_PATH
  done
}

# Repeats, in the summary, the last lines of a log that match a pattern.
quote() { grep -E "$2" "$results/$1" | tail -"$3" | sed 's/^ */           /' | tee -a "$results/summary.txt"; }

write_table() {
  awk -v rows="$rows" 'BEGIN { srand(1); print "a,b,c,y"
    for (row = 0; row < rows; ++row) {
      a = 4 * rand() - 2; b = 4 * rand() - 2; c = rand()
      print a "," b "," c "," sin(2 * a) + exp(-b * b) + 0.2 * (rand() - 0.5)
    } }' >"$1"
}

# fit NAME OPTION...
fit() {
  step "$1" fits.txt 15 "$build/evinet" fit "$build/table.csv" --target y --out "$build/model.json" "${@:2}" &&
    quote fits.txt 'networks trained' 1
}

race_jax() {
  if ! python3 -c 'import jax, scipy, threadpoolctl' 2>/dev/null; then
    say "not run  the race with JAX: it needs jax, scipy and threadpoolctl"
    return
  fi
  step "timing JAX" jax.txt 45 python3 -u bench/peers/speed.py --build "$build" --threads 1 \
    --peers --rows "$rows" --networks "$networks" --weights 50 100 200 "$@" || return
  say "$(awk '/^cuda \/ jax/ { print "           " $6 " times JAX (the goal of 3 is " ($6 >= 3 ? "MET" : "MISSED") ")" }' \
    "$results/jax.txt")"
}

run_profiler() {
  if ! command -v ncu >/dev/null; then
    say "not run  the profile: ncu is not installed"
    return
  fi
  # The first launches are those of the self-test and of warming up.
  step "ncu profile" profile.txt 40 ncu --set full --clock-control none --kernel-name 'regex:gram_kernel|solve_kernel' \
    --launch-skip 40 --launch-count 6 --force-overwrite --export "$results/profile" \
    "$build/bench_gpu" population --repeats 1 &&
    step "profile as text" profile.txt 20 ncu --import "$results/profile.ncu-rep" --page details
}

run_sanitizers() {
  local tool trial
  local tests='*UsesEveryKernel*:*EverySize*/cuda_tensor:*Overflows*:*TooLargeForShared*:*CandidateUnits*/cuda_plain'
  if ! command -v compute-sanitizer >/dev/null; then
    say "not run  compute-sanitizer: it is not installed"
    return
  fi
  # Some virtual machines do not let it attach. It says so at the first allocation.
  trial=$(timeout --kill-after=5 20 compute-sanitizer "$build/tests/test_cuda_device" --gtest_filter='*Stops*/cuda_plain' 2>&1)
  if [[ $trial == *"Device not supported"* ]]; then
    say "not run  compute-sanitizer: it does not support this GPU or its virtual machine"
    return
  fi
  # The libraries make driver calls that are meant to fail, and the back end checks every status of its own.
  for tool in 'memcheck --report-api-errors no' racecheck synccheck; do
    # shellcheck disable=SC2086 # The tool comes with its options.
    step "compute-sanitizer ${tool%% *}" tests.log 50 compute-sanitizer --tool $tool --kernel-name kns=evinet \
      --error-exitcode 1 "$build/tests/test_cuda_device" --gtest_filter="$tests" --gtest_brief=1
  done
}

if ! command -v nvcc >/dev/null; then
  say "FAILED   there is no CUDA toolkit (nvcc)"
  exit 1
fi
say "$(nvcc --version | grep release); $(g++ --version | head -1); $(nproc) cores"
compgen -G "$packed/*.deb" >/dev/null && use_packed_libraries
# The last lets LD_LIBRARY_PATH come before the paths in a program, as the rehearsal needs.
options=(-DEVINET_BENCH=ON -DCMAKE_UNITY_BUILD=ON '-DCMAKE_EXE_LINKER_FLAGS=-Wl,--enable-new-dtags')
use_wheels_for_missing_libraries

# Compiling for the GPUs that are here saves most of nvcc's time.
if gpus=$(nvidia-smi --query-gpu=compute_cap,name,driver_version,memory.total --format=csv,noheader 2>/dev/null); then
  say "$gpus"
  architectures=$(cut -d, -f1 <<<"$gpus" | tr -d . | sort -u | paste -sd';')
else
  architectures=90
fi
compile() { step "$1" build.log 80 cmake --build "$build" --parallel "$(nproc)" --target "${@:2}"; }
step configure build.log 20 cmake -S . -B "$build" "${options[@]}" -DCMAKE_CUDA_ARCHITECTURES="$architectures" || exit
compile build evinet_cli test_cuda_loader test_cuda_device bench_gpu bench_evinet_trainer || exit
"$build/evinet" devices | tee -a "$results/summary.txt"
step "loader tests" tests.log 20 "$build/tests/test_cuda_loader"

"$build/tests/test_cuda_device" --gtest_filter=-* >/dev/null
if (($? == 77)); then
  say "FAILED   there is no usable GPU. What follows is a rehearsal under emulation, and its times mean nothing."
  failed=1 real=false tests=test_cuda networks=8 rows=60
  compile "build of the emulation" evinet_emulated_plugin test_cuda || exit
  export LD_LIBRARY_PATH=$build/emulated${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  sizes=(--networks "$networks" --rows "$rows" --long-rows 2000 --steps 3 --repeats 1)
  small_fit=(--preset fast --members 2 --max-weights 16 --population "$networks")
  jax=(--gpu cpu --steps 3)
else
  real=true tests=test_cuda_device networks=4096 rows=1000 sizes=() small_fit=() jax=(--gpu)
fi

step "answers and times at scale" speed.txt 25 "$build/bench_gpu" population long packing "${sizes[@]}"
quote speed.txt 'one core|right|WRONG|packing' 5
step "back-end tests" tests.log 30 "$build/tests/$tests" --gtest_brief=1
step variants speed.txt 25 "$build/bench_gpu" variants "${sizes[@]}"
race_jax "${jax[@]}"
write_table "$build/table.csv"
for backend in cpu auto cuda; do fit "default fit with --backend $backend" --backend $backend "${small_fit[@]}"; done
$real && fit "fit of $networks networks a generation" --backend cuda --population "$networks"
$real && run_profiler
$real && run_sanitizers
say "Took $SECONDS s. The results are in $results"
exit $failed
