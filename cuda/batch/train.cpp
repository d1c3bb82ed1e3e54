#include <algorithm>
#include <numeric>

#include "backend/host/trainer.hpp"
#include "batch/calls.hpp"
#include "batch/stages.hpp"

namespace evinet::gpu {
namespace {

Uses uses_of(const Route& route, const Schedule& schedule) {
  const bool damped = schedule.optimizer == Optimizer::levenberg_marquardt;
  const bool jacobian = (damped || !schedule.curvature.exact) && !route.always_fused(Need::gauss_newton);
  return {.curvature = true,
          .hessian = schedule.curvature.exact,
          .systems = jacobian || !route.always_fused(Need::evidence),
          .jacobian = jacobian};
}

/// Trains a bucket in rounds. In a round the host has each job's request served, all that are alike at once, and the
/// solve kernel then takes each job as far as it can alone: through a whole damped step, or several line searches. So
/// no job holds another up, and the host waits once, to learn the next requests.
void run_rounds(Batch& batch, const Control& control) {
  const Services services = batch.route().services();
  Launch active = batch.all();
  std::vector<int> order(active.chosen.count);
  std::iota(order.begin(), order.end(), 0);
  while (!control.stopped()) {
    batch.queue().stage("solve", [&] { steer_jobs(active, services, batch.requests()); });
    const std::span<const Request> requests = batch.fetch_requests();
    std::erase_if(order, [&](int job) { return requests[job].need == Need::nothing; });
    if (order.empty()) return;
    std::ranges::stable_sort(order, {}, [&](int job) { return Requests::kind(requests[job]); });
    active = batch.choose(order);

    for (auto first = order.begin(), end = first; first != order.end(); first = end) {
      const Request request = requests[*first];
      end = std::find_if(first, order.end(), [&](int job) { return requests[job] != request; });
      Launch alike = active;
      alike.chosen.indices += first - order.begin();
      alike.chosen.count = static_cast<int>(end - first);
      if (!services.requests.has(request)) serve(batch, alike, request, control);
    }
  }
}

TrainResult unpack(const Queue& queue, const Job& trained, const Network& start) {
  const double* weights = queue.mirror(trained.weights);
  const Precision* precisions = queue.mirror(trained.precisions);
  Network network{start.topology,
                  {weights, weights + trained.shape.weights},
                  start.groups,
                  {precisions, precisions + trained.group_count},
                  trained.beta};
  return host::result_of(trained.course, std::move(network), trained.evidence);
}

}  // namespace

std::vector<TrainResult> train(Fleet& fleet, std::span<const TrainJob> jobs, const Control& control,
                               const Variant& variant) {
  const auto report = [&](std::size_t count) {
    if (control.finished && count > 0) control.finished(static_cast<int>(count));
  };
  const auto route_of = [&](const TrainJob& job) {
    return Route(variant, fleet.capacity(), job.network, job.data, job.schedule);
  };
  std::vector<TrainResult> results(jobs.size());
  std::vector<Ticket> tickets;
  tickets.reserve(jobs.size());
  for (int index = 0; index < jobs.size(); ++index) {
    const TrainJob& job = jobs[index];
    if (!host::all_sane(job.network.weights)) {
      results[index] = {.network = job.network, .progress = job.progress, .status = TrainStatus::diverged};
      continue;
    }
    const Route route = route_of(job);
    tickets.push_back({index, route.key(uses_of(route, job.schedule).padding(), 0), &job.data});
  }
  report(jobs.size() - tickets.size());

  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    std::vector<BatchJob> members;
    members.reserve(piece.size());
    for (const int index : piece) {
      const TrainJob& job = jobs[index];
      members.push_back({&job.network, &job.data, shape_of(job.network), job.schedule.curvature, &job});
    }
    const Route route = route_of(jobs[piece.front()]);
    Batch batch(site, members, route, uses_of(route, jobs[piece.front()].schedule));
    try {
      run_rounds(batch, control);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): a course that is not done was stopped.
    }
    const std::span<const Job> trained = batch.fetch_jobs(false);
    for (int slot = 0; slot < piece.size(); ++slot) {
      results[piece[slot]] = unpack(site.queue, trained[slot], *members[slot].network);
    }
    report(piece.size());
  });
  return results;
}

}  // namespace evinet::gpu
