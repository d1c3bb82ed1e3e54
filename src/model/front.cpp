#include "model/front.hpp"

#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "model/model_data.hpp"

namespace evinet {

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
