#include "batch.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "apart.hpp"
#include "evinet/batch.hpp"
#include "evinet/option_table.hpp"

namespace evinet {
namespace {

/// A traceback can keep a Python object alive for long, so the folder is given back on request.
struct ClosableBatch {
  std::unique_ptr<Batch> batch;

  [[nodiscard]] Batch& open() const {
    if (!batch) throw nanobind::value_error("The batch is closed.");
    return *batch;
  }
};

}  // namespace

void bind_batch(nanobind::module_& module) {
  namespace nb = nanobind;
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Experiment>(module, "Experiment")
      .def(nb::init<const std::filesystem::path&>())
      .def("__len__", &Experiment::size)
      .def("resources",
           [](const Experiment& experiment) {
             const Resources all = experiment.resources();
             return nb::make_tuple(all.threads, all.device);
           })
      .def("data_set", &Experiment::data_set)
      .def("task", &Experiment::task)
      .def("parcel", [](const Experiment& experiment, int data_set) {
        const std::string bytes = experiment.parcel(data_set);
        return nb::bytes(bytes.data(), bytes.size());
      });
  nb::class_<BatchSummary>(module, "BatchSummary")
      .def_ro("ok", &BatchSummary::ok)
      .def_ro("failed", &BatchSummary::failed)
      .def_ro("missing", &BatchSummary::missing)
      .def_ro("failures", &BatchSummary::failures)
      .def_ro("warnings", &BatchSummary::warnings)
      .def_ro("text", &BatchSummary::text);
  nb::class_<ClosableBatch>(module, "Batch")
      .def("__init__",
           [](ClosableBatch* self, const Experiment& experiment, const std::filesystem::path& out) {
             new (self) ClosableBatch{std::make_unique<Batch>(experiment, out)};
           })
      .def(
          "pending", [](ClosableBatch& self) { return self.open().pending(); }, Released())
      .def(
          "save", [](ClosableBatch& self, int run, std::string_view result) { self.open().save(run, result); },
          Released())
      .def("save_failure",
           [](ClosableBatch& self, int run, const std::string& cause) { self.open().save_failure(run, cause); })
      .def(
          "summarise", [](ClosableBatch& self) { return self.open().summarise(); }, Released())
      .def("close", [](ClosableBatch& self) { self.batch.reset(); });
  module.attr("max_threads") = kMaxThreads;
  module.def("run_task", [](const nb::bytes& parcel, std::string_view task, int threads, std::vector<int> device,
                            const nb::callable& cancelled) {
    const std::string_view bytes(parcel.c_str(), parcel.size());
    const Resources resources{threads, std::move(device)};
    return run_stoppably([&](const Monitor& monitor) { return run_task(bytes, task, resources, monitor); },
                         [&] { return nb::cast<bool>(cancelled()); });
  });
}

}  // namespace evinet
