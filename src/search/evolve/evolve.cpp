#include "search/evolve/evolve.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "network/topology.hpp"
#include "search/evolve/inherit.hpp"
#include "search/evolve/score_cache.hpp"
#include "search/race.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

constexpr int kPublishedLayerUnits = 12;
constexpr int kFirstLayerUnits = 6;
constexpr int kNoveltyAttempts = 8;

struct Individual {
  Topology topology;
  double fitness = kUnfit;
  SharedCandidate trained;  ///< Before scoring, a parent's; may be null.
};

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
      : search_(search), evolution_(evolution), pool_(pool), genes_(gene_pool(search, evolution)) {}

  void run(History& history) {
    const double steps = evolution_.generations + 1;
    for (int generation = 0; generation <= evolution_.generations && !search_.run.stopped(); ++generation) {
      search_.run.advance(generation / steps, (generation + 1) / steps);
      std::vector<Individual> next = generation == 0 ? first_population() : offspring(generation);
      score_all(next);
      rank(std::move(next));
      record(history);
    }
  }

 private:
  template <class Body>
  void for_each_slot(int count, Body body) const {
    parallel_for_small(count, search_.run.threads(), body);
  }

  [[nodiscard]] Random stream(int generation, int slot) const {
    return Random(derive_key(search_.seed, Stream::breeding, generation, slot));
  }

  std::vector<Individual> first_population() {
    std::vector<Individual> population;
    if (!evolution_.as_published) {
      for (const Activation output : genes_.output_activations) {
        population.push_back({perceptron(genes_.inputs, {}, genes_.outputs, output)});
      }
      const auto seeds = population.size() + evolution_.population / 4;
      for (const SharedCandidate& known : pool_.ranked()) {
        const Topology topology = canonical(known->topology());
        if (population.size() >= seeds || topology.count == 2) continue;
        if (scored_.contains(topology)) continue;
        scored_.at(scored_.enter(topology).first) = {known->fitness, known};
        population.push_back({topology});
      }
    }
    for (auto slot = static_cast<int>(population.size()); slot < evolution_.population; ++slot) {
      Random random = stream(0, slot);
      population.push_back({canonical(random_topology(genes_, random))});
    }
    return population;
  }

  /// A tournament: fitness can be negative, which rules out a roulette wheel. The population is ranked.
  [[nodiscard]] const Individual& select(Random& random) const {
    const int entrants = evolution_.as_published ? 2 : 4;
    int winner = evolution_.population;
    for (int k = 0; k < entrants; ++k) winner = std::min(winner, random.below(evolution_.population));
    return population_[winner];
  }

  [[nodiscard]] Topology developed(Topology topology, Random& random) const {
    const auto mutated = [&](const Topology& from) {
      return mutate(from, static_cast<Mutation>(random.below(kMutationCount)), genes_, random);
    };
    const auto formed = [&](const Topology& from) { return canonical(within_limit(from, genes_.max_weights)); };
    const Topology child = formed(random.chance(evolution_.mutation) ? mutated(topology) : topology);
    topology = child;
    const int attempts = evolution_.as_published || evolution_.mutation == 0 ? 0 : kNoveltyAttempts;
    for (int attempt = 0; attempt < attempts && scored_.contains(topology); ++attempt)
      topology = formed(mutated(child));
    return topology;
  }

  [[nodiscard]] std::vector<Individual> offspring(int generation) const {
    const int elite = std::min(evolution_.elite, evolution_.population);
    std::vector<Individual> next(evolution_.population);
    std::copy_n(population_.begin(), elite, next.begin());
    for_each_slot((evolution_.population - elite + 1) / 2, [&](int pair) {
      Random random = stream(generation, pair);
      Individual first = select(random);
      Individual second = select(random);
      if (random.chance(evolution_.crossover)) cross(first.topology, second.topology, random);
      int slot = elite + 2 * pair;
      for (Individual* child : {&first, &second}) {
        child->topology = developed(child->topology, random);
        if (slot < evolution_.population) next[slot++] = std::move(*child);
      }
    });
    return next;
  }

  [[nodiscard]] Heat starts_of(const Individual& individual) const {
    Heat heat;
    heat.reserve(2);
    if (!evolution_.as_published && !evolution_.mean_of_restarts && individual.trained) {
      if (auto job = inherited_job(search_, individual.topology, individual.trained->network())) {
        heat.push_back(std::move(*job));
      }
    }
    // An inherited start is worth about three fresh ones.
    const int fresh = heat.empty() ? evolution_.restarts : evolution_.restarts - 3;
    const int first = heat.empty() ? 0 : static_cast<int>(topology_hash(individual.topology) % kInputScales.size());
    for (int restart = 0; restart < fresh; ++restart)
      heat.push_back(fresh_job(search_, individual.topology, first + restart));
    return heat;
  }

  void score_all(std::vector<Individual>& individuals) {
    std::vector<int> entries;
    std::vector<int> novel;
    for (int slot = 0; slot < individuals.size(); ++slot) {
      const auto [entry, added] = scored_.enter(individuals[slot].topology);
      entries.push_back(entry);
      if (added) novel.push_back(slot);
    }
    std::vector<Heat> heats(novel.size());
    for_each_slot(static_cast<int>(novel.size()), [&](int k) { heats[k] = starts_of(individuals[novel[k]]); });

    RaceRules rules{.drop_losers = !evolution_.as_published && !evolution_.mean_of_restarts};
    if (rules.drop_losers && search_.scoring.fitness != Fitness::sse && !population_.empty()) {
      rules.bar = population_[population_.size() / 4].fitness;
    }
    const std::vector<HeatResult> results = race(search_, std::move(heats), rules);
    for (int k = 0; k < novel.size(); ++k) {
      SharedCandidate best = results[k].best;
      if (!best) continue;
      if (evolution_.mean_of_restarts) {
        best = std::make_shared<const Candidate>(Candidate{best->trained, best->log_evidence, results[k].mean_fitness});
      }
      scored_.at(entries[novel[k]]) = {best->fitness, best};
      pool_.add(best);
      individuals[novel[k]].trained = std::move(best);
    }
    for (int slot = 0; slot < individuals.size(); ++slot) {
      individuals[slot].fitness = scored_.at(entries[slot]).fitness;
      individuals[slot].trained = scored_.at(entries[slot]).trained.lock();
    }
  }

  void rank(std::vector<Individual> individuals) {
    std::vector<std::pair<double, int>> order;
    order.reserve(individuals.size());
    for (int slot = 0; slot < individuals.size(); ++slot) order.emplace_back(-individuals[slot].fitness, slot);
    std::sort(order.begin(), order.end());
    population_.resize(individuals.size());
    for (int place = 0; place < order.size(); ++place) population_[place] = std::move(individuals[order[place].second]);
  }

  void record(History& history) const {
    std::vector<int> sizes;
    GenerationRecord record;
    for (const Individual& individual : population_) {
      if (individual.fitness == kUnfit) break;
      sizes.push_back(individual.topology.weight_count());
      record.fitness.mean += individual.fitness;
      record.weights.mean += sizes.back();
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
  Pool& pool_;
  GenePool genes_;
  std::vector<Individual> population_;  // Fittest first.
  ScoreCache scored_;
};

}  // namespace

void evolve(const Search& search, const Evolution& evolution, Pool& pool, History& history) {
  Evolver(search, evolution, pool).run(history);
}

}  // namespace evinet
