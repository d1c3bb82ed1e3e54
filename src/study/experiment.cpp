#include "evinet/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "backend/cuda_loader.hpp"
#include "backend/select.hpp"
#include "base/json_text.hpp"
#include "base/parallel.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "options/fields.hpp"
#include "study/one_run.hpp"
#include "study/result_folder.hpp"
#include "study/scheduler.hpp"

namespace evinet {
namespace {

bool any_may_use_gpu(const Plan& plan) { return std::ranges::any_of(plan.cells, may_use_gpu, &Cell::options); }

}  // namespace

Experiment::Experiment(const std::filesystem::path& file) : plan_(std::make_shared<const Plan>(make_plan(file))) {}

int Experiment::size() const { return plan_->size(); }

int Experiment::data_set(int run) const { return plan_->cells[plan_->cell_of(run)].data; }

std::string Experiment::parcel(int data_set) const { return pack_data_set(plan_->data.at(data_set)); }

std::string Experiment::task(int run) const {
  const RunSpec spec = plan_->spec(run);
  return json_text(OrderedJson{{"options", options_to_json(spec.options)}, {"split", spec.split}});
}

Resources Experiment::requested(Resources given) const {
  if (!given.threads) given.threads = plan_->resources.threads;
  if (given.device.empty()) given.device = plan_->resources.device;
  check_options({.device = given.device, .threads = given.threads});
  if (!any_may_use_gpu(*plan_)) given.device.clear();
  if (!given.device.empty()) check_devices(given.device, survey_hardware().gpus);
  return {thread_count(given.threads), given.device};
}

Resources Experiment::resources(Resources given) const {
  Resources all = requested(std::move(given));
  if (all.device.empty() && any_may_use_gpu(*plan_)) all.device = usable_gpus();
  return all;
}

std::string run_task(std::string_view parcel, std::string_view task, const Resources& resources,
                     const Monitor& monitor) {
  const DataSet data = unpack_data_set(parcel);
  const auto json = nlohmann::json::parse(task);
  const RunSpec spec{options_from_json(json.at("options").get<std::string>()), json.at("split")};
  const std::optional<RunRecord> record = do_run(data, spec, {resources.threads, resources.device, monitor});
  if (!record) throw std::runtime_error("The run was stopped before it ended.");
  return result_text(*record);
}

Batch::Batch(const Experiment& experiment, const std::filesystem::path& out)
    : experiment_(experiment), folder_(std::make_unique<ResultFolder>(out, plan())) {}

Batch::~Batch() = default;

std::vector<int> Batch::pending(int threads) const {
  constexpr int kDone = -1;
  std::vector<int> runs(plan().size());
  parallel_for(plan().size(), threads, [&](int run, int) {
    runs[run] = status_of(load_result(folder_->path(), plan().key(run))) == RunStatus::ok ? kDone : run;
  });
  std::erase(runs, kDone);
  std::ranges::stable_sort(runs, {}, [&](int run) {
    const Cell& cell = plan().cells[plan().cell_of(run)];
    return static_cast<double>(run - cell.first) / cell.runs;
  });
  return runs;
}

int Batch::run(const Resources& resources, const Monitor& monitor) {
  const Resources machine = experiment_.requested(resources);
  Study study{.noun = "runs", .threads = thread_count(machine.threads)};
  for (const int run : pending(study.threads)) {
    const int cell = plan().cell_of(run);
    study.jobs.push_back({run, cell, plan().cells[cell].options.backend == BackendName::cuda});
  }
  study.gpus = [&] {
    std::vector<std::vector<int>> one_each;
    for (const int number : experiment_.resources(machine).device) one_each.push_back({number});
    return one_each;
  };
  std::atomic<int> saved = 0;
  study.work = [&](int run, const Share& share) {
    const std::optional<RunRecord> record = do_run(plan().data_of(run), plan().spec(run), share);
    if (!record) return;
    folder_->save(record->key, result_text(*record));
    ++saved;
  };
  run_study(study, monitor);
  return saved;
}

void Batch::save(int run, std::string_view result) {
  const std::string key = plan().key(run);
  if (!parse_result(result, key, "A worker's result")) {
    throw std::runtime_error(fmt::format("What came back for run {} is damaged, or is another run's result.", run));
  }
  folder_->save(key, result);
}

void Batch::save_failure(int run, const std::string& cause) {
  const RunRecord record = failed_run(plan().data_of(run), plan().spec(run), cause);
  folder_->save(record.key, result_text(record));
}

}  // namespace evinet
