#include "model/checks.hpp"

namespace evinet::checks {
namespace {

void check_input(const WideInput& input, const Encoding& encoding) {
  require(!input.features.empty() &&
              std::ranges::all_of(input.features, [&](int index) { return is_index(index, encoding.features.size()); }),
          "a sampled network's inputs do not fit the columns");
  require(std::ranges::all_of(input.loadings, is_in_range) && std::ranges::all_of(input.knots, is_in_range),
          "a sampled network's inputs are out of range");
  require(
      input.features.size() == (input.is_category() ? input.knots : input.loadings).size() && input.slots() >= 2 &&
          (input.is_category() || std::ranges::adjacent_find(input.knots, std::greater_equal()) == input.knots.end()),
      "a sampled network's knots do not fit its inputs");
}

}  // namespace

void check_draws(const Member& member, const Encoding& encoding) {
  const Draws& draws = *member.draws;
  require(member.posterior.empty() && member.kernels.empty() && member.groups.empty(),
          "a member with samples has parts of another kind");
  std::size_t slots = 0;
  for (const WideInput& input : draws.inputs) {
    check_input(input, encoding);
    slots += input.slots();
  }
  require(!draws.networks.empty() && slots > 0 && slots <= 2 * kMaxFeatures,
          "a member has no samples, or too large ones");
  for (const std::vector<float>& weights : draws.networks) {
    require(weights.size() == draws.shape(encoding.outputs()).weights() &&
                std::ranges::all_of(weights, [](float weight) { return std::fabs(weight) <= kLargestDrawnWeight; }),
            "a sample's weights do not fit its inputs or are out of range");
  }
}

}  // namespace evinet::checks
