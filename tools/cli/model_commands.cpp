// The commands that read a model, and devices.
#include "commands.hpp"
#include "console.hpp"
#include "long_run.hpp"

namespace evinet::cli {
namespace {

Model load_model(const Arguments& arguments) {
  if (arguments.size && arguments.fit.members > 1)
    throw InputError("--size chooses one network, so there is no committee. Drop --size or --members.");
  const Model model = Model::load(arguments.model.value_or("-"));
  return arguments.size ? model.of_size(*arguments.size) : model;
}

Table load_table(const Arguments& arguments) { return read_table(arguments.table.value_or("-"), arguments.read); }

PredictOptions predict_options(const Arguments& arguments) {
  return {.level = arguments.level,
          .members = arguments.fit.members,
          .threads = arguments.fit.threads,
          .quantiles = arguments.quantiles};
}

}  // namespace

int run_predict(const Arguments& arguments) {
  const Model model = load_model(arguments);
  const Table table = load_table(arguments);
  const Prediction prediction = model.predict(table, predict_options(arguments));
  warn(prediction.warnings, arguments.quiet);
  return deliver(arguments,
                 [&](const auto& write) { write_csv(prediction, table, rejoined(table, arguments.keep), write); });
}

int run_evaluate(const Arguments& arguments) {
  const Model model = load_model(arguments);
  const Metrics metrics = model.evaluate(load_table(arguments), predict_options(arguments));
  warn(metrics.warnings, arguments.quiet);
  arguments.json ? print_json(to_json(metrics)) : print(to_text(metrics));
  return kExitDone;
}

int run_explain(const Arguments& arguments) {
  const Explanation explanation =
      explain(load_model(arguments), {arguments.range, arguments.level, arguments.fit.members, arguments.fit.threads});
  warn(explanation.warnings, arguments.quiet);
  arguments.json ? print_json(to_json(explanation)) : print(to_text(explanation));
  return kExitDone;
}

int run_invert(const Arguments& arguments) {
  const Model model = load_model(arguments);
  const Table table = load_table(arguments);
  const Inversion inversion = invert(model, table, arguments.sought, predict_options(arguments));
  warn(inversion.warnings, arguments.quiet);
  return deliver(arguments,
                 [&](const auto& write) { write_csv(inversion, table, rejoined(table, arguments.keep), write); });
}

int run_show(const Arguments& arguments) {
  const Summary summary = load_model(arguments).summary();
  arguments.json ? print_json(to_json(summary)) : print(to_text(summary, Detail::full));
  return kExitDone;
}

int run_report(const Arguments& arguments) {
  const Model model = load_model(arguments);
  const std::string page = arguments.table ? report(model, load_table(arguments)) : report(model);
  return deliver(arguments, [&](const auto& write) { write(page); });
}

int run_export(const Arguments& arguments) {
  const ExportFormat format = export_format_named(arguments.format);
  if (format == ExportFormat::onnx && !arguments.out) throw InputError("ONNX is not text. Add --out FILE.onnx.");
  if (format == ExportFormat::excel && !arguments.out) throw InputError("A workbook is not text. Add --out FILE.xlsx.");
  ExportOptions options{.members = arguments.fit.members, .prefix = arguments.prefix, .plain = arguments.plain};
  if (arguments.precision) options.precision = export_precision_named(*arguments.precision);
  const std::string content = export_model(load_model(arguments), format, options);
  return deliver(arguments, [&](const auto& write) { write(content); });
}

int run_devices(const Arguments& arguments) {
  arguments.json ? print_json(devices_json()) : print(devices_text());
  return kExitDone;
}

}  // namespace evinet::cli
