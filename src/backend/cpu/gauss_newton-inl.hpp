// Sums J^T J tile by tile, as a CurvaturePlan says. Memory does not grow with the rows.
#if defined(EVINET_CPU_GAUSS_NEWTON_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_GAUSS_NEWTON_INL
#undef EVINET_CPU_GAUSS_NEWTON_INL
#else
#define EVINET_CPU_GAUSS_NEWTON_INL
#endif

#include "backend/cpu/curvature_plan.hpp"
#include "backend/cpu/likelihood-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

template <class T>
class GaussNewton {
 public:
  void start(const CurvaturePlan& plan) {
    plan_ = &plan;
    sums_.assign(plan.sums, T(0));
  }

  /// Needs the likelihood's error() on this tile.
  void add(Tile<T>& tile, const TileLikelihood<T>& likelihood) {
    constexpr int kMostRoots = 16;  // Bounds the memory for deltas when there are many outputs.
    root_pitch_ = tile.computed_units() * kStride<T>;
    T* memory = deltas_.reserve(std::min(tile.outputs(), kMostRoots) * root_pitch_);
    const Rows<T> prepared{products_.reserve((plan_->most_prepared + kDotHeight) * kStride<T>)};
    const int units = tile.plan->units;
    rows_.resize(CurvaturePlan::prepared_row(units, plan_->most_prepared));
    for (int unit = 0; unit <= units; ++unit) rows_[unit] = tile.value(unit);
    for (int unit = tile.inputs(); unit < units; ++unit) {
      rows_[CurvaturePlan::delta_row(units, unit)] = Rows<T>{memory, tile.inputs()}[unit];
    }

    for (int first = 0; first < tile.outputs(); first += kMostRoots) {
      roots_ = std::min(kMostRoots, tile.outputs() - first);
      for (int c = 0; c < roots_; ++c) {
        const Rows<T> deltas{memory + c * root_pitch_, tile.inputs()};
        likelihood.curvature_root(tile, first + c, deltas.from(tile.first_output()));
        tile.backward(deltas);
      }
      for (const CurvatureBlock& block : plan_->blocks) add_block(block, units, prepared, tile.length);
    }
  }

  void write(host::Sums& total, host::Turn turn) const {
    if (turn.first && turn.last) return sort_into(total.curvature, sums_.data());
    if (turn.first) total.unsorted.assign(sums_.size(), 0);
    double* HWY_RESTRICT unsorted = total.unsorted.data();
    for (std::size_t i = 0; i < sums_.size(); ++i) unsorted[i] += sums_[i];
    if (turn.last) sort_into(total.curvature, unsorted);
  }

 private:
  /// Fills a lower triangle in the flat order of weights.
  template <class Sum>
  void sort_into(Matrix& lower, const Sum* sums) const {
    const std::int32_t* place = plan_->places.data();
    for (int col = 0; col < lower.cols; ++col) {
      double* out = &lower(col, col);
      const int count = lower.rows - col;
      for (int i = 0; i < count; ++i) out[i] = sums[place[i]];
      place += count;
    }
  }

  /// The product's row: `out`, or a row that is there already.
  HWY_INLINE const T* form(RowProduct product, int units, T* out, int length) const {
    const T* first = rows_[product.first];
    const T* second = rows_[product.second];
    if (product.second == units) return first;
    multiply(first, second, out, length);
    for (int c = 1; c < roots_ && product.second > units; ++c) {
      first += root_pitch_;
      second += root_pitch_;
      for (int i = 0; i < length; i += kLanes<T>)
        store<T>(hn::MulAdd(load(first + i), load(second + i), load(out + i)), out + i);
    }
    return out;
  }

  HWY_NOINLINE void add_block(const CurvatureBlock& block, int units, Rows<T> prepared, int length) {
    for (int index = 0; index < block.prepared.size(); ++index) {
      rows_[CurvaturePlan::prepared_row(units, index)] =
          form(block.prepared[index], units, prepared[kDotHeight + index], length);
    }
    right_.resize(block.right.size());
    for (int j = 0; j < right_.size(); ++j) right_[j] = rows_[block.right[j]];

    const int lefts = static_cast<int>(block.left.size());
    std::array<const T*, kDotHeight> formed;
    for (int k = 0; k < kDotHeight; ++k) formed[k] = prepared[k];
    for (int i = 0, height = 0; i < lefts; i += height) {
      height = even_share(lefts - i, kDotHeight);
      const RowProduct* left = &block.left[i];
      int j = block.lefts_per_skip == 0 ? 0 : i / block.lefts_per_skip;
      if (roots_ > 1 && left->second > units) {
        for (int k = 0; k < height; ++k) form(left[k], units, prepared[k], length);
      } else {
        std::array<Factors<T>, kDotHeight> factors;
        for (int k = 0; k < height; ++k) factors[k] = {rows_[left[k].first], rows_[left[k].second], prepared[k]};
        j += add_first_dots<T>(factors.data(), height, RowList<T>(right_).subspan(j), length, &sums_[block.place(i, j)],
                               block.pitch());
      }
      add_dots<T>(RowList<T>(formed).first(height), RowList<T>(right_).subspan(j), length, &sums_[block.place(i, j)],
                  block.pitch());
    }
  }

  const CurvaturePlan* plan_ = nullptr;
  std::vector<T> sums_;
  Scratch<T> deltas_;  // For each root of the output curvature that is in hand, the deltas of all units.
  int roots_ = 0;
  std::ptrdiff_t root_pitch_ = 0;
  Scratch<T> products_;
  std::vector<const T*> rows_, right_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
