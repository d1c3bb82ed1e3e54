#!/usr/bin/env bash
# Builds the libFuzzer targets and runs each for SECONDS: tools/fuzz.sh SECONDS [table] [workbook] [model] [checkpoint]
# Needs clang++ (or $CLANGXX) with its libFuzzer, and the ordinary build in build/ (or
# $EVINET_BUILD), which makes the seed files and supplies the code that reads no input. Findings go to build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:?usage: tools/fuzz.sh SECONDS [table] [workbook] [model] [checkpoint]}
shift
targets=("$@")
[[ $# -gt 0 ]] || targets=(table workbook model checkpoint)
build=$(realpath "${EVINET_BUILD:-build}")
out="build-fuzz"
mkdir -p $out

read -ra compiler <<<"$(command -v ccache || true) ${CLANGXX:-$(command -v clang++-14 || echo clang++)}"
sanitizers=address,undefined

# Compiles the given sources as one unit, $out/NAME.o.
compile() {
  local name=$1
  shift
  printf '#include "../%s"\n' "$@" >"$out/$name.cpp"
  "${compiler[@]}" -std=c++20 "${FUZZ_OPTIMISATION:--O1}" -gline-tables-only -D_GLIBCXX_ASSERTIONS -Iinclude -Isrc -Itests \
    -fsanitize=fuzzer-no-link,$sanitizers -fno-sanitize-recover=all -c "$out/$name.cpp" -o "$out/$name.o"
}

# Fits the seed table with the given options.
seed_fit() {
  "$build/evinet" fit tests/fuzz/seeds/mixed.csv --preset fast --threads 1 --members 2 --quiet "$@" >/dev/null
}

for target in "${targets[@]}"; do
  corpus=$out/corpus-$target
  mkdir -p "$corpus"
  case $target in
    table)
      compile table src/table/*.cpp src/table/workbook/{package,xml}.cpp src/base/words.cpp tests/fuzz/table.cpp
      cp tests/fuzz/seeds/*.{csv,txt} tests/table/fixtures/xlsxwriter-formulas.xlsx "$corpus"
      gzip -n <tests/fuzz/seeds/mixed.csv >"$corpus/mixed.csv.gz"
      ;;
    workbook)
      compile workbook src/table/workbook/*.cpp src/table/{reader,rows}.cpp tests/fuzz/workbook.cpp
      cp tests/fuzz/seeds/workbook.parts "$corpus"
      ;;
    model)
      compile model src/model/{model,model_file,model_words,predictive,check_*,predict,summary,print_*}.cpp src/base/bytes.cpp \
        src/family/*.cpp tests/fuzz/model.cpp
      seed_fit --target y --method fixed --layers 1:tanh --out "$corpus/numbers.json"
      seed_fit --target kind --inputs dose --method fixed --layers none --out "$corpus/classes.json"
      seed_fit --target y --inputs dose --population 4 --generations 1 --out "$corpus/search.json"
      cp tests/model/fixtures/format2rows-*.json "$corpus"
      ;;
    checkpoint)
      compile checkpoint src/backend/journal/{codec,journal}.cpp tests/fuzz/checkpoint.cpp
      rm -f "$corpus/fixed"
      seed_fit --target y --inputs dose --method fixed --layers 1:tanh --restarts 2 --checkpoint "$corpus/fixed"
      ;;
    *)
      echo "There is no fuzz target $target." >&2
      exit 2
      ;;
  esac
  "${compiler[@]}" -fsanitize=fuzzer,$sanitizers "$out/$target.o" -o "$out/$target" \
    -L"$build" -Wl,-rpath,"$build" -levinet_whole -lfmt -lcsv -lexpat -lzip -lz -lutf8proc -lsodium
  "$out/$target" "$corpus" -max_total_time="$seconds" -timeout=120 -report_slow_units=120 -dict=tests/fuzz/words.dict -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="$out/finding-$target-"
done
