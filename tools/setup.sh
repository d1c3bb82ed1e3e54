# shellcheck shell=bash
# Steps that quickstart.sh and test.sh share. They run in the root of the source tree.

# Installs those packages of the given lists that are missing.
install_packages() {
  local listed package missing=() as_root=()
  mapfile -t listed < <(grep -Ehv '^\s*(#|$)' "$@")
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the likes of: ${listed[*]}" >&2
    return
  fi
  for package in "${listed[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root. Ask for: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configures build/ with the given CMake arguments and builds it, with one compiler for each core or 1.5 GB of memory.
build() {
  local jobs memory_jobs
  # The CUDA toolkit does not put itself on the path.
  [[ -x /usr/local/cuda/bin/nvcc ]] && PATH=$PATH:/usr/local/cuda/bin
  command -v nvcc >/dev/null || echo "There is no CUDA toolkit (nvcc), so this build is for the CPU only. See docs/gpu.md."
  [[ -f build/CMakeCache.txt ]] || set -- -G Ninja "$@"
  cmake -S . -B build --log-level=WARNING "$@"
  jobs=$(nproc)
  memory_jobs=$(awk '/^MemAvailable/ { print int($2 / 1500000) + 1 }' /proc/meminfo)
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs < memory_jobs ? jobs : memory_jobs))}"
}
