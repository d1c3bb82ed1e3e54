#include "model/model_words.hpp"

#include <fmt/format.h>

#include "base/words.hpp"

namespace evinet {

std::string output_name(const Encoding& encoding, int output) {
  return encoding.loadings.empty() ? encoding.targets[output].name : fmt::format("component {}", output + 1);
}

std::string members_phrase(int members, int kernel_members) {
  if (kernel_members == 0) return counted(members, "network");
  return (members > kernel_members ? counted(members - kernel_members, "network") + " and " : "") +
         counted(kernel_members, "kernel member");
}

std::string committee_phrase(const Summary& summary) {
  const int networks = summary.members - summary.kernel_members;
  std::vector<std::string> parts;
  if (networks > 0) {
    parts.push_back(fmt::format("{}, {}{}", counted(networks, "network"), counted(summary.total_weights, "weight"),
                                networks > 1 ? " in all" : ""));
  }
  if (summary.kernel_members > 0) parts.push_back(counted(summary.kernel_members, "kernel member"));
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
