#include <gtest/gtest.h>

#include <cmath>

#include "evinet/option_table.hpp"
#include "options/parsers.hpp"
#include "support/scratch.hpp"

namespace evinet {
namespace {

TEST(OptionTable, EveryOptionSurvivesTextAndJson) {
  FitOptions all;
  for (const OptionInfo& option : option_table()) {
    std::string text = "7";
    if (option.type == OptionType::number) text = "0.30000000000000004";
    if (option.type == OptionType::choice) text = option.allowed.substr(option.allowed.rfind(' ') + 1);
    if (option.type == OptionType::text_list) text = "a\\,b,c d";
    if (option.type == OptionType::integer_list) text = "2,0";
    ASSERT_NE(option_text(all, option.name), text) << option.name << " shares a field with another option";
    set_option(all, option.name, text);
    EXPECT_EQ(option_text(all, option.name), text);
  }
  const FitOptions back = options_from_json(options_to_json(all));
  for (const OptionInfo& option : option_table()) {
    EXPECT_EQ(option_text(back, option.name), option_text(all, option.name)) << option.name;
  }
  EXPECT_EQ(back.target, (std::vector<std::string>{"a,b", "c d"}));
  EXPECT_EQ(back.method, Method::fixed);
  EXPECT_EQ(back.preset, Preset::paper);
  EXPECT_EQ(back.task, Task::classification);
  EXPECT_EQ(back.fitness, Fitness::sse);
  EXPECT_EQ(back.restart_score, RestartScore::mean);
  EXPECT_EQ(back.optimizer, OptimizerName::cg);
  EXPECT_EQ(back.hessian, Hessian::exact);
  EXPECT_EQ(back.backend, BackendName::reference);
  EXPECT_EQ(back.time_limit, 0.1 + 0.2);
}

TEST(OptionTable, JsonTakesNaturalTypesTextAndNull) {
  const FitOptions options = options_from_json(
      R"({"target": "a,b", "inputs": ["c,d", 3], "sparsity": 1.5, "seed": 18446744073709551615, "elite": null})",
      {.population = 9, .elite = 2});
  EXPECT_EQ(options.target, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(options.inputs, (std::vector<std::string>{"c,d", "3"}));
  EXPECT_EQ(options.sparsity, "1.5");
  EXPECT_EQ(options.seed, UINT64_MAX);
  EXPECT_EQ(options.population, 9);
  EXPECT_FALSE(options.elite);
  EXPECT_REFUSED(options_from_json(R"({"population": [3]})"), "--population cannot be of type array");
  EXPECT_REFUSED(options_from_json(R"({"population": 2.5})"), "whole number");
  EXPECT_REFUSED(options_from_json(R"({"populaton": 3})"), R"(Did you mean "population")");
  EXPECT_REFUSED(options_from_json("[]"), "not a JSON object");
  FitOptions listed;
  EXPECT_REFUSED(set_option_items(listed, "seed", {"1", "2"}), "--seed takes one value");
}

TEST(OptionTable, RefusesValuesThatAreOutOfRangeOrMeanNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("population": 1)", "from 2 to 1048576"},
      {R"("population": 1048577)", "from 2 to 1048576"},
      {R"("population": "99999999999")", "from 2 to 1048576"},
      {R"("max_weights": 4097)", "from 1 to 4096"},
      {R"("mutation": 1.01)", "from 0 to 1"},
      {R"("alpha": 0)", "above 0"},
      {R"("time_limit": "nan")", "--time-limit"},
      {R"("seed": -1)", "--seed"},
      {R"("threads": "2x")", "--threads"},
      {R"("device": [0, -1])", "--device"},
      {R"("device": [1, 1])", "twice"},
      {R"("population": 10000, "restarts": 10000)", "times --restarts"},
      {R"("device": 1, "backend": "cpu")", "--backend"},
      {R"("method": "evolv")", R"(Did you mean "evolve")"},
      {R"("activations": "tanh,relu")", R"("relu" is not an activation)"},
      {R"("layers": "3")", "--method fixed"},
      {R"("method": "fixed")", "--layers"},
      {R"("preset": "paper")", "--method"},
      {R"("sparsity": "bic")", "--method grow"},
      {R"("sparsity": -1, "method": "grow")", "--sparsity"},
      {R"("population": 4, "elite": 4)", "--elite"},
      {R"("hessian": "exact", "eigenvalue_floor": 0)", "--eigenvalue-floor"},
      {R"("checkpoint": "")", "--checkpoint"}};
  for (const auto& [json, words] : cases) EXPECT_REFUSED(check_options(options_from_json("{" + json + "}")), words);
  EXPECT_REFUSED(check_options({.crossover = NAN}), "--crossover");
  EXPECT_NO_THROW(check_options({.population = kMaxPopulation, .mutation = 1, .max_weights = 4096, .update_every = 0}));
}

TEST(OptionParsers, Layers) {
  EXPECT_EQ(parse_layers("8:tanh, 4:sin,2"),
            (std::vector<Layer>{{8, Activation::tanh}, {4, Activation::sin}, {2, Activation::tanh}}));
  EXPECT_TRUE(parse_layers("none").empty());
  for (const char* text :
       {"", "0:tanh", "-1", "tanh", "3:", "3,", "3:tanh:2", "99999999999", "100,100", "1,1,1,1,1,1,1,1,1,1,1"}) {
    EXPECT_REFUSED(parse_layers(text), "--layers");
  }
}

TEST(OptionParsers, ActivationsAndSparsity) {
  EXPECT_EQ(parse_activations({"sin", "linear", "identity"}), (std::vector{Activation::sin, Activation::identity}));
  EXPECT_EQ(parse_sparsity("none", 100), 0);
  EXPECT_EQ(parse_sparsity("aic", 100), 1);
  EXPECT_NEAR(parse_sparsity("bic", 100), 2.302585, 1e-6);
  EXPECT_NEAR(parse_sparsity("ric", 100), 4.605170, 1e-6);
  EXPECT_EQ(parse_sparsity("2.5", 100), 2.5);
}

}  // namespace
}  // namespace evinet
