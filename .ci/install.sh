#!/usr/bin/env bash
# Installs what .ci/run needs on Debian 12: packages, a Python environment, and a CUDA toolkit if there is none.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages tools/packages.txt .ci/packages.txt

pip_install() { build-ci/venv/bin/pip install --quiet --disable-pip-version-check --no-compile "$@"; }
/usr/bin/python3 -m venv build-ci/venv
pip_install --requirement .ci/requirements.txt

# Debian's toolkit is too old. NVIDIA's wheels hold a whole one, less the names that linkers look for.
if ! command -v nvcc >/dev/null; then
  pip_install --no-deps --target build-ci/cuda-wheels --requirement .ci/cuda-requirements.txt
  ln -sfn cuda-wheels/nvidia/cu13 build-ci/cuda
  ln -sfn lib build-ci/cuda/lib64
  for library in build-ci/cuda/lib/*.so.*; do ln -sf "${library##*/}" "${library%.so.*}.so"; done
fi
nvcc --version
