#!/usr/bin/env bash
# Does what the README shows, as a reader would from the checkout: its ```sh blocks in order and in one shell, then its
# ```python block. The lines of its ```text block must be among what those print, figures apart.
#
# `pip install .` compiles next to nothing if build/ was made with ccache, as .ci/run does.
set -euo pipefail
cd "$(dirname "$0")/.."

blocks() { awk -v fence="\`\`\`$1" '/^```/ { inside = ($0 == fence); next } inside' README.md; }

commands=$(blocks sh)
# These two are steps of their own in .ci/run.
for script in tools/quickstart.sh tools/test.sh; do
  grep -Eq "^$script *(#.*)?$" <<<"$commands" || { echo "README.md no longer shows $script."; exit 1; }
  commands=$(sed -E "\%^$script *(#.*)?$%d" <<<"$commands")
done

# The commands run in a copy of the checkout, so that the files they write stay out of it.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git ls-files -z | xargs -0 cp --parents --no-dereference --preserve=timestamps -t "$scratch"
ln -s "$PWD/build" "$scratch"
cd "$scratch"

# ccache hits only if the compiler has the same name, and the sources lie where they did as seen from the build folder.
CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)
export CXX CCACHE_BASEDIR=$scratch SKBUILD_BUILD_DIR=build-wheel CMAKE_ARGS=-DEVINET_CUDA=OFF PIP_COMPILE=false
unset PYTHONPATH
blocks python >example.py
bash -euxo pipefail -c "$commands"$'\npython example.py' | tee printed.txt

# A line's label is what stands before its first wide gap.
labels() { sed -E 's/^ +//; s/  .*//; /^$/d' | sort -u; }
absent=$(comm -23 <(blocks text | labels) <(labels <printed.txt))
[[ -z $absent ]] || { echo "README.md shows lines that are no longer printed: $absent"; exit 1; }
tail -n 1 printed.txt | awk '{ exit !(($1 - 9.14) ^ 2 < 0.1 && $3 > 0.1 && $3 < 0.4) }'
