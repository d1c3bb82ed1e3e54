// Any bytes are either refused with an InputError, or give a model that can be shown, saved and used.
#include "evinet/model.hpp"

#include "evinet/error.hpp"
#include "fuzz/insist.hpp"
#include "model/model_file.hpp"

namespace evinet {
namespace {

/// One row that has each of the model's columns.
Table row_for(const Encoding& encoding) {
  std::vector<NamedColumn> columns;
  for (const SourceColumn& column : encoding.columns) {
    const std::string number = column.kind == ColumnKind::number ? "1.5" : "";
    columns.push_back({column.name, std::vector{column.levels.empty() ? number : column.levels.front()}});
  }
  return Table(std::move(columns));
}

void use(const Model& model) {
  insist(!to_text(model.summary(), Detail::full).empty() && !to_json(model.summary()).empty());
  const std::string saved = model.to_json();
  insist(Model::from_json(saved).to_json() == saved);
  try {
    insist(model.predict(row_for(model.data().encoding), {.threads = 1}).rows == 1);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): forged weights may overflow, and say so.
  }
}

}  // namespace
}  // namespace evinet

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace evinet;
  std::optional<Model> model;
  try {
    // Nearly any change breaks the checksum, so most inputs get a new one and meet the checks behind it.
    const std::string_view text(data, size);
    model = Model::from_json(size % 8 == 0 ? std::string(text) : with_checksum(text));
  } catch (const InputError&) {
    return 0;
  }
  use(*model);
  return 0;
}
