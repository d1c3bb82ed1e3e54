#include <algorithm>
#include <cmath>

#include "backend/host/laplace.hpp"
#include "batch/calls.hpp"
#include "batch/stages.hpp"

namespace evinet::gpu {
namespace {

/// What a job's wishes come to. The jobs of a bucket have the same.
struct Plan {
  Wanted wanted;
  bool exact;
  bool floored;
  bool in_float;
  bool stored_posterior;

  Plan(const EvaluateJob& job, bool float_algebra)
      : wanted(job.wanted),
        exact(job.curvature.exact),
        floored(job.curvature.eigenvalue_floor > 0),
        in_float(job.allow_float && float_algebra),
        stored_posterior(!job.posterior.empty()) {}

  [[nodiscard]] bool uncertainty() const { return wanted.variance || wanted.tangents; }
  [[nodiscard]] bool laplace() const {
    return wanted.evidence || wanted.posterior || (uncertainty() && !stored_posterior);
  }
  [[nodiscard]] bool curvature() const { return laplace() || wanted.curvature || wanted.eigenvalues; }

  [[nodiscard]] std::uint64_t key(const EvaluateJob& job) const {
    return bucket_key(
        *job.network, job.data,
        {wanted.outputs, wanted.units, wanted.gradient, wanted.curvature, wanted.eigenvalues, wanted.evidence,
         wanted.posterior, wanted.variance, wanted.tangents, exact, floored, in_float, stored_posterior});
  }
};

/// The spectrum over all `count` weights from that of the padded matrix. Held weights and padding both add zeros.
std::vector<double> unpadded_spectrum(std::vector<double> values, std::size_t count) {
  std::sort(values.begin(), values.end(), [](double a, double b) { return std::abs(a) > std::abs(b); });
  values.resize(count, 0.0);
  std::sort(values.begin(), values.end());
  return values;
}

/// Copies a tile of one column, from a chunk that came from the device.
void put_tile(const double* tile_values, int tile, std::span<double> column) {
  const int first = tile * kThreads;
  std::copy_n(tile_values, std::clamp(static_cast<int>(column.size()) - first, 0, kThreads), column.data() + first);
}

/// Evaluates one bucket. Every job is chosen throughout, so a slot is a job's place in the piece.
class BucketEvaluation {
 public:
  BucketEvaluation(Site site, std::vector<const EvaluateJob*> jobs, const Control& control, bool float_algebra)
      : control_(control),
        jobs_(std::move(jobs)),
        plan_(*jobs_.front(), float_algebra),
        batch_(site, batch_jobs(), uses(), Arithmetic::precise),
        launch_(batch_.choose(Need::anything)),
        results_(jobs_.size()) {}

  std::vector<Evaluation> run() {
    try {
      if (plan_.curvature() || plan_.wanted.gradient) add_sums();
      if (plan_.wanted.outputs || plan_.wanted.units) add_units();
      if (plan_.uncertainty()) add_uncertainty();
    } catch (const Stopped&) {
      for (Evaluation& result : results_) result.finite = false;
    }
    for (Evaluation& result : results_) {
      if (!result.finite) result = {.finite = false};
    }
    return std::move(results_);
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(jobs_.size()); }
  [[nodiscard]] const Topology& topology(int slot) const { return jobs_[slot]->network->topology; }

  [[nodiscard]] std::vector<BatchJob> batch_jobs() const {
    std::vector<BatchJob> jobs;
    jobs.reserve(jobs_.size());
    for (const EvaluateJob* job : jobs_) jobs.push_back({job->network, &job->data, {.curvature = job->curvature}});
    return jobs;
  }

  [[nodiscard]] int unit_columns() const {
    int columns = plan_.wanted.outputs ? topology(0).outputs() : 0;
    for (int slot = 0; plan_.wanted.units && slot < count(); ++slot)
      columns = std::max(columns, topology(slot).unit_count());
    return columns;
  }

  [[nodiscard]] Uses uses() const {
    return {.curvature = plan_.curvature(),
            .jacobian = plan_.curvature() && !plan_.exact,
            .hessian = plan_.curvature() && plan_.exact,
            .tangents = plan_.uncertainty(),
            .unit_columns = unit_columns()};
  }

  /// Calls `visit(weight, other weight, offset)` for the lower triangle of a slot's P by P matrix over links.
  template <class Visit>
  void for_lower_triangle(int slot, Visit visit) const {
    const std::span<const Link> links = batch_.links(slot);
    for (int column = 0; column < links.size(); ++column) {
      const std::int64_t start = slot * batch_.area() + std::int64_t{column} * batch_.size();
      for (int row = column; row < links.size(); ++row) visit(links[row].weight, links[column].weight, start + row);
    }
  }

  void add_sums() {
    if (!plan_.curvature()) {
      (plan_.in_float ? sum_gradient<float> : sum_gradient<double>)(launch_);
    } else {
      (plan_.exact ? sum_hessian : plan_.in_float ? linearise<float> : linearise<double>)(batch_, launch_, control_);
    }
    if (plan_.wanted.gradient) move_into(&Evaluation::gradient, batch_.download_gradients());
    if (plan_.wanted.curvature) add_curvatures();
    if (plan_.wanted.eigenvalues) add_eigenvalues();
    if (plan_.laplace()) {
      assess(batch_, launch_, plan_.floored);
      move_into(&Evaluation::shares, batch_.download_shares());
    }
    if (plan_.wanted.posterior) add_posteriors();

    const std::vector<Job> summed = batch_.download_jobs();
    for (int slot = 0; slot < count(); ++slot) {
      Evaluation& result = results_[slot];
      result.data_error = summed[slot].data_error;
      result.evidence = summed[slot].evidence;
      if (!std::isfinite(result.data_error) || summed[slot].course.status == TrainStatus::diverged)
        result.finite = false;
    }
  }

  void move_into(std::vector<double> Evaluation::*field, std::vector<std::vector<double>> values) {
    for (int slot = 0; slot < count(); ++slot) results_[slot].*field = std::move(values[slot]);
  }

  void add_curvatures() {
    const std::vector<double> padded = batch_.download_curvatures();
    for (int slot = 0; slot < count(); ++slot) {
      const int weights = topology(slot).weight_count();
      Matrix& curvature = results_[slot].curvature = Matrix(weights, weights);
      for_lower_triangle(slot, [&](int i, int j, auto at) { curvature(i, j) = curvature(j, i) = padded[at]; });
    }
  }

  void add_eigenvalues() {
    decompose_curvature(batch_, launch_, false);
    const std::size_t size = batch_.size();
    const std::vector<double> values = batch_.lane().download(batch_.systems<double>().vectors, count() * size);
    const std::vector<int> info = batch_.lane().download(batch_.arrays().info, count());
    for (int slot = 0; slot < count(); ++slot) {
      const double* first = values.data() + slot * size;
      results_[slot].finite = info[slot] == 0;
      if (info[slot] == 0)
        results_[slot].eigenvalues = unpadded_spectrum({first, first + size}, topology(slot).weight_count());
    }
  }

  void add_posteriors() {
    const std::vector<double> inverses = batch_.lane().download(batch_.arrays().inverses, count() * batch_.area());
    for (int slot = 0; slot < count(); ++slot) {
      std::vector<double>& posterior = results_[slot].posterior;
      posterior.resize(packed_index(topology(slot).weight_count(), 0));
      for_lower_triangle(slot, [&](int i, int j, auto at) { posterior[packed_index(i, j)] = inverses[at]; });
    }
  }

  void upload_posteriors() {
    std::vector<double> inverses(count() * batch_.area(), 0.0);
    for (int slot = 0; slot < count(); ++slot) {
      for_lower_triangle(slot,
                         [&](int i, int j, auto at) { inverses[at] = jobs_[slot]->posterior[packed_index(i, j)]; });
    }
    batch_.lane().upload(batch_.arrays().inverses, inverses);
  }

  void add_units() {
    const int columns = unit_columns();
    for (int slot = 0; slot < count(); ++slot) {
      if (plan_.wanted.outputs) results_[slot].outputs = Matrix(jobs_[slot]->data.rows, topology(slot).outputs());
      if (plan_.wanted.units) results_[slot].units = Matrix(jobs_[slot]->data.rows, topology(slot).unit_count());
    }
    for_each_run(batch_.tiles(), batch_.chunk(), [&](Run tiles) {
      write_units(launch_, tiles, columns, batch_.arrays().row_values);
      const std::size_t rows = std::size_t{kThreads} * tiles.count;
      const std::vector<double> values = batch_.lane().download(batch_.arrays().row_values, count() * rows * columns);
      for (int slot = 0; slot < count(); ++slot) {
        const int filled = std::min(columns, topology(slot).unit_count());
        for (Matrix* matrix : {&results_[slot].outputs, &results_[slot].units}) {  // Both end with the last unit.
          const double* tile =
              values.data() + (static_cast<std::size_t>(slot) * columns + filled - matrix->cols) * rows;
          for (int column = 0; column < matrix->cols; ++column) {
            for (int k = 0; k < tiles.count; ++k, tile += kThreads)
              put_tile(tile, tiles.first + k, matrix->column(column));
          }
        }
      }
    });
  }

  /// A row's tangent is M g, so the tangents of a chunk are the rows of J M^T.
  void add_uncertainty() {
    if (plan_.stored_posterior) upload_posteriors();
    const int outputs = topology(0).outputs();
    for (int slot = 0; slot < count(); ++slot) {
      const int rows = jobs_[slot]->data.rows;
      if (plan_.wanted.variance) results_[slot].variance = Matrix(rows, outputs);
      if (plan_.wanted.tangents) results_[slot].tangents.assign(outputs, Matrix(rows, topology(slot).weight_count()));
    }
    const Batch::Arrays& arrays = batch_.arrays();
    const int size = batch_.size();
    for_each_run(batch_.slabs(), batch_.chunk(), [&](Run slabs) {
      if (slabs.first > 0 && control_.stopped()) throw Stopped{};
      const int rows = slabs.count * kThreads;
      const std::int64_t stride = std::int64_t{rows} * size;
      write_jacobian(launch_, JacobianOf::contrasts, slabs, arrays.jacobians);
      batch_.lane().algebra().multiply<double>({arrays.jacobians, rows, stride},
                                               {arrays.inverses, size, batch_.area(), true},
                                               {arrays.tangents, rows, stride}, {rows, size, size}, false, count());
      if (plan_.wanted.variance) add_variances(slabs, outputs);
      if (plan_.wanted.tangents) add_tangents(slabs, outputs);
    });
  }

  void add_variances(Run slabs, int outputs) {
    const int rows = slabs.count * kThreads;
    write_row_norms(launch_, batch_.arrays().tangents, rows, batch_.arrays().row_values);
    const std::vector<double> norms = batch_.lane().download(batch_.arrays().row_values, jobs_.size() * rows);
    const double* tile = norms.data();
    for (Evaluation& result : results_) {
      for (int slab = slabs.first; slab < slabs.first + slabs.count; ++slab, tile += kThreads) {
        put_tile(tile, slab / outputs, result.variance.column(slab % outputs));
      }
    }
  }

  void add_tangents(Run slabs, int outputs) {
    const std::size_t stride = std::size_t{kThreads} * slabs.count * batch_.size();
    const std::vector<double> tangents = batch_.lane().download(batch_.arrays().tangents, count() * stride);
    for (int slot = 0; slot < count(); ++slot) {
      const double* tile = tangents.data() + slot * stride;
      for (const Link& link : batch_.links(slot)) {
        for (int slab = slabs.first; slab < slabs.first + slabs.count; ++slab, tile += kThreads) {
          put_tile(tile, slab / outputs, results_[slot].tangents[slab % outputs].column(link.weight));
        }
      }
    }
  }

  const Control& control_;
  std::vector<const EvaluateJob*> jobs_;
  Plan plan_;
  Batch batch_;
  Launch launch_;
  std::vector<Evaluation> results_;
};

}  // namespace

std::vector<Evaluation> evaluate(Fleet& fleet, std::span<const EvaluateJob> jobs, const Control& control,
                                 bool float_algebra) {
  std::vector<Evaluation> results(jobs.size(), {.finite = false});
  std::vector<Ticket> tickets;
  for (int index = 0; index < jobs.size(); ++index) {
    const EvaluateJob& job = jobs[index];
    if (host::all_sane(job.network->weights)) tickets.push_back({index, Plan(job, float_algebra).key(job), &job.data});
  }
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    std::vector<const EvaluateJob*> chosen;
    for (const int index : piece) chosen.push_back(&jobs[index]);
    std::vector<Evaluation> found = BucketEvaluation(site, std::move(chosen), control, float_algebra).run();
    for (int slot = 0; slot < piece.size(); ++slot) results[piece[slot]] = std::move(found[slot]);
  });
  return results;
}

}  // namespace evinet::gpu
