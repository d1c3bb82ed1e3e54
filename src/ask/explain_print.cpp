#include <fmt/format.h>

#include "base/json_text.hpp"
#include "base/text_table.hpp"
#include "base/words.hpp"
#include "evinet/ask.hpp"

namespace evinet {
namespace {

void add_share(OrderedJson& object, const std::string& name, const Explanation::Share& share) {
  object[name] = share.value;
  object[name + "_lower"] = share.lower;
  object[name + "_upper"] = share.upper;
}

std::string share_text(const Explanation::Share& share) {
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", share.value, share.lower, share.upper);
}

}  // namespace

std::string to_json(const Explanation& explanation) {
  auto targets = OrderedJson::array();
  for (const Explanation::Target& target : explanation.targets) {
    auto inputs = OrderedJson::object();
    for (const Explanation::Input& input : target.inputs) {
      add_share(inputs[input.name], "main", input.main);
      add_share(inputs[input.name], "total", input.total);
    }
    auto interactions = OrderedJson::array();
    for (const Explanation::Interaction& pair : target.interactions) {
      OrderedJson& own = interactions.emplace_back();
      own["inputs"] = OrderedJson::array({pair.first, pair.second});
      add_share(own, "share", pair.share);
    }
    targets.push_back({{"name", target.name}, {"sd", target.sd}, {"inputs", inputs}, {"interactions", interactions}});
  }
  return json_text(OrderedJson{{"level", explanation.level}, {"targets", targets}, {"warnings", explanation.warnings}});
}

std::string to_text(const Explanation& explanation) {
  std::string text;
  for (const Explanation::Target& target : explanation.targets) {
    text += fmt::format("{}{} varies with an sd of {}. Shares of that variance, with {:g}% intervals:\n\n",
                        text.empty() ? "" : "\n", printable(target.name), rounded(target.sd), 100 * explanation.level);
    TextRows inputs = {{"Input", "Alone", "With its interactions"}};
    for (const Explanation::Input& input : target.inputs)
      inputs.push_back({printable(input.name), share_text(input.main), share_text(input.total)});
    text += aligned(inputs, 2);
    TextRows pairs = {{"Pair", "Interaction"}};
    for (const Explanation::Interaction& pair : target.interactions)
      pairs.push_back({printable(pair.first) + " and " + printable(pair.second), share_text(pair.share)});
    if (pairs.size() > 1) text += "\n" + aligned(pairs, 2);
  }
  return text;
}

}  // namespace evinet
