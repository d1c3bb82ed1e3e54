#!/usr/bin/env bash
# On Debian 12 for x86-64: builds the CPU path with other compilers, with warnings as errors, and checks each build.
# It must pass the back-end tests, fit the quick start's table, and predict from the quick start's model as build/evinet
# does. Each takes about 10 minutes of CPU time, in build-portability/.
#
#   tools/portability.sh         all three
#   tools/portability.sh arm     Debian's g++ for 64-bit Arm, run under QEMU
#   tools/portability.sh gcc     conda-forge's newest g++; this needs micromamba
#   tools/portability.sh clang   Clang 22
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
work=$PWD/build-portability
example=build/example
emulator=()

# check NAME CMAKE_ARGUMENT...
check() {
  local out=$work/$1
  local evinet=("${emulator[@]}" "$out/evinet")
  cmake -S . -B "$out" -G Ninja --log-level=WARNING -DEVINET_CUDA=OFF -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:2}"
  cmake --build "$out" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target evinet_cli test_backend -- -k 0
  RC_PARAMS=seed=1 "${emulator[@]}" "$out/tests/test_backend" --gtest_brief=1 --gtest_output="xml:$out/tests.xml"

  "${evinet[@]}" fit $example/train.csv --target rate --out "$out/model.json" ${emulator:+--preset fast}
  "${evinet[@]}" predict "$out/model.json" $example/test.csv --out "$out/own.csv"
  "${evinet[@]}" predict $example/model.json $example/test.csv --out "$out/predictions.csv"
  python3 - $example/{test,predictions}.csv "$out"/{own,predictions}.csv <<'PYTHON'
import csv, math, sys
test, expected, own, found = ([[*map(float, row)] for row in [*csv.reader(open(path))][1:]] for path in sys.argv[1:])
rmse = math.sqrt(sum((a[-1] - b[0]) ** 2 for a, b in zip(test, own, strict=True)) / len(test))
gaps = [abs(a - b) for rows in zip(expected, found, strict=True) for a, b in zip(*rows, strict=True)]
print(f"Its fit has a test RMSE of {rmse:.3f}, for noise of 0.2. Predictions differ by at most {max(gaps):.1e}.")
sys.exit(not (rmse < 0.25 and all(gap < 1e-9 for gap in gaps)))
PYTHON
}

# Unpacks Arm's libraries into a folder, with lists of apt's own, so that the installed ones stay as they are.
unpack_arm_libraries() {
  local root=$1 state=$work/apt libraries package link
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$state" -o "Dir::Cache::archives=$state" -o Debug::NoLocking=true)
  mapfile -t libraries < <(grep -E -- '-dev$' tools/packages.txt | grep -v python)
  rm -rf "$root" "$state"
  mkdir -p "$state"/{lists/,}partial
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${libraries[@]}"
  for package in "$state"/*.deb; do dpkg -x "$package" "$root"; done
  find "$root" -lname '/*' | while read -r link; do ln -sfn "$root$(readlink "$link")" "$link"; done
  cp tools/packages.txt "$root"
}

check_arm() {
  local root=$work/arm-root
  local emulator=(qemu-aarch64 -cpu neoverse-n1 -L "$root")
  install_packages <(printf '%s\n' g++-aarch64-linux-gnu qemu-user)
  cmp -s tools/packages.txt "$root/packages.txt" || unpack_arm_libraries "$root"
  PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
    check arm -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER
  grep -q cpu_NEON "$work/arm/tests.xml" || { echo "The NEON kernels were not tested." >&2 && return 1; }
}

# The compiler brings its own C++ library, and takes all others from Debian.
check_gcc() {
  local prefix=$work/gcc-toolchain multiarch=x86_64-linux-gnu
  local compiler=$prefix/bin/x86_64-conda-linux-gnu-g++
  [[ -x $compiler ]] || micromamba create -q -y -p "$prefix" -c conda-forge gxx_impl_linux-64
  check gcc -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_BUILD_RPATH="$prefix/lib" -DCMAKE_LIBRARY_ARCHITECTURE=$multiarch \
    -DCMAKE_CXX_FLAGS="--sysroot=/ -idirafter /usr/include/$multiarch -B/usr/lib/$multiarch"
}

check_clang() {
  install_packages <(echo clang-22)
  check clang -DCMAKE_CXX_COMPILER=clang++-22
}

(($#)) || set -- arm gcc clang
for name; do
  [[ $name =~ ^(arm|gcc|clang)$ ]] || { echo "Usage: tools/portability.sh [arm|gcc|clang]..." >&2 && exit 2; }
done
install_packages tools/packages.txt
[[ -x build/evinet && -f $example/predictions.csv ]] || tools/quickstart.sh
for name; do
  "check_$name"
  echo "Passed: $name"
done
