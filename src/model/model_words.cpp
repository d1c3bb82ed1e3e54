#include "model/model_words.hpp"

#include <fmt/format.h>

#include "base/words.hpp"

namespace evinet {

std::string output_name(const Encoding& encoding, int output) {
  return encoding.loadings.empty() ? encoding.targets[output].name : fmt::format("component {}", output + 1);
}

std::string members_phrase(int members, int kernel_members, int samples) {
  std::vector<std::string> kinds;
  if (const int networks = members - kernel_members - (samples > 0 ? 1 : 0); networks > 0)
    kinds.push_back(counted(networks, "network"));
  if (samples > 0) kinds.push_back(counted(samples, "sample") + " of a wide network");
  if (kernel_members > 0) kinds.push_back(counted(kernel_members, "kernel member"));
  return kinds.size() < 3 ? fmt::format("{}", fmt::join(kinds, " and "))
                          : fmt::format("{}, {} and {}", kinds[0], kinds[1], kinds[2]);
}

std::string committee_phrase(const Summary& summary) {
  std::vector<std::string> parts = {members_phrase(summary.members, summary.kernel_members, summary.samples)};
  if (summary.total_weights > 0) parts.push_back(counted(summary.total_weights, "weight") + " in all");
  if (summary.local_terms > 0) parts.push_back(counted(summary.local_terms, "local term"));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string stored_rows_notice(std::string_view holder, int rows) {
  if (rows == 0) return "";
  return fmt::format(
      "{} holds {}: their inputs, and numbers that can reveal their targets.\n"
      "Fitting with --store-rows no prevents that, and an export with --members 1 holds none.",
      holder, counted(rows, "training row"));
}

}  // namespace evinet
