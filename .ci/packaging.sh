#!/usr/bin/env bash
# Installs Evinet in the three ways that users do, each outside the checkout, and fits a table with each:
# a self-contained wheel, pip from the repository's last commit, and cmake --install with a C++ program of one's own.
# With the wheel, it also runs the tests of lost workers on the oldest Dask that pyproject.toml allows.
#
# It needs a finished build in build/, and a Python with .ci/requirements.txt. To compile next to nothing again, make
# that build with ccache and CCACHE_BASEDIR=$PWD, and pass its options in CMAKE_ARGS, as .ci/run does.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$checkout/build-wheel"' EXIT
unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

# ccache hits only if the compiler has the same name, and the sources lie where they did as seen from the build folder.
CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)
export CXX
build_options=(--no-build-isolation --no-deps --config-settings=build-dir=build-wheel)
in_venv() { python3 -m pip --python "$scratch/venv/bin/python" --quiet "$@"; }

step() { echo "== $1 (at $SECONDS s)"; }

fit_with_command() {
  (cd "$scratch" && "$1" fit table.csv --target y --preset fast --out model.json --quiet > /dev/null &&
    "$1" evaluate model.json table.csv --json | python3 -c 'import json, sys; assert json.load(sys.stdin)["r2"] > 0.9')
}

# Follows fit_with_command, and must get the same model.
fit_with_python() {
  (cd "$scratch" && venv/bin/python -I - <<'PYTHON')
import pathlib, sys
import numpy as np
import evinet

package = pathlib.Path(evinet.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists() and (package / "_core.pyi").exists()
x, y = np.loadtxt("table.csv", delimiter=",", skiprows=1, unpack=True)
model = evinet.EvinetRegressor(preset="fast").fit(x[:, None], y)
np.testing.assert_allclose(model.predict(x[:, None]), evinet.load("model.json").predict(x[:, None]))
PYTHON
}

awk 'BEGIN { print "x,y"; for (i = 0; i < 60; i++) print i / 10 "," sin(i / 10) + sin(i * i) / 20 }' > "$scratch/table.csv"
python3 -m venv --without-pip "$scratch/venv"

step "The wheel"
CCACHE_BASEDIR=${CCACHE_BASEDIR:-$checkout} python3 -m pip --quiet wheel "${build_options[@]}" --wheel-dir "$scratch/plain" .
# The CUDA libraries are gigabytes, and come with the toolkit.
python3 -m auditwheel repair --exclude 'libcu*' --exclude 'libnv*' --wheel-dir "$scratch/wheel" "$scratch"/plain/*.whl \
  2> "$scratch/auditwheel.log" || { cat "$scratch/auditwheel.log"; exit 1; }
in_venv install --no-compile "$scratch"/wheel/*.whl
package=$(echo "$scratch"/venv/lib/python*/site-packages/evinet)
for library in libcsv libfmt libhwy libnlopt libsodium libutf8proc libzip; do
  ldd "$package/bin/evinet" | grep "$library.* => $scratch/" > /dev/null || { echo "The wheel lacks $library."; exit 1; }
done
if [[ -e build-wheel/libevinet_cuda.so ]]; then test -e "$package/lib/libevinet_cuda.so"; fi
rm -rf build-wheel
fit_with_command "$scratch/venv/bin/evinet"
fit_with_python

step "Lost workers, on the oldest Dask that the wheel allows"
oldest=$(grep -oP '"distributed>=\K[0-9.]+' pyproject.toml)
in_venv install --no-compile "distributed==$oldest" "$(grep ^tqdm== .ci/requirements.txt)" "$(grep ^pytest== .ci/requirements.txt)"
"$scratch/venv/bin/python" -I -c 'import evinet.dask'  # The tests would skip.
"$scratch/venv/bin/python" -m pytest -q -p no:cacheprovider tests/python/test_lost_workers.py

step "pip install git+file://, without CUDA"
in_venv uninstall --yes evinet
mkdir "$scratch/tmp"
TMPDIR=$scratch/tmp CCACHE_BASEDIR=$scratch python3 -m pip --quiet install "${build_options[@]}" \
  --config-settings=cmake.define.EVINET_CUDA=OFF --target "$scratch/from-git" "git+file://$checkout"
PYTHONPATH=$scratch/from-git fit_with_command "$scratch/from-git/bin/evinet"
mv "$scratch"/from-git/evinet* "$(dirname "$package")"
fit_with_python

step "cmake --install"
cmake --install build --prefix "$scratch/before-moving" > /dev/null
mv "$scratch/before-moving" "$scratch/prefix"
ldd "$scratch/prefix/bin/evinet" | grep "libevinet\.so\.[0-9].* => $scratch/prefix" > /dev/null
fit_with_command "$scratch/prefix/bin/evinet"
cp -r examples/consumer "$scratch/consumer"
cmake -S "$scratch/consumer" -B "$scratch/consumer/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" > /dev/null
cmake --build "$scratch/consumer/build"
"$scratch/consumer/build/consumer" | tee "$scratch/consumer.txt"
awk '/^at x/ { found = ($5 - sin(1.5)) ^ 2 < 0.01 } END { exit !found }' "$scratch/consumer.txt"

# The manual's C program, in a project that has no C++.
mkdir "$scratch/c"
awk '/^```/ { inside = ($0 == "```c"); next } inside' docs/c.md > "$scratch/c/main.c"
awk '/^```/ { inside = ($0 == "```cmake"); next } inside' docs/c.md > "$scratch/c/CMakeLists.txt"
cmake -S "$scratch/c" -B "$scratch/c/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" > /dev/null
cmake --build "$scratch/c/build"
"$scratch/c/build/example" | awk '{ found = ($1 - 20.25) ^ 2 < 0.25 } END { exit !found }'

# Any earlier version may be asked for, whatever its minor number, and no later one.
finds_version() {
  sed -i -E "s/Evinet [0-9.]+ REQUIRED/Evinet $1 REQUIRED/" "$scratch/consumer/CMakeLists.txt"
  cmake "$scratch/consumer/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" &> /dev/null
}
finds_version 0.0.1
if finds_version 99.0; then exit 1; fi

step "Done"
