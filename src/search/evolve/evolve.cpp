#include "search/evolve/evolve.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "base/parallel.hpp"
#include "base/prefetch.hpp"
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

// Tuned on speed.
/// Couples that take each step of breeding together, so that what one asks of memory arrives while the others work.
constexpr int kBrood = 128;

struct Couple {
  int slot;  ///< Of the first child.
  Random random;
  std::array<const Individual*, 2> parents;
  std::array<Topology, 2> children;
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
      : search_(search),
        evolution_(evolution),
        pool_(pool),
        genes_(gene_pool(search, evolution)),
        evaluator_(search, evolution, pool) {}

  void run(History& history) {
    const double steps = evolution_.generations + 1;
    for (int generation = 0; generation <= evolution_.generations && !search_.run.stopped(); ++generation) {
      search_.run.advance(generation / steps, (generation + 1) / steps);
      if (generation == 0) {
        found_population();
      } else {
        breed(generation);
      }
      evaluator_.score(next_, bar());
      population_.swap(next_);
      rank();
      record(history);
    }
  }

 private:
  struct Place {
    double fitness;
    int slot;
    int weights;
  };

  template <class Body>
  void for_each_slot(int count, Body body) const {
    parallel_for_small(count, search_.run.threads(), body);
  }

  [[nodiscard]] int elite() const { return std::min(evolution_.elite, evolution_.population); }

  [[nodiscard]] Random stream(int generation, int slot) const {
    return Random(derive_key(search_.seed, Stream::breeding, generation, slot));
  }

  void found_population() {
    if (!evolution_.as_published) {
      for (const Activation output : genes_.output_activations) {
        next_.push_back({hashed(perceptron(genes_.inputs, {}, genes_.outputs, output))});
      }
      const auto seeds = next_.size() + evolution_.population / 4;
      for (const SharedCandidate& known : pool_.ranked()) {
        const HashedTopology shape = hashed(canonical(known->topology()));
        if (next_.size() >= seeds || !shape.topology.has_hidden_layer() || evaluator_.knows(shape)) continue;
        evaluator_.adopt(shape, known);
        next_.push_back({shape});
      }
    }
    const auto given = static_cast<int>(next_.size());
    next_.resize(std::max(given, evolution_.population));
    for_each_slot(evolution_.population - given, [&](int index) {
      Random random = stream(0, given + index);
      next_[given + index] = {hashed(canonical(random_topology(genes_, random)))};
    });
  }

  /// The champion of a size, or the winner of a tournament: fitness can be negative, which rules out a roulette wheel.
  [[nodiscard]] const Individual& select(Random& random) const {
    if (!champions_.empty() && random.chance((1 - kCorePopulation / evolution_.population) / 2))
      return champions_[random.below(static_cast<int>(champions_.size()))];
    const int entrants = evolution_.as_published ? 2 : 4;
    int winner = evolution_.population;
    for (int k = 0; k < entrants; ++k) winner = std::min(winner, random.below(evolution_.population));
    return population_[ranking_[winner].slot];
  }

  /// The couples from `begin` up to `end`, with their children crossed but not yet mutated.
  [[nodiscard]] std::vector<Couple> mate(int generation, int begin, int end) const {
    std::vector<Couple> couples;
    couples.reserve(end - begin);
    for (int pair = begin; pair < end; ++pair) {
      Couple& couple = couples.emplace_back(Couple{elite() + 2 * pair, stream(generation, pair)});
      for (const Individual*& parent : couple.parents) {
        parent = &select(couple.random);
        prefetch(parent);
      }
    }
    for (Couple& couple : couples) {
      for (const int side : {0, 1}) {
        couple.children[side] = couple.parents[side]->shape.topology;
        prefetch(couple.parents[side]->network);
      }
      if (couple.random.chance(evolution_.crossover)) cross(couple.children[0], couple.children[1], couple.random);
    }
    return couples;
  }

  [[nodiscard]] Topology mutated(const Topology& topology, Random& random) const {
    return mutate(topology, static_cast<Mutation>(random.below(kMutationCount)), genes_, random);
  }

  void propose(int slot, const Topology& topology) {
    HashedTopology& shape = next_[slot].shape;
    shape.topology = canonical(within_limit(topology, genes_.max_weights));
    shape.hash = topology_hash(shape.topology);
    evaluator_.expect(shape);
  }

  /// Mutates one child of each couple into its slot. One that is already known mutates afresh, a few times at most.
  void develop(std::span<Couple> couples, int side) {
    std::vector<Couple*> pending;
    pending.reserve(couples.size());
    for (Couple& couple : couples) {
      Topology& child = couple.children[side];
      if (couple.random.chance(evolution_.mutation)) child = mutated(child, couple.random);
      propose(couple.slot + side, child);
      child = next_[couple.slot + side].shape.topology;
      pending.push_back(&couple);
    }
    const int attempts = evolution_.as_published || evolution_.mutation == 0 ? 0 : kNoveltyAttempts;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      std::erase_if(pending, [&](const Couple* couple) { return !evaluator_.knows(next_[couple->slot + side].shape); });
      for (Couple* couple : pending) propose(couple->slot + side, mutated(couple->children[side], couple->random));
    }
    for (const Couple& couple : couples) {
      Individual& child = next_[couple.slot + side];
      const Network* parent = evolution_.takes_short_cuts() ? couple.parents[side]->network : nullptr;
      child.network = parent != nullptr && can_inherit(child.shape.topology, parent->topology) ? parent : nullptr;
      child.owner.reset();
    }
  }

  void gather_champions() {
    champions_.clear();
    if (evolution_.as_published || evolution_.population <= kCorePopulation) return;
    for (const auto& [rung, champion] : pool_.champions()) {
      if (champion->topology().has_hidden_layer())
        champions_.push_back({hashed(canonical(champion->topology())), &champion->network(), champion});
    }
  }

  void breed(int generation) {
    gather_champions();
    const int pairs = (evolution_.population - elite() + 1) / 2;
    next_.resize(elite() + 2 * pairs);
    for (int place = 0; place < elite(); ++place) next_[place] = {population_[ranking_[place].slot].shape};
    parallel_for((pairs + kBrood - 1) / kBrood, search_.run.threads(), [&](int brood, int) {
      if (brood == 0) evaluator_.tidy();
      std::vector<Couple> couples = mate(generation, brood * kBrood, std::min(pairs, (brood + 1) * kBrood));
      for (const int side : {0, 1}) develop(couples, side);
    });
    next_.resize(evolution_.population);
  }

  /// The fitness that a start must have some prospect of: that of the last generation's best quarter.
  [[nodiscard]] double bar() const {
    if (!evolution_.takes_short_cuts() || search_.scoring.fitness == Fitness::sse || ranking_.empty()) return kUnfit;
    return ranking_[ranking_.size() / 4].fitness;
  }

  void rank() {
    ranking_.resize(population_.size());
    for_each_slot(static_cast<int>(population_.size()), [&](int slot) {
      ranking_[slot] = {population_[slot].fitness, slot, population_[slot].shape.topology.weight_count()};
    });
    const std::array bounds = {ranking_.begin(), ranking_.begin() + std::ssize(ranking_) / 2, ranking_.end()};
    parallel_for(2, search_.run.threads(), [&](int half, int) {
      std::ranges::stable_sort(bounds[half], bounds[half + 1], std::greater{}, &Place::fitness);
    });
    std::ranges::inplace_merge(ranking_, bounds[1], std::greater{}, &Place::fitness);
  }

  void record(History& history) const {
    std::vector<int> sizes;
    GenerationRecord record;
    for (const Place& place : ranking_) {
      if (place.fitness == kUnfit) break;
      sizes.push_back(place.weights);
      record.fitness.mean += place.fitness;
      record.weights.mean += place.weights;
    }
    if (sizes.empty()) return;
    const auto count = static_cast<double>(sizes.size());
    record.fitness = {ranking_.front().fitness, record.fitness.mean / count, ranking_[sizes.size() - 1].fitness};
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
  std::vector<Individual> population_, next_;
  std::vector<Individual> champions_;  // The pool's, which breed even once the population has lost their size.
  std::vector<Place> ranking_;         // Of the population, fittest first.
};

}  // namespace

void evolve(const Search& search, const Evolution& evolution, Pool& pool, History& history) {
  Evolver(search, evolution, pool).run(history);
}

}  // namespace evinet
