// The formulas of rules/kernel.hpp on vectors, and the algebra of a KernelJob. A vector's lanes are stored rows.
#if defined(EVINET_CPU_KERNEL_MATRIX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_KERNEL_MATRIX_INL
#undef EVINET_CPU_KERNEL_MATRIX_INL
#else
#define EVINET_CPU_KERNEL_MATRIX_INL
#endif

#include "backend/cpu/activations-inl.hpp"
#include "backend/cpu/cholesky-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Lines of numbers that start as zeros, padded for add_dots to read and to write.
class Lines {
 public:
  void reset(int count, int length) {
    pitch_ = round_up(length + kDotWidth, kGrain<double>);
    std::fill_n(memory_.reserve(count * pitch_ + 1), count * pitch_, 0.0);
  }
  double* operator[](int line) const { return memory_.data() + line * pitch_; }

  /// out(i, j) += the dot product of line i of `left` and line j of `right`, over the entries of `span`. The ends of
  /// the span are widened to whole vectors, so one of the two lines must be zero there.
  static void add_products(const Lines& left, host::RowRange lefts, const Lines& right, int rights, host::RowRange span,
                           const Lines& out, int first_column = 0) {
    const int from = span.begin / kGrain<double> * kGrain<double>;
    std::vector<const double*> starts;
    starts.reserve(lefts.size() + rights);
    for (int i = lefts.begin; i < lefts.end; ++i) starts.push_back(left[i] + from);
    for (int j = 0; j < rights; ++j) starts.push_back(right[j] + from);
    const RowList<double> both(starts);
    // A few right-hand lines stay in cache while all the left-hand ones pass.
    for (int j = 0; j < rights; j += kBlock) {
      add_dots<double>(both.first(lefts.size()), both.subspan(lefts.size() + j, std::min(kBlock, rights - j)),
                       span.end - from, out[lefts.begin] + first_column + j, out.pitch_);
    }
  }

  static constexpr int kBlock = 24;

 private:
  Scratch<double> memory_;
  std::ptrdiff_t pitch_ = 0;
};

class KernelMatrix {
 public:
  KernelResult factorise(const KernelJob& job, Cholesky<double>& cholesky, const Control& control) {
    const KernelSystem system = job.system();
    bind(system.kernel, *job.data.inputs, job.data.rows);
    if (lower_.rows != rows_) lower_ = Matrix(rows_, rows_);
    std::vector<double> ridge(rows_);
    lines_.reset(1, rows_);
    for (int i = 0; i < rows_; ++i) {
      write_line(*job.data.inputs, i, i, lines_[0]);
      std::copy(lines_[0] + i, lines_[0] + rows_, &lower_(i, i));
      for (int j = i; system.groups != nullptr && j < rows_; ++j) lower_(j, i) += system.shared_by(i, j);
      ridge[i] = system.noise_at(i) + kJitter;
    }
    if (control.stopped() || !cholesky.invert(lower_, ridge, true, inverse_) || control.stopped()) return {};

    // The lines are those of V, and last the targets.
    const int slopes = job.slopes();
    lines_.reset(slopes + 1, rows_);
    std::copy_n(job.data.targets->values.begin(), rows_, lines_[slopes]);
    whiten(inverse_.factor, {slopes, slopes + 1});
    weights_.reset(1, rows_);
    for (int i = 0; i < rows_; ++i) add_multiple(whitened_[slopes][i], &inverse_.factor[packed_index(i, 0)], i + 1);

    KernelResult result{.finite = true,
                        .log_det = inverse_.log_det,
                        .weights = {weights_[0], weights_[0] + rows_},
                        .diagonal = inverse_.diagonal,
                        .products = Matrix(slopes + 1, slopes + 1)};
    if (job.with_slopes) {
      result.traces = differentiate(system, *job.data.inputs);
      whiten(inverse_.factor, {0, slopes + 1});
    }
    sums_.reset(slopes + 1, slopes + 1);
    Lines::add_products(whitened_, {0, slopes + 1}, whitened_, slopes + 1, {0, rows_}, sums_);
    for (int p = 0; p <= slopes; ++p) std::copy_n(sums_[p], slopes + 1, &result.products(0, p));
    if (job.with_factor) result.factor = std::move(inverse_.factor);
    return result;
  }

  KernelSums sum(const KernelQuery& query) {
    constexpr int kTile = 96;
    bind(query.kernel, query.stored, query.stored.rows);
    weights_.reset(1, rows_);
    std::ranges::copy(query.weights, weights_[0]);
    KernelSums sums{.vectors = Matrix(query.with_vectors ? query.rows.rows : 0, rows_)};
    for (int first = 0; first < query.rows.rows; first += kTile) {
      const int count = std::min(kTile, query.rows.rows - first);
      lines_.reset(count, rows_);
      for (int i = 0; i < count; ++i) {
        write_line(query.rows, first + i, 0, lines_[i]);
        sums.weighted.push_back(dot(lines_[i], weights_[0]));
      }
      if (!query.factor.empty()) {
        whiten(query.factor, {0, count});
        for (int i = 0; i < count; ++i) sums.explained.push_back(dot(whitened_[i], whitened_[i]));
      }
      const Lines& vectors = query.factor.empty() ? lines_ : whitened_;
      for (int j = 0; query.with_vectors && j < rows_; ++j) {
        for (int i = 0; i < count; ++i) sums.vectors(first + i, j) = vectors[i][j];
      }
    }
    return sums;
  }

 private:
  using V = Vector<double>;
  static constexpr int kStep = kLanes<double>;

  void bind(const KernelView& kernel, const Matrix& stored, int rows) {
    kernel_ = kernel;
    rows_ = rows;
    const int features = kernel.first_feature(kernel.inputs);
    stored_.reset(features, rows);
    for (int j = 0; j < features; ++j) std::copy_n(stored.column(j).begin(), rows, stored_[j]);
  }

  double dot(const double* a, const double* b) const {
    V sum = splat<double>(0);
    for (int at = 0; at < rows_; at += kStep) sum = hn::MulAdd(load(a + at), load(b + at), sum);
    return total<double>(sum);
  }

  void add_multiple(double multiple, const double* HWY_RESTRICT line, int length) {
    double* HWY_RESTRICT weights = weights_[0];
    for (int j = 0; j < length; ++j) weights[j] += multiple * line[j];
  }

  /// The part of u that features `first` to `end` give, between a row of `points` and the stored rows from `at` on.
  HWY_INLINE V distance(const Matrix& points, int row, int at, int first, int end) const {
    V u = splat<double>(0);
    for (int j = first; j < end; ++j) {
      const V difference = load(stored_[j] + at) - splat<double>(points(row, j));
      u = hn::MulAdd(difference * splat<double>(kernel_.rates[j]), difference, u);
    }
    return u;
  }

  /// The value and the slope.
  HWY_INLINE std::array<V, 2> profile(V u) const {
    if (kernel_.profile == Profile::gaussian) {
      const V value = bounded_exp<double>(u * splat<double>(-0.5));
      return {value, value * splat<double>(-0.5)};
    }
    const V r = hn::Sqrt(u * splat<double>(5));
    const V decay = bounded_exp<double>(hn::Neg(r));
    const V linear = hn::MulAdd(r, decay, decay);
    return {hn::MulAdd(u * splat<double>(5.0 / 3), decay, linear), linear * splat<double>(-5.0 / 6)};
  }

  /// The kernel between a row of `points` and the stored rows from `from` on, a factor at a time.
  HWY_NOINLINE void write_line(const Matrix& points, int row, int from, double* line) const {
    from = from / kStep * kStep;
    std::fill(line + from, line + rows_, 1.0);
    for (int factor = 0; factor < kernel_.factors; ++factor) {
      const int first = kernel_.first_feature(kernel_.first_input(factor));
      const int end = kernel_.first_feature(kernel_.first_input(factor + 1));
      const V share = splat<double>(kernel_.shares[factor]);
      const V rest = splat<double>(1) - share;
      for (int at = from; at < rows_; at += kStep) {
        const V value = profile(distance(points, row, at, first, end))[0];
        store<double>(load(line + at) * hn::MulAdd(share, value, rest), line + at);
      }
    }
  }

  /// Makes some lines of `whitened_` M times those of `lines_`.
  void whiten(std::span<const double> factor, host::RowRange lines) {
    whitened_.reset(lines.end, rows_);
    block_.reset(Lines::kBlock, rows_);
    for (int top = 0; top < rows_; top += Lines::kBlock) {
      const int end = std::min(top + Lines::kBlock, rows_);
      for (int i = top; i < end; ++i) std::copy_n(&factor[packed_index(i, 0)], i + 1, block_[i - top]);
      Lines::add_products(lines_, lines, block_, end - top, {0, end}, whitened_, top);
    }
  }

  /// C^-1 = M^T M, as far as each line's diagonal entry.
  void form_inverse() {
    block_.reset(rows_, rows_);
    for (int i = 0; i < rows_; ++i) {
      for (int j = 0; j <= i; ++j) block_[j][i] = inverse_.factor[packed_index(i, j)];
    }
    inverted_.reset(rows_, rows_);
    for (int top = 0; top < rows_; top += Lines::kBlock) {
      const int end = std::min(top + Lines::kBlock, rows_);
      Lines::add_products(block_, {top, end}, block_, end, {top, rows_}, inverted_);
    }
  }

  /// Writes the derivatives of the kernel between row i and each earlier row to `slopes_`. A factor's derivatives are
  /// multiplied by the factors before it on the way up, and by those after it on the way down.
  HWY_NOINLINE void write_slopes(const Matrix& points, int i) {
    const int values = kernel_.noise_parameter();  // The lines from here on hold the factors, and last their product.
    double* product = slopes_[values + kernel_.factors];
    const auto restart = [&] {
      std::fill_n(product, i, 1.0);
      std::fill_n(product + i, kStep, 0.0);
    };
    restart();
    for (int factor = 0; factor < kernel_.factors; ++factor) {
      const int first = kernel_.first_input(factor);
      const int end = kernel_.first_input(factor + 1);
      const V share = splat<double>(kernel_.shares[factor]);
      const V rest = splat<double>(1) - share;
      for (int at = 0; at < i; at += kStep) {
        V u = splat<double>(0);
        for (int input = first; input < end; ++input) {
          const V part = distance(points, i, at, kernel_.first_feature(input), kernel_.ends[input]);
          store<double>(part, slopes_[input] + at);
          u += part;
        }
        const auto [value, slope] = profile(u);
        const V before = load(product + at);
        const V whole = hn::MulAdd(share, value, rest);
        for (int input = first; input < end; ++input)
          store<double>(load(slopes_[input] + at) * (before * share * slope), slopes_[input] + at);
        store<double>(before * share * rest * (value - splat<double>(1)), slopes_[kernel_.inputs + factor] + at);
        store<double>(whole, slopes_[values + factor] + at);
        store<double>(before * whole, product + at);
      }
    }
    restart();
    const auto scale = [&](double* line, const double* by) HWY_ATTR {
      for (int at = 0; at < i; at += kStep) store<double>(load(line + at) * load(by + at), line + at);
    };
    for (int factor = kernel_.factors - 2; factor >= 0; --factor) {
      scale(product, slopes_[values + factor + 1]);
      scale(slopes_[kernel_.inputs + factor], product);
      for (int input = kernel_.first_input(factor); input < kernel_.first_input(factor + 1); ++input)
        scale(slopes_[input], product);
    }
  }

  /// Writes V to `lines_`, and returns the traces.
  std::vector<double> differentiate(const KernelSystem& system, const Matrix& points) {
    form_inverse();
    slopes_.reset(kernel_.noise_parameter() + kernel_.factors + 1, rows_ + kStep);
    const double* weights = weights_[0];
    std::vector<double> traces(kernel_.parameters());
    for (int i = 0; i < rows_; ++i) {
      write_slopes(points, i);
      for (int p = 0; p < kernel_.noise_parameter(); ++p) {
        V trace = splat<double>(0);
        V own = trace;
        double* line = lines_[p];
        for (int at = 0; at < i; at += kStep) {
          const V slope = load(slopes_[p] + at);
          trace = hn::MulAdd(slope, load(inverted_[i] + at), trace);
          own = hn::MulAdd(slope, load(weights + at), own);
          store<double>(hn::MulAdd(slope, splat<double>(weights[i]), load(line + at)), line + at);
        }
        traces[p] += 2 * total<double>(trace);
        line[i] += total<double>(own);
      }
      lines_[kernel_.noise_parameter()][i] = system.noise_at(i) * weights[i];
      traces[kernel_.noise_parameter()] += system.noise_at(i) * inverted_[i][i];
      for (int j = 0; system.groups != nullptr && j < rows_; ++j) {
        lines_[kernel_.group_parameter()][i] += system.shared_by(i, j) * weights[j];
        traces[kernel_.group_parameter()] += system.shared_by(i, j) * inverted_[std::max(i, j)][std::min(i, j)];
      }
    }
    return traces;
  }

  KernelView kernel_;
  int rows_ = 0;
  Matrix lower_;
  host::Inverse inverse_;
  Lines stored_, lines_, whitened_, weights_, block_, inverted_, slopes_, sums_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
