// The data, converted to the number type of a pass and cut into tiles.
#if defined(EVINET_CPU_DATA_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_DATA_TILES_INL
#undef EVINET_CPU_DATA_TILES_INL
#else
#define EVINET_CPU_DATA_TILES_INL
#endif

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/cpu/products-inl.hpp"
#include "backend/host/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

static_assert(host::kChunkRows % kTileRows<float> == 0, "each tile of each chunk has a number of its own");

/// Memory for some rows of each tile, and a note of what they hold. If all tiles together would not stay in the
/// caches, they take turns in one place.
template <class T>
class TileStore {
 public:
  /// Forgets all contents.
  void lay_out(int rows_in_tile, int data_rows) {
    constexpr std::size_t kMostBytes = 2 << 20;
    size_ = rows_in_tile * kStride<T>;
    std::size_t places = (data_rows + kTileRows<T> - 1) / kTileRows<T>;
    if (places * size_ * sizeof(T) > kMostBytes) places = 1;
    memory_.reserve(places * size_);
    held_.assign(places, {});
  }
  void forget() { std::fill(held_.begin(), held_.end(), host::RowRange{}); }

  struct Place {
    T* memory;
    bool filled;  ///< If not, the caller must fill it.
  };

  [[nodiscard]] Place claim(int tile, host::RowRange rows) {
    const std::size_t place = held_.size() == 1 ? 0 : tile;
    return {memory_.data() + place * size_, std::exchange(held_[place], rows) == rows};
  }

 private:
  Scratch<T> memory_;
  std::size_t size_ = 0;
  std::vector<host::RowRange> held_;
};

/// Stored [column][data row]. Data rows past the end of a tile have zero inputs and zero noise weight.
template <class T>
class DataTiles {
 public:
  /// Of the last tile loaded. The last two are empty if the view has no targets.
  Rows<T> inputs, targets, noise_weights;

  /// What was converted for an earlier job stays good if it had the same view.
  void bind(const DataView& data) {
    data_ = &data;
    const auto same = [](const std::weak_ptr<const Matrix>& seen, const std::shared_ptr<const Matrix>& matrix) {
      return !seen.owner_before(matrix) && !matrix.owner_before(seen);
    };
    if (data.rows == rows_ && same(seen_[0], data.inputs) && same(seen_[1], data.targets) &&
        same(seen_[2], data.noise_weights)) {
      return;
    }
    rows_ = -1;  // In case there is no memory for the new view.
    store_.lay_out(data.inputs->cols + 2 * target_count(), data.rows);
    seen_ = {data.inputs, data.targets, data.noise_weights};
    rows_ = data.rows;
  }

  [[nodiscard]] const DataView& view() const { return *data_; }

  void load(int tile, host::RowRange rows) {
    const auto [memory, filled] = store_.claim(tile, rows);
    inputs = {memory};
    targets = inputs.from(data_->inputs->cols);
    noise_weights = targets.from(target_count());
    if (filled) return;
    for (int col = 0; col < data_->inputs->cols; ++col) convert(data_->inputs.get(), col, rows, inputs[col]);
    for (int col = 0; col < target_count(); ++col) {
      convert(data_->targets.get(), col, rows, targets[col]);
      convert(data_->noise_weights.get(), col, rows, noise_weights[col]);
    }
  }

 private:
  [[nodiscard]] int target_count() const { return data_->targets ? data_->targets->cols : 0; }

  /// A null matrix is all ones.
  static void convert(const Matrix* matrix, int col, host::RowRange rows, T* HWY_RESTRICT row) {
    const int count = rows.size();
    if (matrix == nullptr) {
      for (int i = 0; i < count; ++i) row[i] = 1;
    } else {
      const double* HWY_RESTRICT source = matrix->column(col).data() + rows.begin;
      for (int i = 0; i < count; ++i) row[i] = static_cast<T>(source[i]);
    }
    std::fill(row + count, row + round_up(count, kRunOn * kLanes<T>), T(0));
  }

  const DataView* data_ = nullptr;
  std::array<std::weak_ptr<const Matrix>, 3> seen_;
  int rows_ = -1;
  TileStore<T> store_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
