#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "study/plan.hpp"
#include "study/result_file.hpp"

namespace evinet {

inline constexpr std::string_view kRunsFile = "runs.csv";
inline constexpr std::string_view kSummaryFile = "summary.csv";
inline constexpr std::string_view kPageFile = "report.html";

/// Where in the folder the result of the run `key` lies.
[[nodiscard]] std::string result_path(std::string_view key);

/// Nothing if the result is absent or damaged.
[[nodiscard]] std::optional<RunRecord> load_result(const std::filesystem::path& out, const std::string& key);

/// The right to write an experiment's folder. The system takes it back if the process is killed.
class ResultFolder {
 public:
  /// Throws InputError as Batch's constructor says.
  ResultFolder(std::filesystem::path out, const Plan& plan);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Any number of threads may call it.
  void save(const std::string& key, std::string_view text) const;

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace evinet
