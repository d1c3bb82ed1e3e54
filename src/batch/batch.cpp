#include "evinet/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "backend/cuda_loader.hpp"
#include "backend/select.hpp"
#include "base/json_text.hpp"
#include "base/parallel.hpp"
#include "batch/lanes.hpp"
#include "batch/one_run.hpp"
#include "batch/result_folder.hpp"
#include "batch/summaries.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"

namespace evinet {
namespace {

/// `wanted`, checked, or else all that are usable.
std::vector<int> gpus_to_fill(std::vector<int> wanted) {
  const std::vector<GpuStatus> gpus = survey_hardware().gpus;
  check_devices(wanted, gpus);
  if (!wanted.empty()) return wanted;
  for (const GpuStatus& gpu : gpus) {
    if (gpu.why_unusable.empty()) wanted.push_back(gpu.number);
  }
  return wanted;
}

}  // namespace

Experiment::Experiment(const std::filesystem::path& file) : plan_(std::make_shared<const Plan>(make_plan(file))) {}

int Experiment::size() const { return plan_->size(); }

void Experiment::list(const std::optional<std::filesystem::path>& out,
                      const std::function<void(std::string_view)>& write) const {
  list_runs(*plan_, out, write);
}

int Experiment::data_set(int run) const { return plan_->cells[plan_->cell_of(run)].data; }

std::string Experiment::parcel(int data_set) const { return pack_data_set(plan_->data.at(data_set)); }

std::string Experiment::task(int run) const {
  const RunSpec spec = plan_->spec(run);
  return json_text(OrderedJson{{"options", options_to_json(spec.options)}, {"split", spec.split}});
}

Resources Experiment::resources(Resources given) const {
  if (!given.threads) given.threads = plan_->resources.threads;
  if (given.device.empty()) given.device = plan_->resources.device;
  check_options({.device = given.device, .threads = given.threads});
  const bool gpu = std::ranges::any_of(plan_->cells, may_use_gpu, &Cell::options);
  return {thread_count(given.threads), gpu ? gpus_to_fill(given.device) : std::vector<int>()};
}

std::string run_task(std::string_view parcel, std::string_view task, const Resources& resources,
                     const Monitor& monitor) {
  const DataSet data = unpack_data_set(parcel);
  const auto json = nlohmann::json::parse(task);
  const RunSpec spec{options_from_json(json.at("options").get<std::string>()), json.at("split")};
  const std::optional<RunRecord> record = do_run(data, spec, resources, monitor);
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
  const Resources machine = experiment_.resources(resources);
  const int threads = thread_count(machine.threads);
  std::vector<LaneJob> jobs;
  for (const int run : pending(threads)) {
    const int cell = plan().cell_of(run);
    jobs.push_back({run, cell, may_use_gpu(plan().cells[cell].options)});
  }
  std::atomic<int> saved = 0;
  const auto work = [&](int run, const Resources& share, const Monitor& own) {
    const RunSpec spec = plan().spec(run);
    const std::optional<RunRecord> record = do_run(plan().data_of(run), spec, share, own);
    if (!record) return false;
    folder_->save(record->key, result_text(*record));
    ++saved;
    // A failure does not show that the runs like it are too small for a GPU.
    return !record->model || record->model->data().record.backend == "cuda";
  };
  fill_machine(jobs, threads, machine.device, work, monitor);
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

BatchSummary Batch::summarise(int threads) { return write_summaries(plan(), folder_->path(), threads); }

}  // namespace evinet
