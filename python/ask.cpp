#include "ask.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "apart.hpp"
#include "evinet/ask.hpp"
#include "evinet/option_table.hpp"
#include "evinet/suggest.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace evinet {
namespace {

/// Ctrl-C stops the work, and is then raised.
Suggestions suggest_interruptibly(const Table& table, std::string_view options_json, const SuggestOptions& options) {
  const FitOptions fit = options_from_json(options_json);
  const auto raise_signals = [] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    return false;
  };
  return run_stoppably([&](const Monitor& monitor) { return suggest(table, fit, options, monitor); }, raise_signals);
}

void bind_suggest(nb::module_& module) {
  nb::class_<Range>(module, "Range")
      .def(nb::new_([](std::string column, double low, double high, std::optional<double> step,
                       std::vector<std::string> values) {
             return Range{std::move(column), low, high, step, std::move(values)};
           }),
           "column"_a, "low"_a, "high"_a, "step"_a.none(), "values"_a)
      .def("of", [](Range range, std::string column) {
        range.column = std::move(column);
        return range;
      });
  nb::class_<Setting>(module, "Setting").def(nb::new_([](std::string column, std::string value) {
    return Setting{std::move(column), std::move(value)};
  }));
  nb::class_<SuggestOptions>(module, "SuggestOptions")
      .def(nb::init<>())
      .def_rw("goal", &SuggestOptions::goal)
      .def_rw("count", &SuggestOptions::count)
      .def_rw("range", &SuggestOptions::range)
      .def_rw("fix", &SuggestOptions::fix)
      .def_rw("require", &SuggestOptions::require)
      .def_rw("candidates", &SuggestOptions::candidates)
      .def_rw("level", &SuggestOptions::level);
  nb::class_<Suggestions>(module, "Suggestions")
      .def_ro("runs", &Suggestions::runs)
      .def_ro("is_number", &Suggestions::is_number)
      .def_ro("prediction", &Suggestions::prediction)
      .def_ro("candidate_rows", &Suggestions::candidate_rows)
      .def_ro("warnings", &Suggestions::warnings);
  module.def("parse_range", &parse_range);
  module.def("suggest", &suggest_interruptibly);
}

}  // namespace

void bind_questions(nb::module_& module) {
  bind_suggest(module);
  nb::class_<TargetMatrices>(module, "TargetMatrices")
      .def_ro("warnings", &TargetMatrices::warnings)
      .def(
          "values",
          [](TargetMatrices& own, std::size_t target) {
            std::vector<double>& values = own.targets.at(target);
            return nb::ndarray<nb::numpy, double>(values.data(), {values.size()});
          },
          nb::rv_policy::reference_internal);
  nb::class_<Inversion>(module, "Inversion")
      .def_ro("column", &Inversion::column)
      .def_ro("mean", &Inversion::mean)
      .def_ro("lower", &Inversion::lower)
      .def_ro("upper", &Inversion::upper)
      .def_ro("flags", &Inversion::flags)
      .def_ro("warnings", &Inversion::warnings);
  // Each takes its members, threads and level as predict does.
  module.def(
      "predict_covariance", [](const Model& model, const Table& table, const PredictOptions& options, bool noise) {
        return run_apart([&] { return predict_covariance(model, table, {noise, options.members, options.threads}); });
      });
  module.def("sample_targets", [](const Model& model, const Table& table, const PredictOptions& options, bool noise,
                                  int count, std::uint64_t seed) {
    return run_apart([&] {
      return sample_targets(model, table, count, seed, {noise, options.members, options.threads});
    });
  });
  module.def("predict_gradient", [](const Model& model, const Table& table, const PredictOptions& options) {
    return run_apart(
        [&] { return predict_gradient(model, table, {.members = options.members, .threads = options.threads}); });
  });
  module.def("explain_json", [](const Model& model, const std::vector<Range>& range, const PredictOptions& options) {
    return run_apart([&] { return to_json(explain(model, {range, options.level, options.members, options.threads})); });
  });
  module.def("invert",
             [](const Model& model, const Table& table, const std::string& column, const PredictOptions& options) {
               return run_apart([&] { return invert(model, table, column, options); });
             });
}

}  // namespace evinet
