#!/usr/bin/env bash
# Dependencies point one way: prints each include that its folder may not have, and each type that is defined twice.
set -euo pipefail
cd "$(dirname "$0")/.."
status=0

# A folder, and how the paths that it includes may start. Any folder may include the public API.
while read -r folder allowed; do
  if git grep -nP "#include \"(?!evinet/|${allowed// /|})\w+/" -- "$folder"; then status=1; fi
done <<END
include     evinet/
src/base    base/
src/rules   rules/
src/network base/ rules/ network/
src/table   base/ table/
src/options base/ rules/ network/ options/
src/backend base/ rules/ network/ backend/
cuda        base/ rules/ network/ backend/ batch/ kernels/ runtime/
src/family  base/ rules/ network/ backend/\w+.hpp table/ family/
src/run     base/ rules/ network/ backend/\w+.hpp family/ run/
src/prepare base/ rules/ network/ table/ family/ run/ prepare/
src/search  base/ rules/ network/ backend/\w+.hpp run/ search/
src/committee base/ rules/ network/ table/ family/ run/ committee/
src/front   base/ rules/ network/ table/ family/ run/ search/removals.hpp committee/ front/
src/model   base/ rules/ network/ table/ family/ model/
src/fit     base/ rules/ network/ backend/ table/ options/ run/ prepare/ search/ committee/ front/ model/ fit/
src/ask     base/ rules/ table/ family/ model/ fit/pipeline.hpp ask/
src/export  base/ rules/ network/ table/ family/ model/ embedded/ export/
src/report  base/ rules/ network/ table/ family/ model/ embedded/ ask/explain.hpp export/ report/
src/study   base/ rules/ network/ backend/\w+.hpp table/ options/ model/ fit/pipeline.hpp report/ study/
src/c       base/ table/ model/prediction_csv.hpp c/
tools/cli   base/
python      base/
END

# Only the recipe reads the method and the preset.
if git grep -nE '\b(Method|Preset)::' -- src tools python ':!src/fit/recipe.cpp'; then status=1; fi

# The linker would mix up the inline code of two types of one name, even if no file includes both.
mapfile -t headers < <(git ls-files 'include/*.hpp' 'src/*.hpp')
awk '/^namespace [a-zA-Z]/ { space = $2 }
     /^(struct|class|enum class) .*\{/ && seen[space, $1 == "enum" ? $3 : $2]++ { print FILENAME ": again " $0; bad = 1 }
     END { exit bad }' "${headers[@]}" || status=1
exit $status
