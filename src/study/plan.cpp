#include "study/plan.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/bytes.hpp"
#include "base/json_text.hpp"
#include "evinet/option_table.hpp"

namespace evinet {

int Plan::cell_of(int run) const {
  if (run < 0 || run >= size()) throw std::out_of_range("The experiment has no run of that number.");
  return static_cast<int>(std::ranges::upper_bound(cells, run, {}, &Cell::first) - cells.begin()) - 1;
}

RunSpec Plan::spec(int run) const {
  const Cell& cell = cells[cell_of(run)];
  const int splits = data[cell.data].splits;
  RunSpec spec{cell.options, (run - cell.first) % splits};
  spec.options.seed = seeds[(run - cell.first) / splits];
  return spec;
}

std::string Plan::key(int run) const { return run_key(data_of(run), spec(run)); }

std::string run_identity(const DataSet& data, const RunSpec& spec) {
  // Without the defaults, an option that a later version adds leaves the keys of older results as they are.
  static const auto defaults = nlohmann::json::parse(options_to_json({}));
  auto options = nlohmann::json::parse(options_to_json(spec.options));
  for (const auto& [name, value] : defaults.items()) {
    if (options[name] == value) options.erase(name);
  }
  nlohmann::json identity = {{"content", data.content}, {"options", options}};
  if (!data.listed.empty()) {
    const std::vector<int>& rows = data.listed.at(spec.split).test;
    identity["test_rows"] = to_hex(digest(bytes_of(rows.data(), rows.size())));
  } else if (data.how && data.how->folds) {
    identity["folds"] = *data.how->folds;
    identity["fold"] = spec.split;
  }
  return json_text(identity);
}

std::string run_key(const DataSet& data, const RunSpec& spec) { return to_hex(digest(run_identity(data, spec))); }

}  // namespace evinet
