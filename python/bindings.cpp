// evinet._core: the public C++ API as it is. The estimators in evinet/ make it convenient.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "apart.hpp"
#include "ask.hpp"
#include "base/files.hpp"
#include "base/words.hpp"
#include "batch.hpp"
#include "evinet/error.hpp"
#include "evinet/export.hpp"
#include "evinet/fit.hpp"
#include "evinet/option_table.hpp"
#include "evinet/report.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace evinet {
namespace {

/// Runs Python's signal handlers. True after Ctrl-C; any other exception from a handler is raised.
bool keyboard_interrupted() {
  if (PyErr_CheckSignals() == 0) return false;
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) == 0) throw nb::python_error();
  PyErr_Clear();
  return true;
}

void translate_input_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const auto [place, cause, remedy, option] = error.fault();
    const nb::object raised =
        nb::module_::import_("evinet._messages").attr("input_error")(place, cause, remedy, option);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

Model fit_interruptibly(const Table& table, std::string_view options_json) {
  const FitOptions options = options_from_json(options_json);
  return run_stoppably([&](const Monitor& monitor) { return fit(table, options, monitor); }, keyboard_interrupted);
}

Table make_table(const std::vector<std::string>& names, const nb::list& columns, const std::vector<bool>& verbatim,
                 const std::string& source) {
  std::vector<NamedColumn> named;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (nb::isinstance<nb::list>(columns[index])) {
      named.push_back({names[index], nb::cast<std::vector<std::string>>(columns[index]), verbatim.at(index)});
      continue;
    }
    const auto array = nb::cast<nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>>(columns[index]);
    const auto view = array.view();
    std::vector<double> values(view.shape(0));
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = view(row);
    named.push_back({names[index], std::move(values)});
  }
  return run_apart([&] { return Table(std::move(named), source); });
}

/// A property that shows a vector as an array, which keeps the vector's owner alive.
template <class Owner, class T>
auto array_of(std::vector<T> Owner::*member) {
  return [member](Owner& owner) { return nb::ndarray<nb::numpy, T>((owner.*member).data(), {(owner.*member).size()}); };
}

void bind_prediction(nb::module_& module) {
  nb::class_<PredictOptions>(module, "PredictOptions")
      .def(nb::init<>())
      .def_rw("level", &PredictOptions::level)
      .def_rw("members", &PredictOptions::members, nb::arg().none())
      .def_rw("threads", &PredictOptions::threads, nb::arg().none())
      .def_rw("sd", &PredictOptions::sd)
      .def_rw("intervals", &PredictOptions::intervals)
      .def_rw("log_density", &PredictOptions::log_density)
      .def_rw("quantiles", &PredictOptions::quantiles);
  nb::class_<TargetPrediction::Quantile>(module, "Quantile")
      .def_ro("probability", &TargetPrediction::Quantile::probability)
      .def_prop_ro("values", array_of(&TargetPrediction::Quantile::values));
  nb::class_<TargetPrediction>(module, "TargetPrediction")
      .def_ro("name", &TargetPrediction::name)
      .def_prop_ro("mean", array_of(&TargetPrediction::mean))
      .def_prop_ro("sd", array_of(&TargetPrediction::sd))
      .def_prop_ro("noise_sd", array_of(&TargetPrediction::noise_sd))
      .def_prop_ro("model_sd", array_of(&TargetPrediction::model_sd))
      .def_prop_ro("lower", array_of(&TargetPrediction::lower))
      .def_prop_ro("upper", array_of(&TargetPrediction::upper))
      .def_prop_ro("log_density", array_of(&TargetPrediction::log_density))
      .def_ro("quantiles", &TargetPrediction::quantiles);
  nb::class_<ClassPrediction>(module, "ClassPrediction")
      .def_ro("name", &ClassPrediction::name)
      .def_ro("labels", &ClassPrediction::labels)
      .def_prop_ro("predicted", array_of(&ClassPrediction::predicted))
      .def(
          "probabilities",
          [](ClassPrediction& classes, std::size_t label) {
            std::vector<double>& values = classes.probabilities.at(label);
            return nb::ndarray<nb::numpy, double>(values.data(), {values.size()});
          },
          nb::rv_policy::reference_internal);
  nb::class_<Prediction>(module, "Prediction")
      .def_ro("targets", &Prediction::targets)
      .def_ro("classes", &Prediction::classes)
      .def_prop_ro("extrapolating", array_of(&Prediction::extrapolating))
      .def_ro("warnings", &Prediction::warnings);
}

void bind_model(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Model>(module, "Model")
      .def_static("load", &Model::load, Released())
      .def("save", &Model::save, Released())
      .def("to_json", &Model::to_json)
      .def("of_size", &Model::of_size)
      .def("encoding_json", &Model::encoding_json)
      .def("__getstate__", &Model::to_json)
      .def("__setstate__", [](Model& model, std::string_view text) { new (&model) Model(Model::from_json(text)); })
      .def("summary_json", [](const Model& model) { return to_json(model.summary()); })
      .def("warnings", &Model::warnings)
      .def("summary_text", [](const Model& model) { return to_text(model.summary()); })
      .def("predict",
           [](const Model& model, const Table& table, const PredictOptions& options) {
             return run_apart([&] { return model.predict(table, options); });
           })
      .def("evaluate_json",
           [](const Model& model, const Table& table, const PredictOptions& options) {
             return run_apart([&] { return to_json(model.evaluate(table, options)); });
           })
      .def(
          "report",
          [](const Model& model, const Table* table) {
            return run_apart([&] { return table == nullptr ? report(model) : report(model, *table); });
          },
          "table"_a.none())
      .def(
          "export",
          [](const Model& model, std::string_view to, std::optional<int> members, std::optional<std::string> prefix,
             bool plain, const std::optional<std::string>& precision) {
            ExportOptions options{.members = members, .plain = plain};
            if (precision) options.precision = export_precision_named(*precision);
            if (prefix) options.prefix = std::move(*prefix);
            const std::string bytes = run_apart([&] { return export_model(model, export_format_named(to), options); });
            return nb::bytes(bytes.data(), bytes.size());
          },
          "to"_a, "members"_a.none(), "prefix"_a.none(), "plain"_a, "precision"_a.none());
}

}  // namespace
}  // namespace evinet

NB_MODULE(_core, module) {
  using namespace evinet;
  // A model that a program still holds when it exits is no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = EVINET_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  nb::register_exception_translator(translate_input_error);  // The later one goes first.

  nb::class_<Phrase>(module, "Phrase").def("text", &Phrase::text).def("options", &Phrase::options);

  nb::class_<OptionInfo>(module, "OptionInfo")
      .def_ro("name", &OptionInfo::name)
      .def_ro("flag", &OptionInfo::flag)
      .def_ro("help", &OptionInfo::help)
      .def_ro("allowed", &OptionInfo::allowed);
  nb::class_<Table>(module, "Table")
      .def(nb::new_(&make_table))
      .def("names",
           [](const Table& table) {
             std::vector<std::string> names(table.columns());
             for (int column = 0; column < table.columns(); ++column) names[column] = table.name(column);
             return names;
           })
      .def("texts", [](const Table& table, int column) {
        std::vector<std::string> texts(table.rows());
        for (int row = 0; row < table.rows(); ++row) texts[row] = table.text(row, column);
        return texts;
      });
  bind_prediction(module);
  bind_model(module);
  bind_batch(module);
  bind_questions(module);

  module.def("option_table", [] { return option_table(); });
  module.def("usable_cores", [] { return thread_count(std::nullopt); });
  module.def("folded", &folded);
  module.def("read_table", [](const std::string& path) {
    return run_apart([&] { return read_table(path, {.needs_rows = false}); });
  });
  module.def("fit", &fit_interruptibly);
  module.def("write_file", [](const std::filesystem::path& path, const nb::bytes& content) {
    write_file(path, {content.c_str(), content.size()});
  });
}
