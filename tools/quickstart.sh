#!/usr/bin/env bash
# On Debian or Ubuntu: installs what is missing, builds build/evinet, makes an example table and fits it.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

# An enzyme's reaction rate saturates with substrate and peaks at 37 degrees. Stirring has no effect, and the noise has
# a standard deviation of 0.2. The generator (Park and Miller) is spelled out so that every awk gives the same table.
example_table() {
  awk -v rows="$1" -v state="$2" '
    function uniform() { state = state * 16807 % 2147483647; return state / 2147483647 }
    BEGIN {
      print "substrate,temperature,stirring,rate"
      for (row = 0; row < rows; row++) {
        substrate = 0.2 + 9.8 * uniform(); temperature = 20 + 30 * uniform(); stirring = 100 + 400 * uniform()
        noise = 0.2 * sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform())
        rate = 2 + 10 * substrate / (2 + substrate) * exp(-((temperature - 37) / 10) ^ 2) + noise
        printf "%.2f,%.1f,%.0f,%.2f\n", substrate, temperature, stirring, rate
      }
    }'
}

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

install_packages tools/packages.txt
build -DEVINET_TESTS=OFF

example=build/example
mkdir -p $example
LC_ALL=C example_table 300 123456789 >$example/train.csv
LC_ALL=C example_table 100 987654321 >$example/test.csv
show build/evinet fit $example/train.csv --target rate --out $example/model.json
show build/evinet evaluate $example/model.json $example/test.csv
show build/evinet predict $example/model.json $example/test.csv --out $example/predictions.csv
printf '\nNow try your own table: build/evinet fit TABLE.csv --target COLUMN --out model.json\n'
