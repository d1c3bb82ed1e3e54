#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "c/guard.hpp"
#include "c/handles.hpp"
#include "c/json_options.hpp"
#include "evinet/export.hpp"
#include "evinet/report.hpp"

namespace evinet::c {
namespace {

const Model& model_of(const evinet_model* model) { return needed(model, "model")->model; }

void check_format(const std::string& format, const std::vector<std::string>& formats) {
  if (std::ranges::count(formats, format) > 0) return;
  throw InputError(phrase("{format} is {}, but must be one of {}.", in_quotes(format), quoted_list(formats)));
}

}  // namespace

extern "C" {

evinet_status evinet_model_load(const char* path, evinet_model** model) {
  return guarded(model, [&] { return Model::load(needed(path, "path")); });
}

evinet_status evinet_model_save(const evinet_model* model, const char* path) {
  return guarded([&] { model_of(model).save(needed(path, "path")); });
}

evinet_status evinet_model_from_json(const char* text, size_t bytes, evinet_model** model) {
  return guarded(model, [&] { return Model::from_json({needed(text, "text"), bytes}); });
}

evinet_status evinet_model_to_json(const evinet_model* model, evinet_result** result) {
  return guarded(result, [&] { return evinet_result{.text = model_of(model).to_json()}; });
}

evinet_status evinet_model_of_size(const evinet_model* model, int size, evinet_model** smaller) {
  return guarded(smaller, [&] { return model_of(model).of_size(size); });
}

evinet_status evinet_model_predict(const evinet_model* model, const evinet_table* table, const char* options,
                                   evinet_result** result) {
  return guarded(result, [&] {
    PredictOptions own;
    read_options(options, {{"level", &own.level},
                           {"quantiles", &own.quantiles},
                           {"members", &own.members},
                           {"threads", &own.threads},
                           {"sd", &own.sd},
                           {"intervals", &own.intervals},
                           {"log_density", &own.log_density}});
    evinet_result columns;
    columns.add(model_of(model).predict(needed(table, "table")->table(), own));
    return columns;
  });
}

evinet_status evinet_model_evaluate(const evinet_model* model, const evinet_table* table, const char* options,
                                    evinet_result** result) {
  return guarded(result, [&] {
    PredictOptions own;
    std::string format = "json";
    read_options(options,
                 {{"format", &format}, {"level", &own.level}, {"members", &own.members}, {"threads", &own.threads}});
    check_format(format, {"json", "text"});
    const Metrics metrics = model_of(model).evaluate(needed(table, "table")->table(), own);
    return evinet_result{format == "json" ? to_json(metrics) : to_text(metrics), metrics.warnings};
  });
}

evinet_status evinet_model_summary(const evinet_model* model, const char* options, evinet_result** result) {
  return guarded(result, [&] {
    std::string format = "json";
    read_options(options, {{"format", &format}});
    check_format(format, {"json", "text", "full"});
    Summary summary = model_of(model).summary();
    summary.warnings = model_of(model).warnings(as_key);
    const Detail detail = format == "full" ? Detail::full : Detail::brief;
    return evinet_result{format == "json" ? to_json(summary) : to_text(summary, detail), summary.warnings};
  });
}

evinet_status evinet_model_export(const evinet_model* model, const char* options, evinet_result** result) {
  return guarded(result, [&] {
    ExportOptions own;
    std::optional<std::string> to;
    std::optional<std::string> precision;
    read_options(options, {{"to", &to},
                           {"members", &own.members},
                           {"plain", &own.plain},
                           {"precision", &precision},
                           {"prefix", &own.prefix}});
    if (precision) own.precision = export_precision_named(*precision);
    if (!to) throw InputError(phrase("No format is given."), phrase("Name one with {to}."));
    return evinet_result{.text = export_model(model_of(model), export_format_named(*to), own)};
  });
}

evinet_status evinet_model_report(const evinet_model* model, const evinet_table* table, const char* options,
                                  evinet_result** result) {
  return guarded(result, [&] {
    read_options(options, {});
    return evinet_result{.text = table == nullptr ? report(model_of(model)) : report(model_of(model), table->table())};
  });
}

void evinet_model_free(evinet_model* model) { delete model; }

}  // extern "C"
}  // namespace evinet::c
