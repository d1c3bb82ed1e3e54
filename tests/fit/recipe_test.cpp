#include "fit/recipe.hpp"

#include <gtest/gtest.h>

#include "evinet/option_table.hpp"

namespace evinet::testing {
namespace {

/// The flags that a fit would warn of, of all that are set here to something other than their defaults.
std::string idle_flags(FitOptions options, const Family& family) {
  for (const char* name : {"population", "generations", "restarts", "epochs", "update_every", "members"}) {
    set_option(options, name, "7");
  }
  for (const char* name : {"crossover", "mutation", "alpha", "beta", "eigenvalue_floor"})
    set_option(options, name, "0.3");
  options.elite = 2;
  options.activations = {"tanh"};
  options.max_weights = 50;
  options.fitness = Fitness::bic;
  options.restart_score = RestartScore::mean;
  options.optimizer = OptimizerName::cg;
  options.hessian = Hessian::exact;
  options.seed = 1;
  options.threads = 1;
  options.time_limit = 1;
  std::string flags;
  for (const Phrase& warning : make_recipe(options, family, 1).warnings)
    flags += as_flag(warning.options().front()) + " ";
  return flags;
}

TEST(Recipe, AnOptionIsIdleIfNoStageReadsIt) {
  EXPECT_EQ(idle_flags({}, number_family()), "");
  EXPECT_EQ(idle_flags({.method = Method::evolve, .preset = Preset::paper}, number_family()), "");
  EXPECT_EQ(idle_flags({}, class_family()), "--alpha --beta --update-every ");
  EXPECT_EQ(idle_flags({.method = Method::fixed, .layers = "none"}, number_family()),
            "--population --generations --crossover --mutation --elite --activations --restart-score ");
  EXPECT_EQ(idle_flags({.method = Method::grow}, number_family()),
            "--population --generations --restarts --crossover --mutation --elite --restart-score ");
}

TEST(Recipe, TheSearchGetsTheTimeThatNoCommitteeNeeds) {
  const auto search_share = [](const FitOptions& options, const Family& family) {
    return make_recipe(options, family, 1).search.evolving.end;
  };
  for (const Family* family : {&number_family(), &class_family()}) {
    EXPECT_EQ(search_share({}, *family), 0.28);
    EXPECT_EQ(search_share({.members = 1}, *family), 0.8);
  }
  EXPECT_EQ(search_share({.activations = {"tanh"}}, class_family()), 0.8);
}

TEST(Recipe, ABackEndRaisesOnlyTheDefaultPopulation) {
  const auto population = [](const FitOptions& options) {
    return make_recipe(options, number_family(), 2048).search.evolution.value_or(Evolution{}).population;
  };
  EXPECT_EQ(population({}), 2048);
  EXPECT_EQ(population({.population = 9}), 9);
  EXPECT_EQ(population({.method = Method::evolve, .preset = Preset::paper}), 20);
}

}  // namespace
}  // namespace evinet::testing
