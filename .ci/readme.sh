#!/usr/bin/env bash
# Runs the commands in the README's ```sh blocks, in order and in one shell, as a reader would from the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

commands=$(awk '/^```/ { inside = ($0 == "```sh"); next } inside' README.md)
# These two are steps of their own in .ci/run.
for script in tools/quickstart.sh tools/test.sh; do
  grep -Eq "^$script *(#.*)?$" <<<"$commands" || { echo "README.md no longer shows $script."; exit 1; }
  commands=$(sed -E "\%^$script *(#.*)?$%d" <<<"$commands")
done

# The commands see the checkout through links, so that the files they write stay out of it.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$PWD"/* "$scratch"
cd "$scratch"
bash -euxo pipefail -c "$commands"
