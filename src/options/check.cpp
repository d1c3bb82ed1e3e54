#include <algorithm>
#include <set>
#include <tuple>

#include "base/cores.hpp"
#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "options/fields.hpp"
#include "options/parsers.hpp"

namespace evinet {
namespace {

constexpr int kMaxGenerationStarts = 4 * kMaxPopulation;

}  // namespace

void check_options(const FitOptions& options) {
  check_ranges(options);
  if (options.layers) std::ignore = parse_layers(*options.layers);
  if (options.sparsity) std::ignore = parse_sparsity(*options.sparsity, 1);
  std::ignore = parse_activations(options.activations);

  const auto refuse_if = [](bool wrong, Pattern<0> cause, Pattern<0> remedy = "") {
    if (wrong) throw InputError(phrase(cause), phrase(remedy));
  };
  const bool fixed = options.method == Method::fixed;
  refuse_if(options.layers && !fixed, "{layers} gives one shape, so there is no search.", "Add {method} fixed.");
  refuse_if(fixed && !options.layers, "{method} fixed needs a shape.",
            "Add {layers}, as in {layers} 8:tanh, or {layers} none for a linear model.");
  refuse_if(options.preset == Preset::paper && options.method == Method::automatic,
            "{preset} paper runs one method as it was published.", "Add {method} evolve, grow or fixed.");
  refuse_if(options.sparsity && options.method != Method::grow, "{sparsity} is for growth alone.",
            "Add {method} grow.");
  refuse_if(options.elite && options.population && *options.elite >= *options.population,
            "{elite} must be less than {population}, or no network is ever bred.");
  const bool evolves = options.method == Method::evolve || options.method == Method::automatic;
  if (evolves && std::int64_t{options.population.value_or(1)} * options.restarts.value_or(1) > kMaxGenerationStarts) {
    throw InputError(phrase("{population} times {restarts} must be at most {}, since a generation is held in memory.",
                            kMaxGenerationStarts),
                     phrase("Lower one of them."));
  }
  refuse_if(options.hessian == Hessian::exact && options.eigenvalue_floor == 0.0,
            "{hessian} exact can have negative eigenvalues, so {eigenvalue_floor} must be above 0.");
  refuse_if(!options.device.empty() && !may_use_gpu(options),
            "{device} chooses GPUs, which this {backend} does not use.", "Leave it out, or pass {backend} cuda.");
  refuse_if(std::set(options.device.begin(), options.device.end()).size() < options.device.size(),
            "{device} names a GPU twice.", "Name each once.");
  refuse_if(options.checkpoint == "" || options.checkpoint == "-", "{checkpoint} needs the name of a file.");
}

int thread_count(std::optional<int> threads) {
  check_ranges({.threads = threads});
  return threads ? *threads : std::min(default_threads(), kMaxThreads);
}

}  // namespace evinet
