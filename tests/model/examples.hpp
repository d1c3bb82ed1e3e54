#pragma once
#include <cmath>
#include <memory>

#include "evinet/model.hpp"
#include "model/model_data.hpp"
#include "network/topology.hpp"

// Models made by hand, whose predictions can be worked out on paper.
namespace evinet::testing {

/// y = slope * a + 1, which ignores the second input. The noise variance is 0.25; the slope's variance 0.04.
inline Member line(double slope, double share = 1) {
  return {.network = {.topology = perceptron(2, {}, 1), .weights = {slope, 0, 1}, .groups = {0, kHeld, 0}},
          .share = share,
          .posterior = {0.2, 0, 0, 0, 0, 0},
          .scales = {{}},
          .noise = {{.intercept = std::log(0.25)}},
          .noise_sd = {0.5}};
}

/// Inputs a and b, unscaled and seen from -5 to 5, and the target y.
inline ModelData line_model() {
  ModelData model;
  model.encoding = {
      .columns = {{.name = "a"}, {.name = "b"}, {.name = "y", .role = ColumnRole::target}},
      .features = {{.column = 0, .minimum = -5, .maximum = 5}, {.column = 1, .minimum = -5, .maximum = 5}},
      .targets = {{.name = "y", .minimum = 1, .maximum = 9}}};
  model.best.members = {line(2)};
  model.relevance = {1, 0};
  model.record = {.options = {.target = {"y"}}, .backend = "cpu", .rows = 10};
  return model;
}

/// The same network as the logit of "yes" against "no".
inline ModelData logit_model() {
  ModelData model = line_model();
  model.encoding.columns[2].kind = ColumnKind::category;
  model.encoding.targets = {{.name = "y", .classes = {"no", "yes"}}};
  model.likelihood = Likelihood::bernoulli;
  model.best.members = {{.network = line(2).network, .posterior = line(2).posterior}};
  return model;
}

inline Model model_of(ModelData data) { return Model(std::make_shared<const ModelData>(std::move(data))); }

}  // namespace evinet::testing
