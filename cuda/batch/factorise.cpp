#include <algorithm>
#include <cmath>
#include <numeric>

#include "batch/calls.hpp"
#include "kernels/launch.hpp"

namespace evinet::gpu {
namespace {

/// Kernel jobs with the same numbers of rows and of slopes, in a queue's memory.
class Factorisations {
 public:
  Factorisations(Site site, std::span<const int> piece, std::span<const KernelJob> jobs) : queue_(site.queue) {
    const KernelJob& first = jobs[piece.front()];
    batch_ = {.count = static_cast<int>(piece.size()), .rows = first.data.rows, .slopes = first.slopes()};
    const std::size_t count = piece.size();
    queue_.allocate(count, [&](Carver& carver) {
      batch_.systems = carver.take<KernelSystem>(count);
      matrices_ = carver.take<double*>(count);
      inverses_ = carver.take<double*>(count);
      arrays_.clear();
      for (const int index : piece) {
        const KernelJob& job = jobs[index];
        arrays_.push_back({carver.take<int>(job.kernel.ends.size()), carver.take<double>(job.kernel.rates.size()),
                           carver.take<double>(job.kernel.shares.size()), carver.take<int>(job.groups.size())});
      }
      batch_.columns = carver.take<double>(count * batch_.column_area());
      info_ = carver.take<int>(count);
      batch_.weights = carver.take<double>(count * batch_.rows);
      batch_.pivots = carver.take<double>(count * batch_.rows);
      batch_.diagonals = carver.take<double>(count * batch_.rows);
      products_ = carver.take<double>(count * square(batch_.slopes + 1));
      batch_.traces = carver.take<double>(count * batch_.column_area());
      carver.end_mirror();
      whitened_ = carver.take<double>(count * batch_.column_area());
      batch_.matrices = carver.take<double>(count * batch_.area());
      batch_.inverses = carver.take<double>(count * batch_.area());
    });
    for (int slot = 0; slot < batch_.count; ++slot) pack(slot, jobs[piece[slot]], site.residents);
    queue_.send(batch_.systems, info_);
  }

  void run() {
    const int rows = batch_.rows;
    const int count = batch_.count;
    const int width = batch_.slopes + 1;
    const Matrices<double> factors{batch_.inverses, rows, batch_.area()};
    const Matrices<double> columns{batch_.columns, rows, batch_.column_area()};
    const Matrices<double> targets{batch_.columns + batch_.column_area() - rows, rows, batch_.column_area()};
    const Matrices<double> whitened{whitened_, rows, batch_.column_area()};
    Algebra& algebra = queue_.algebra();
    write_covariances(queue_.stream(), batch_);
    algebra.cholesky(matrices_, rows, info_, count);
    algebra.divide(matrices_, inverses_, rows, count);
    write_diagonals(queue_.stream(), batch_);
    algebra.multiply(factors, targets, whitened, {rows, 1, rows}, false, count);
    algebra.multiply(factors.transpose(), whitened, {batch_.weights, rows, rows}, {rows, 1, rows}, false, count);
    if (batch_.slopes > 0) {
      algebra.multiply(factors.transpose(), factors, {batch_.matrices, rows, batch_.area()}, {rows, rows, rows}, false,
                       count);
      write_slopes(queue_.stream(), batch_);
      algebra.multiply(factors, columns, whitened, {rows, width, rows}, false, count);
    }
    algebra.multiply(whitened.transpose(), whitened, {products_, width, square(width)}, {width, width, rows}, false,
                     count);
    queue_.fetch(info_, batch_.traces + count * batch_.column_area());
    queue_.wait();
  }

  KernelResult result(int slot, bool with_factor) {
    if (queue_.mirror(info_)[slot] != 0) return {};
    const int rows = batch_.rows;
    const auto part = [&](double* array, std::int64_t size) {
      const double* first = queue_.mirror(array) + slot * size;
      return std::vector(first, first + size);
    };
    KernelResult result{.weights = part(batch_.weights, rows),
                        .diagonal = part(batch_.diagonals, rows),
                        .products = Matrix(batch_.slopes + 1, batch_.slopes + 1)};
    result.products.values = part(products_, square(batch_.slopes + 1));
    for (const double pivot : part(batch_.pivots, rows)) result.log_det -= 2 * std::log(pivot);
    result.finite = std::isfinite(result.log_det);
    const double* trace = queue_.mirror(batch_.traces) + slot * batch_.column_area();
    for (int p = 0; p < batch_.slopes; ++p, trace += rows)
      result.traces.push_back(std::accumulate(trace, trace + rows, 0.0));
    if (!with_factor) return result;
    const std::vector<double> factor = queue_.download(batch_.inverses + slot * batch_.area(), batch_.area());
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j <= i; ++j) result.factor.push_back(factor[static_cast<std::size_t>(j) * rows + i]);
    }
    return result;
  }

 private:
  struct Arrays {
    int* ends;
    double* rates;
    double* shares;
    int* groups;
  };

  void pack(int slot, const KernelJob& job, const Residents& residents) {
    const auto put = [&](const auto& values, auto* on_device) {
      std::ranges::copy(values, queue_.mirror(on_device));
      return values.empty() ? nullptr : on_device;
    };
    const DeviceData data = residents.find(job.data);
    KernelSystem system = job.system();
    system.kernel.ends = put(job.kernel.ends, arrays_[slot].ends);
    system.kernel.rates = put(job.kernel.rates, arrays_[slot].rates);
    system.kernel.shares = put(job.kernel.shares, arrays_[slot].shares);
    system.groups = put(job.groups, arrays_[slot].groups);
    system.features = data.inputs.doubles;
    system.precisions = data.noise_weights.doubles;
    queue_.mirror(batch_.systems)[slot] = system;
    queue_.mirror(matrices_)[slot] = batch_.matrices + slot * batch_.area();
    queue_.mirror(inverses_)[slot] = batch_.inverses + slot * batch_.area();
    put(job.data.targets->column(0).first(batch_.rows),
        batch_.columns + (slot + 1) * batch_.column_area() - batch_.rows);
  }

  Queue& queue_;
  Covariances batch_;
  std::vector<Arrays> arrays_;
  double** matrices_ = nullptr;
  double** inverses_ = nullptr;
  int* info_ = nullptr;
  double* whitened_ = nullptr;  // M [V y]
  double* products_ = nullptr;
};

}  // namespace

std::vector<KernelResult> factorise(Fleet& fleet, std::span<const KernelJob> jobs, const Control& control) {
  std::vector<Ticket> tickets;
  tickets.reserve(jobs.size());
  for (int index = 0; index < jobs.size(); ++index)
    tickets.push_back({index, {jobs[index].data.rows, jobs[index].slopes()}, &jobs[index].data});
  std::vector<KernelResult> results(jobs.size());
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    if (control.stopped()) return;
    Factorisations factorisations(site, piece, jobs);
    factorisations.run();
    for (int slot = 0; slot < piece.size(); ++slot)
      results[piece[slot]] = factorisations.result(slot, jobs[piece[slot]].with_factor);
  });
  return results;
}

}  // namespace evinet::gpu
