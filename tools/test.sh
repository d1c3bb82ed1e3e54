#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest, as in: tools/test.sh -L cli
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages tools/packages.txt
build -DEVINET_TESTS=ON
ctest --test-dir build --output-on-failure --parallel "$(nproc)" "$@"
