#include "study/result_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/phrase.hpp"
#include "model/model_file.hpp"

namespace evinet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResultsFolder = "runs";

void refuse_to_replace_inputs(const fs::path& output, const Plan& plan) {
  std::vector<fs::path> inputs = {plan.file};
  for (const DataSet& data : plan.data) std::ranges::copy(data.files(), std::back_inserter(inputs));
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (!fs::equivalent(output, input, ignored)) continue;
    throw InputError(phrase("The batch would replace {}, which the experiment reads.", input.string()),
                     phrase("Choose another {out}."));
  }
}

}  // namespace

std::string result_path(std::string_view key) { return fmt::format("{}/{}.json", kResultsFolder, key); }

std::optional<RunRecord> load_result(const fs::path& out, const std::string& key) {
  const fs::path path = out / result_path(key);
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > kMaxModelBytes) return std::nullopt;
  return parse_result(read_file(path, kMaxModelBytes), key, path.string());
}

ResultFolder::ResultFolder(fs::path out, const Plan& plan) : path_(std::move(out)) {
  if (path_.empty() || path_ == "-") throw InputError(phrase("{out} must name a folder for the results."));
  const fs::path results = path_ / kResultsFolder;
  const auto unwritable = [&](const std::string& cause) {
    return InputError(path_.string(), phrase("cannot hold the results: {}.", cause), phrase("Choose another {out}."));
  };
  for (const std::string_view name : {kRunsFile, kSummaryFile, kPageFile}) refuse_to_replace_inputs(path_ / name, plan);
  std::error_code error;
  fs::create_directories(results, error);
  if (error) throw unwritable(error.message());
  for (const std::string_view name : {kRunsFile, kSummaryFile, kPageFile}) check_writable(path_ / name);

  lock_ = ::open((results / ".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) throw unwritable(last_error());
  // Some cluster file systems have no locks. Two batches there would repeat runs, but could not spoil a result.
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(lock_);
    throw InputError(phrase("Another batch is using {}.", path_.string()),
                     phrase("Wait for it, or choose another {out}."));
  }
  remove_unfinished_files(results);
}

ResultFolder::~ResultFolder() { ::close(lock_); }

void ResultFolder::save(const std::string& key, std::string_view text) const {
  // Waiting for the disk can take longer than a small run. A file that a power cut spoils fails its checksum.
  write_file(path_ / result_path(key), text, Sync::no);
}

}  // namespace evinet
