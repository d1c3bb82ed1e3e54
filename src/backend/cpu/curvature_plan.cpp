#include "backend/cpu/curvature_plan.hpp"

#include <algorithm>
#include <numeric>

namespace evinet::cpu {
namespace {

/// All units that have the same sources.
struct Siblings {
  std::vector<int> sources;
  std::vector<int> deltas;   ///< The units' rows.
  std::vector<int> weights;  ///< Flat indices, [unit][source].
};

std::vector<Siblings> siblings_of(const Plan& plan) {
  std::vector<Siblings> all;
  for (const LayerPlan& layer : plan.layers) {
    const auto found = std::ranges::find(all, layer.sources, &Siblings::sources);
    Siblings& siblings = found == all.end() ? all.emplace_back(Siblings{layer.sources}) : *found;
    for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) {
      siblings.deltas.push_back(CurvaturePlan::delta_row(plan.units, unit));
    }
    const auto first = plan.flat.begin() + layer.first_weight;
    siblings.weights.insert(siblings.weights.end(), first, first + std::ssize(layer.incoming));
  }
  return all;
}

/// The products of a row of one list with a row of another, or the unordered pairs within one list.
struct Pairs {
  const std::vector<int>& firsts;
  const std::vector<int>& seconds;

  [[nodiscard]] bool unordered() const { return &firsts == &seconds; }
  [[nodiscard]] int index(int first, int second) const {
    if (!unordered()) return first * static_cast<int>(seconds.size()) + second;
    const int high = std::max(first, second);
    return high * (high + 1) / 2 + std::min(first, second);
  }
  [[nodiscard]] int count() const {
    return index(static_cast<int>(firsts.size()) - 1, static_cast<int>(seconds.size()) - 1) + 1;
  }

  [[nodiscard]] std::vector<RowProduct> products() const {
    std::vector<RowProduct> list;
    list.reserve(count());
    for (int first = 0; first < firsts.size(); ++first) {
      for (int second = 0; second < (unordered() ? first + 1 : seconds.size()); ++second) {
        list.push_back({std::min(firsts[first], seconds[second]), std::max(firsts[first], seconds[second])});
      }
    }
    return list;
  }
};

/// In multiply-adds for each data row. Forming a row is bound by its loads and its store, and so are thin products.
double block_cost(double formed, double lefts, double rights) {
  return 3 * formed + std::max(lefts, 2.0) * std::max(rights, 2.0);
}

/// Plans the block of J^T J between the weights of two sets of siblings, which may be the same.
class BlockPlanner {
 public:
  /// `first` must not have more sources than `second`.
  BlockPlanner(const Siblings& first, const Siblings& second)
      : first_(first), second_(second), units_{first.deltas, second.deltas}, sources_{first.sources, second.sources} {
    const double weighted = static_cast<double>(units_.count()) * static_cast<double>(first.sources.size());
    const auto fan = static_cast<double>(second.sources.size());
    // Of a triangle, about half the right-hand rows are skipped.
    const double cost = block_cost(weighted, weighted, units_.unordered() ? (fan + kDotWidth) / 2 : fan);
    if (cost >= block_cost(sources_.count(), units_.count(), sources_.count())) {
      form_ = units_.count() >= sources_.count() ? Form::units_by_sources : Form::sources_by_units;
    }
  }

  [[nodiscard]] CurvatureBlock block(int units) const {
    CurvatureBlock block{(form_ == Form::units_by_sources ? sources_ : units_).products()};
    std::vector<int> prepared(block.prepared.size());
    std::iota(prepared.begin(), prepared.end(), CurvaturePlan::prepared_row(units, 0));
    if (form_ != Form::weighted_sources) {
      block.left = (form_ == Form::units_by_sources ? units_ : sources_).products();
      block.right = prepared;
      return block;
    }
    for (const int source : first_.sources) {
      for (const int row : prepared) block.left.push_back({row, source});
    }
    block.right = second_.sources;
    block.lefts_per_skip = units_.unordered() ? units_.count() : 0;
    return block;
  }

  /// Fills in the block's entries of CurvaturePlan::places.
  void locate(const CurvatureBlock& block, int weights, std::vector<std::int32_t>& places) const {
    const int first_fan = static_cast<int>(first_.sources.size());
    const int second_fan = static_cast<int>(second_.sources.size());
    // A place is a part that the pair of sources decides plus a part that the pair of units decides.
    std::vector<int> by_sources;
    for (int f = 0; f < first_fan; ++f) {
      for (int g = 0; g < second_fan; ++g) by_sources.push_back(place_of_sources(block, f, g));
    }
    const int unit_pitch = form_ == Form::sources_by_units ? 1 : block.pitch();
    for (int u = 0; u < first_.deltas.size(); ++u) {
      for (int v = units_.unordered() ? u : 0; v < second_.deltas.size(); ++v) {
        const int by_units = units_.index(u, v) * unit_pitch;
        for (int f = 0; f < first_fan; ++f) {
          const int a = first_.weights[u * first_fan + f];
          for (int g = 0; g < second_fan; ++g) {
            const int b = second_.weights[v * second_fan + g];
            const int col = std::min(a, b);
            places[col * (2 * weights - 1 - col) / 2 + std::max(a, b)] = by_units + by_sources[f * second_fan + g];
          }
        }
      }
    }
  }

 private:
  /// What the left-hand rows are. The longer list goes there, since it is never held whole.
  enum class Form { units_by_sources, sources_by_units, weighted_sources };

  [[nodiscard]] int place_of_sources(const CurvatureBlock& block, int f, int g) const {
    if (form_ == Form::units_by_sources) return block.place(0, sources_.index(f, g));
    if (form_ == Form::sources_by_units) return block.place(sources_.index(f, g), 0);
    return units_.unordered() && g < f ? block.place(g * units_.count(), f) : block.place(f * units_.count(), g);
  }

  const Siblings& first_;
  const Siblings& second_;
  Pairs units_, sources_;
  Form form_ = Form::weighted_sources;
};

}  // namespace

CurvaturePlan::CurvaturePlan(const Plan& plan) : places(plan.weights * (plan.weights + 1) / 2) {
  std::vector<Siblings> all = siblings_of(plan);
  std::ranges::stable_sort(all, {}, [](const Siblings& siblings) { return siblings.sources.size(); });
  for (auto first = all.begin(); first != all.end(); ++first) {
    for (auto second = first; second != all.end(); ++second) {
      const BlockPlanner planner(*first, *second);
      CurvatureBlock& block = blocks.emplace_back(planner.block(plan.units));
      block.first_sum = sums;
      sums = block.place(static_cast<int>(block.left.size()), 0);
      most_prepared = std::max(most_prepared, static_cast<int>(block.prepared.size()));
      planner.locate(block, plan.weights, places);
    }
  }
}

}  // namespace evinet::cpu
