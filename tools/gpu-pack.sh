#!/usr/bin/env bash
# Downloads the libraries that tools/gpu-check.sh needs on a machine without a network, as a few megabytes of .deb
# files. Run it on Debian or Ubuntu, of the same processor type as that machine and no newer.
#
#   tools/gpu-pack.sh [folder, default gpu-deps]
set -euo pipefail
cd "$(dirname "$0")/.."
folder=${1:-gpu-deps}

# That machine brings its own compiler, CMake, and C and C++ libraries, and needs no Python.
brought='^(build-essential|cmake|ninja-build|python3-.*|libc6.*|libc-.*|libgcc.*|gcc-.*|libstdc\+\+.*|libatomic1|libcrypt.*)$'
mapfile -t wanted < <(grep -Ev '^\s*(#|$)' tools/packages.txt | grep -Ev "$brought")
mapfile -t packages < <(
  apt-cache depends --recurse --important "${wanted[@]}" | grep '^[a-z0-9]' | grep -Ev "$brought" | sort -u
)
if ((${#packages[@]} < ${#wanted[@]})); then
  echo "apt does not know all of: ${wanted[*]}. Run apt-get update first." >&2
  exit 1
fi

mkdir -p "$folder"
(cd "$folder" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${packages[@]}")
echo "Packed ${#packages[@]} packages, $(du -sh "$folder" | cut -f1), in $folder. Copy it with the source tree."
