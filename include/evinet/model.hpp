#pragma once
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/metrics.hpp"
#include "evinet/phrase.hpp"
#include "evinet/prediction.hpp"
#include "evinet/summary.hpp"

namespace evinet {

class Table;
struct ModelData;

/// A fitted model. It never changes, so copies are cheap and any number of threads may use one.
class Model {
 public:
  explicit Model(std::shared_ptr<const ModelData> data);

  /// Both throw InputError if the file is damaged, is not a model, or comes from a newer version of Evinet.
  /// The path "-" is standard input. `name` stands for the text in messages.
  [[nodiscard]] static Model load(const std::filesystem::path& path);
  [[nodiscard]] static Model from_json(std::string_view text, std::string_view name = "the model");

  /// If saving fails, an older file at `path` stays as it was.
  void save(const std::filesystem::path& path) const;
  /// The text of the model file.
  [[nodiscard]] std::string to_json() const;
  /// Its field `encoding` alone, which says how columns are read.
  [[nodiscard]] std::string encoding_json() const;

  /// One prediction for each row. Columns are matched by name, and only those that the model uses are needed.
  /// A row's numbers depend neither on the other rows nor on the number of threads.
  [[nodiscard]] Prediction predict(const Table& table, const PredictOptions& options = {}) const;

  /// Scores the predictions on the rows of `table` that have a target.
  [[nodiscard]] Metrics evaluate(const Table& table, const PredictOptions& options = {}) const;

  [[nodiscard]] Summary summary() const;

  /// The model without its committee, and with the best network of at most so many weights as its best; see
  /// Summary::front. Throws InputError if it has none so small.
  [[nodiscard]] Model of_size(int weights) const;

  /// The summary's warnings, with options in another spelling. Those of a model that was loaded keep their flags.
  [[nodiscard]] std::vector<std::string> warnings(const OptionSpelling& spelling) const;

  /// For Evinet's own modules; ModelData is not part of the public API.
  [[nodiscard]] const ModelData& data() const { return *data_; }

 private:
  std::shared_ptr<const ModelData> data_;
};

}  // namespace evinet
