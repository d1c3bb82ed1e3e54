#include "fit/idle_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evinet/option_table.hpp"

namespace evinet {

void warn_of_idle_options(const FitOptions& given, bool classifies, std::vector<std::string>& warnings) {
  const auto idle = [&](std::initializer_list<std::string_view> names, std::string_view when) {
    for (const OptionInfo& option : option_table()) {
      if (std::ranges::count(names, option.name) > 0 &&
          option_text(given, option.name) != option_text({}, option.name)) {
        warnings.push_back(fmt::format("{} has no effect {}.", option.flag, when));
      }
    }
  };
  const std::string method = "with --method " + option_text(given, "method").value_or("");
  const bool published = given.preset == Preset::paper;
  if (given.method == Method::grow || given.method == Method::fixed) {
    idle({"population", "generations", "crossover", "mutation", "elite", "restart_score"}, method);
  } else if (with_preset(given).generations == 0) {
    idle({"crossover", "mutation", "elite"}, "unless --generations is above 0");
  }
  if (given.method == Method::grow && !published) idle({"restarts"}, method);
  if (given.method == Method::fixed) idle({"activations"}, method + "; name them in --layers");
  if (published && given.method != Method::evolve) idle({"fitness"}, method + " as published");
  if (published && given.method == Method::grow) {
    idle({"alpha", "members"}, method + " as published");
    // Several targets are retrained together, each with its own noise.
    if (given.target.size() == 1) idle({"optimizer", "hessian", "eigenvalue_floor"}, method + " as published");
  }
  if (classifies) idle({"beta"}, "on classes");
  if (classifies && !published) idle({"alpha", "update_every"}, "on classes, whose prior is fixed");
}

}  // namespace evinet
