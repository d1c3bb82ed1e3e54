#!/usr/bin/env bash
# Checks the R package with R CMD check, which runs r/tests, and installs it from the repository's last commit.
#
# Each builds the engine. To compile next to nothing, first make build/ with ccache, as .ci/run does.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)
export CXX CCACHE_BASEDIR=$scratch TMPDIR=$scratch CMAKE_ARGS=-DEVINET_CUDA=OFF TZ=UTC
cd "$scratch"
# With no repository to look at, R stays off the network.
mkdir -p none/src/contrib library
touch none/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$scratch/none'))" >profile.R
export R_PROFILE_USER=$scratch/profile.R

R CMD build "$checkout/r"
R CMD check --no-manual evinet_*.tar.gz || { cat evinet.Rcheck/00install.out; exit 1; }
if grep '^Status:.*WARNING' evinet.Rcheck/00check.log; then exit 1; fi

echo "== remotes::install_git (at $SECONDS s)"
export R_LIBS=$scratch/library
Rscript -e "remotes::install_git('file://$checkout', subdir = 'r', upgrade = 'never')"
awk '/^```/ { inside = ($0 == "```r"); next } inside' "$checkout/docs/r.md" >manual.R
Rscript -e "library(evinet, lib.loc = '$R_LIBS')" -e "source('manual.R', print.eval = TRUE)"
