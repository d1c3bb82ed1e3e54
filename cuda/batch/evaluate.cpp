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
  Route route;
  Request pass;  ///< Over the rows, for the sums.
  bool stored_posterior;

  Plan(const EvaluateJob& job, const Variant& variant, Capacity capacity)
      : wanted(job.wanted),
        route(variant, capacity, *job.network, job.data, {.curvature = job.curvature}),
        stored_posterior(!job.posterior.empty()) {
    const Need curved = job.curvature.exact ? Need::hessian : Need::gauss_newton;
    pass = {curvature()       ? curved
            : wanted.gradient ? Need::gradient
                              : Need::nothing,
            job.allow_float && variant.float_passes ? Arithmetic::single : Arithmetic::precise};
  }

  [[nodiscard]] bool uncertainty() const { return wanted.variance || wanted.tangents; }
  [[nodiscard]] bool laplace() const {
    return wanted.evidence || wanted.posterior || (uncertainty() && !stored_posterior);
  }
  [[nodiscard]] bool curvature() const { return laplace() || wanted.curvature || wanted.eigenvalues; }

  [[nodiscard]] Uses uses(int unit_columns) const {
    const bool jacobian = pass.need == Need::gauss_newton && !route.fused(pass);
    return {.curvature = curvature(),
            .hessian = pass.need == Need::hessian,
            .systems = jacobian || wanted.eigenvalues || (laplace() && !route.fused({Need::evidence})),
            .jacobian = jacobian,
            .posteriors = wanted.posterior || uncertainty(),
            .tangents = uncertainty(),
            .unit_columns = unit_columns};
  }

  [[nodiscard]] BucketKey key() const {
    unsigned flags = 0;
    for (const bool flag : {wanted.outputs, wanted.units, wanted.gradient, wanted.curvature, wanted.eigenvalues,
                            wanted.evidence, wanted.posterior, wanted.variance, wanted.tangents,
                            pass.arithmetic == Arithmetic::single, stored_posterior}) {
      flags = 2 * flags + (flag ? 1 : 0);
    }
    return route.key(uses(0).padding(), flags);
  }
};

/// The weight that each link stands for.
std::vector<int> free_weights(const Network& network) {
  std::vector<int> weights;
  weights.reserve(network.weights.size());
  for (int weight = 0; weight < network.weights.size(); ++weight) {
    if (!network.held(weight)) weights.push_back(weight);
  }
  return weights;
}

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
  BucketEvaluation(Site site, std::vector<const EvaluateJob*> jobs, const Control& control, const Variant& variant)
      : control_(control),
        jobs_(std::move(jobs)),
        plan_(*jobs_.front(), variant, site.capacity),
        batch_(site, batch_jobs(), plan_.route, plan_.uses(unit_columns())),
        launch_(batch_.all()),
        results_(jobs_.size()) {
    for (const EvaluateJob* job : jobs_) links_.push_back(free_weights(*job->network));
  }

  std::vector<Evaluation> run() {
    try {
      if (plan_.pass.need != Need::nothing) add_sums();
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
    for (const EvaluateJob* job : jobs_) {
      jobs.push_back({job->network, &job->data, shape_of(*job->network), job->curvature});
    }
    return jobs;
  }

  [[nodiscard]] int unit_columns() const {
    int columns = plan_.wanted.outputs ? topology(0).outputs() : 0;
    for (int slot = 0; plan_.wanted.units && slot < count(); ++slot)
      columns = std::max(columns, topology(slot).unit_count());
    return columns;
  }

  /// Calls `visit(weight, other weight, offset)` for the lower triangle of a matrix over a slot's links. It starts at
  /// `first`, and its columns are `pitch` apart.
  template <class Visit>
  void for_lower_triangle(int slot, std::int64_t first, int pitch, Visit visit) const {
    const std::vector<int>& links = links_[slot];
    for (int column = 0; column < links.size(); ++column, first += pitch) {
      for (int row = column; row < links.size(); ++row) visit(links[row], links[column], first + row);
    }
  }

  /// The same for the slot's P by P matrix.
  template <class Visit>
  void for_lower_triangle(int slot, Visit visit) const {
    for_lower_triangle(slot, slot * batch_.area(), batch_.size(), visit);
  }

  /// Over all weights, with zeros for the held ones.
  [[nodiscard]] std::vector<double> spread(int slot, const double* on_device) const {
    std::vector<double> values(jobs_[slot]->network->weights.size(), 0.0);
    const double* by_link = batch_.queue().mirror(on_device);
    for (const int weight : links_[slot]) values[weight] = *by_link++;
    return values;
  }

  void add_sums() {
    serve(batch_, launch_, plan_.pass, control_);
    if (plan_.wanted.eigenvalues) add_eigenvalues();
    if (plan_.laplace()) serve(batch_, launch_, {Need::evidence}, control_);
    if (plan_.wanted.posterior) add_posteriors();

    const std::span<const Job> summed = batch_.fetch_jobs(true);
    for (int slot = 0; slot < count(); ++slot) {
      const Job& job = summed[slot];
      Evaluation& result = results_[slot];
      result.data_error = job.data_error;
      result.evidence = job.evidence;
      if (plan_.wanted.gradient) result.gradient = spread(slot, job.gradient);
      if (plan_.laplace()) result.shares = spread(slot, job.shares);
      if (!std::isfinite(job.data_error) || (plan_.laplace() && !job.solved)) result.finite = false;
    }
    if (plan_.wanted.curvature) add_curvatures(summed);
  }

  void add_curvatures(std::span<const Job> summed) {
    const std::vector<double> all = batch_.download_curvatures();
    for (int slot = 0; slot < count(); ++slot) {
      const Job& job = summed[slot];
      Matrix& curvature = results_[slot].curvature = Matrix(job.shape.weights, job.shape.weights);
      for_lower_triangle(slot, job.curvature - summed.front().curvature, job.shape.order(),
                         [&](int i, int j, auto at) { curvature(i, j) = curvature(j, i) = all[at]; });
    }
  }

  void add_eigenvalues() {
    decompose_curvature(batch_, launch_, false);
    const std::size_t size = batch_.size();
    const std::vector<double> values = batch_.queue().download(batch_.systems<double>().vectors, count() * size);
    const std::vector<int> info = batch_.queue().download(batch_.arrays().info, count());
    for (int slot = 0; slot < count(); ++slot) {
      const double* first = values.data() + slot * size;
      results_[slot].finite = info[slot] == 0;
      if (info[slot] == 0)
        results_[slot].eigenvalues = unpadded_spectrum({first, first + size}, topology(slot).weight_count());
    }
  }

  void add_posteriors() {
    const std::vector<double> inverses = batch_.queue().download(batch_.arrays().inverses, count() * batch_.area());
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
    batch_.queue().upload(batch_.arrays().inverses, inverses);
  }

  void add_units() {
    const int columns = unit_columns();
    for (int slot = 0; slot < count(); ++slot) {
      if (plan_.wanted.outputs) results_[slot].outputs = Matrix(jobs_[slot]->data.rows, topology(slot).outputs());
      if (plan_.wanted.units) results_[slot].units = Matrix(jobs_[slot]->data.rows, topology(slot).unit_count());
    }
    for_each_run(launch_.tiles, batch_.slabs_at_once(), [&](Run tiles) {
      write_units(launch_, tiles, columns, batch_.arrays().row_values);
      const std::size_t rows = std::size_t{kThreads} * tiles.count;
      const std::vector<double> values = batch_.queue().download(batch_.arrays().row_values, count() * rows * columns);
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
    for_each_run(batch_.slabs(), batch_.slabs_at_once(), [&](Run slabs) {
      if (slabs.first > 0 && control_.stopped()) throw Stopped{};
      const int rows = slabs.count * kThreads;
      const std::int64_t stride = std::int64_t{rows} * size;
      write_jacobian(launch_, JacobianOf::contrasts, slabs, arrays.jacobians);
      batch_.queue().algebra().multiply<double>({arrays.jacobians, rows, stride},
                                                {arrays.inverses, size, batch_.area(), true},
                                                {arrays.tangents, rows, stride}, {rows, size, size}, false, count());
      if (plan_.wanted.variance) add_variances(slabs, outputs);
      if (plan_.wanted.tangents) add_tangents(slabs, outputs);
    });
  }

  void add_variances(Run slabs, int outputs) {
    const int rows = slabs.count * kThreads;
    write_row_norms(launch_, batch_.arrays().tangents, rows, batch_.arrays().row_values);
    const std::vector<double> norms = batch_.queue().download(batch_.arrays().row_values, jobs_.size() * rows);
    const double* tile = norms.data();
    for (Evaluation& result : results_) {
      for (int slab = slabs.first; slab < slabs.first + slabs.count; ++slab, tile += kThreads) {
        put_tile(tile, slab / outputs, result.variance.column(slab % outputs));
      }
    }
  }

  void add_tangents(Run slabs, int outputs) {
    const std::size_t stride = std::size_t{kThreads} * slabs.count * batch_.size();
    const std::vector<double> tangents = batch_.queue().download(batch_.arrays().tangents, count() * stride);
    for (int slot = 0; slot < count(); ++slot) {
      const double* tile = tangents.data() + slot * stride;
      for (const int weight : links_[slot]) {
        for (int slab = slabs.first; slab < slabs.first + slabs.count; ++slab, tile += kThreads) {
          put_tile(tile, slab / outputs, results_[slot].tangents[slab % outputs].column(weight));
        }
      }
    }
  }

  const Control& control_;
  std::vector<const EvaluateJob*> jobs_;
  Plan plan_;
  Batch batch_;
  Launch launch_;
  std::vector<std::vector<int>> links_;
  std::vector<Evaluation> results_;
};

}  // namespace

std::vector<Evaluation> evaluate(Fleet& fleet, std::span<const EvaluateJob> jobs, const Control& control,
                                 const Variant& variant) {
  std::vector<Evaluation> results(jobs.size(), {.finite = false});
  std::vector<Ticket> tickets;
  for (int index = 0; index < jobs.size(); ++index) {
    const EvaluateJob& job = jobs[index];
    if (!host::all_sane(job.network->weights)) continue;
    tickets.push_back({index, Plan(job, variant, fleet.capacity()).key(), &job.data});
  }
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    std::vector<const EvaluateJob*> chosen;
    for (const int index : piece) chosen.push_back(&jobs[index]);
    std::vector<Evaluation> found = BucketEvaluation(site, std::move(chosen), control, variant).run();
    for (int slot = 0; slot < piece.size(); ++slot) results[piece[slot]] = std::move(found[slot]);
  });
  return results;
}

}  // namespace evinet::gpu
