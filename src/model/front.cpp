#include "model/front.hpp"

#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "model/model_data.hpp"

namespace evinet {
namespace {

/// Where each entry that is not a held weight's lies in a whole posterior.
std::vector<std::size_t> free_entries(const Network& network) {
  std::vector<std::size_t> entries;
  for (int row = 0; row < network.weights.size(); ++row) {
    for (int col = 0; col <= row && !network.held(row); ++col) {
      if (!network.held(col)) entries.push_back(packed_index(row, col));
    }
  }
  return entries;
}

}  // namespace

Committee packed(Committee alone) {
  Member& member = alone.members.front();
  if (member.posterior.empty()) return alone;
  std::vector<double> kept;
  std::ranges::transform(free_entries(member.network), std::back_inserter(kept),
                         [&](std::size_t entry) { return member.posterior[entry]; });
  member.posterior = std::move(kept);
  return alone;
}

std::optional<Committee> unpacked(Committee packed) {
  Member& member = packed.members.front();
  if (member.posterior.empty()) return packed;
  const std::vector<std::size_t> entries = free_entries(member.network);
  if (entries.size() != member.posterior.size()) return std::nullopt;
  std::vector<double> whole(packed_index(member.network.topology.weight_count(), 0));
  for (std::size_t at = 0; at < entries.size(); ++at) whole[entries[at]] = member.posterior[at];
  member.posterior = std::move(whole);
  return packed;
}

std::vector<FrontNetwork> front_of(const ModelData& model) {
  if (!model.front.empty()) return model.front;
  const FitRecord& record = model.record;
  return {{packed(model.best), model.committee.members.empty() ? record.leave_one_out : record.best_leave_one_out,
           model.relevance}};
}

Model Model::of_size(int weights) const {
  const std::vector<FrontNetwork> front = front_of(*data_);
  const auto size = [](const FrontNetwork& own) { return live_weight_count(own.member().network); };
  const auto past = std::ranges::upper_bound(front, weights, {}, size);
  if (past == front.begin()) {
    throw InputError(phrase("{size} is {}, but the smallest network in this model has {}.", weights,
                            counted(size(front.front()), "weight")));
  }
  const FrontNetwork& chosen = past[-1];
  ModelData model{.encoding = data_->encoding,
                  .likelihood = data_->likelihood,
                  .best = *unpacked(chosen.packed),
                  .relevance = chosen.relevance,
                  .record = data_->record,
                  .front = data_->front};
  model.record.leave_one_out = chosen.leave_one_out;
  model.record.best_leave_one_out.reset();
  return Model(std::make_shared<const ModelData>(std::move(model)));
}

}  // namespace evinet
