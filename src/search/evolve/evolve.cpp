#include "search/evolve/evolve.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "network/topology.hpp"
#include "search/evolve/evaluator.hpp"
#include "search/evolve/inherit.hpp"

namespace evinet {
namespace {

// Tuned on the papers.
constexpr int kPublishedLayerUnits = 12;

// Tuned on regression.
constexpr int kFirstLayerUnits = 6;
constexpr int kNoveltyAttempts = 8;
/// This many individuals serve the fittest network alone. Half of any further ones are bred for the other sizes.
constexpr double kCorePopulation = 24;

GenePool gene_pool(const Search& search, const Evolution& evolution) {
  GenePool genes{.inputs = search.set.inputs(),
                 .outputs = search.set.outputs(),
                 .hidden_activations = evolution.activations,
                 .output_activations = {Activation::identity},
                 .max_weights = search.max_weights,
                 .max_first_units = evolution.as_published ? kPublishedLayerUnits : kFirstLayerUnits,
                 .resize_gently = !evolution.as_published};
  for (const Activation activation : evolution.activations) {
    if (search.set.raw_targets && activation != Activation::identity) genes.output_activations.push_back(activation);
  }
  return genes;
}

class Evolver {
 public:
  Evolver(const Search& search, const Evolution& evolution, Pool& pool)
      : search_(search),
        evolution_(evolution),
        pool_(pool),
        genes_(gene_pool(search, evolution)),
        evaluator_(search, evolution, pool) {}

  void run(History& history) {
    const double steps = evolution_.generations + 1;
    for (int generation = 0; generation <= evolution_.generations && !search_.run.stopped(); ++generation) {
      search_.run.advance(generation / steps, (generation + 1) / steps);
      if (generation > 0) gather_champions();
      std::vector<Individual> next = generation == 0 ? founders() : offspring(generation);
      evaluator_.score(next, bar());
      population_ = std::move(next);
      std::ranges::stable_sort(population_, std::greater{}, &Individual::fitness);
      record(history);
    }
  }

 private:
  [[nodiscard]] Random stream(int generation, int slot) const {
    return Random(derive_key(search_.seed, Stream::breeding, generation, slot));
  }

  [[nodiscard]] std::vector<Individual> founders() {
    std::vector<Individual> all;
    if (!evolution_.as_published) {
      for (const Activation output : genes_.output_activations)
        all.push_back({perceptron(genes_.inputs, {}, genes_.outputs, output)});
      const auto seeds = all.size() + evolution_.population / 4;
      for (const SharedCandidate& known : pool_.ranked()) {
        const Topology shape = canonical(known->topology());
        if (all.size() >= seeds || !shape.has_hidden_layer() || evaluator_.knows(shape)) continue;
        evaluator_.adopt(shape, known);
        all.push_back({shape});
      }
    }
    while (all.size() < evolution_.population) {
      Random random = stream(0, static_cast<int>(all.size()));
      all.push_back({canonical(random_topology(genes_, random))});
    }
    return all;
  }

  /// The champion of a size, or the winner of a tournament: fitness can be negative, which rules out a roulette wheel.
  [[nodiscard]] const Individual& select(Random& random) const {
    if (!champions_.empty() && random.chance((1 - kCorePopulation / evolution_.population) / 2))
      return champions_[random.below(static_cast<int>(champions_.size()))];
    const int entrants = evolution_.as_published ? 2 : 4;
    int winner = evolution_.population;
    for (int k = 0; k < entrants; ++k) winner = std::min(winner, random.below(evolution_.population));
    return population_[winner];
  }

  /// Perhaps mutates a child. One that is already known mutates afresh, a few times at most.
  [[nodiscard]] Individual develop(const Topology& child, const Individual& parent, Random& random) const {
    const auto settled = [&](const Topology& shape) { return canonical(within_limit(shape, genes_.max_weights)); };
    const auto mutated = [&](const Topology& shape) {
      return settled(mutate(shape, static_cast<Mutation>(random.below(kMutationCount)), genes_, random));
    };
    const Topology first = random.chance(evolution_.mutation) ? mutated(child) : settled(child);
    const int attempts = evolution_.as_published || evolution_.mutation == 0 ? 0 : kNoveltyAttempts;
    Topology shape = first;
    for (int attempt = 0; attempt < attempts && evaluator_.knows(shape); ++attempt) shape = mutated(first);
    const bool inherits =
        evolution_.takes_short_cuts() && parent.trained && can_inherit(shape, parent.trained->topology());
    return {shape, inherits ? parent.trained : nullptr};
  }

  void gather_champions() {
    champions_.clear();
    if (evolution_.as_published || evolution_.population <= kCorePopulation) return;
    for (const auto& [rung, champion] : pool_.champions()) {
      if (champion->topology().has_hidden_layer()) champions_.push_back({canonical(champion->topology()), champion});
    }
  }

  [[nodiscard]] std::vector<Individual> offspring(int generation) const {
    std::vector<Individual> all(std::min(evolution_.elite, evolution_.population));
    for (int place = 0; place < all.size(); ++place) all[place].shape = population_[place].shape;
    for (int couple = 0; all.size() < evolution_.population; ++couple) {
      Random random = stream(generation, couple);
      const std::array parents = {&select(random), &select(random)};
      std::array children = {parents[0]->shape, parents[1]->shape};
      if (random.chance(evolution_.crossover)) cross(children[0], children[1], random);
      for (const int side : {0, 1}) all.push_back(develop(children[side], *parents[side], random));
    }
    all.resize(evolution_.population);
    return all;
  }

  /// The fitness that a start must have some prospect of: that of the last generation's best quarter.
  [[nodiscard]] double bar() const {
    if (!evolution_.takes_short_cuts() || search_.scoring.fitness == Fitness::sse || population_.empty()) return kUnfit;
    return population_[population_.size() / 4].fitness;
  }

  void record(History& history) const {
    std::vector<int> sizes;
    GenerationRecord record;
    for (const Individual& individual : population_) {
      if (individual.fitness == kUnfit) break;
      record.fitness.mean += individual.fitness;
      record.weights.mean += sizes.emplace_back(individual.shape.weight_count());
    }
    if (sizes.empty()) return;
    const auto count = static_cast<double>(sizes.size());
    record.fitness = {population_.front().fitness, record.fitness.mean / count, population_[sizes.size() - 1].fitness};
    record.weights = {static_cast<double>(sizes.front()), record.weights.mean / count,
                      static_cast<double>(sizes.back())};
    history.generations.push_back(record);
    history.last_population = std::move(sizes);
  }

  const Search& search_;
  const Evolution& evolution_;
  const Pool& pool_;
  GenePool genes_;
  Evaluator evaluator_;
  std::vector<Individual> population_;  // Fittest first.
  std::vector<Individual> champions_;   // The pool's, which breed even once the population has lost their size.
};

}  // namespace

void evolve(const Search& search, const Evolution& evolution, Pool& pool, History& history) {
  Evolver(search, evolution, pool).run(history);
}

}  // namespace evinet
