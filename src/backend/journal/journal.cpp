#include "backend/journal/journal.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sstream>

#include "base/files.hpp"
#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

constexpr std::string_view kJournalMagic = "evinet-checkpoint ";
constexpr std::uint32_t kMaxPayloadBytes = 1U << 24U;
/// A killed process loses nothing that it has written; a power cut loses about this much.
constexpr std::chrono::seconds kSyncInterval{5};

std::string record_bytes(const JournalRecord& record) {
  const auto size = static_cast<std::uint32_t>(record.payload.size());
  std::string bytes = std::string(bytes_of(&size)).append(bytes_of(&record.key)).append(record.payload);
  const Digest check = digest(bytes);
  return bytes.append(bytes_of(&check));
}

std::string read_bytes(std::istream& in, std::size_t count) {
  std::string bytes(count, '\0');
  in.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(in.gcount());
  return bytes;
}

/// The first line of `settings` that `others` lacks, or nothing.
std::string first_missing(const std::string& settings, const std::string& others) {
  std::istringstream lines(settings);
  for (std::string line; std::getline(lines, line);) {
    if (("\n" + others).find("\n" + line + "\n") == std::string::npos) return line;
  }
  return {};
}

void check_same_settings(const std::string& path, const std::string& stored, std::span<const std::string> allowed) {
  if (std::ranges::count(allowed, stored) > 0) return;
  const std::string& wanted = allowed.front();
  const std::string theirs = first_missing(stored, wanted);
  std::string difference = theirs.starts_with("--") ? "with " + printable(theirs) : "on other data";
  if (theirs.empty()) difference = "without " + printable(first_missing(wanted, stored));
  throw InputError(path, phrase("this checkpoint is of a run {}.", difference),
                   phrase("Repeat that run, or give {checkpoint} another path."));
}

}  // namespace

std::string read_journal_head(std::istream& in, std::string_view name) {
  std::array<char, 64> line{};
  in.getline(line.data(), line.size());
  const std::string_view first = line.data();
  const auto version = first.starts_with(kJournalMagic) ? parse_exactly<int>(first.substr(kJournalMagic.size())) : 0;
  if (version < 1) {
    throw InputError(std::string(name), phrase("not an Evinet checkpoint, so it was left alone."),
                     phrase("Give {checkpoint} another path."));
  }
  if (version > kCheckpointFormatVersion) {
    throw InputError(std::string(name),
                     phrase("the checkpoint has format version {}, but this Evinet reads versions up to {}.",
                            version.value_or(0), kCheckpointFormatVersion),
                     phrase("Install a newer Evinet."));
  }
  std::optional<JournalRecord> head = read_journal_record(in);
  if (!head)
    throw InputError(std::string(name), phrase("the checkpoint is damaged."), phrase("Delete it to start afresh."));
  return std::move(head->payload);
}

std::optional<JournalRecord> read_journal_record(std::istream& in) {
  std::uint32_t size = 0;
  JournalRecord record;
  const std::string start = read_bytes(in, sizeof size + sizeof record.key);
  if (!in) return std::nullopt;
  std::memcpy(&size, start.data(), sizeof size);
  std::memcpy(record.key.data(), &start[sizeof size], sizeof record.key);
  if (size > kMaxPayloadBytes) return std::nullopt;
  record.payload = read_bytes(in, size);
  const Digest check = digest(start + record.payload);
  if (read_bytes(in, sizeof check) != bytes_of(&check)) return std::nullopt;
  return record;
}

Journal::Journal(std::string path, std::span<const std::string> settings)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a+e"), std::fclose) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(path_, phrase("cannot be used as a checkpoint: {}.", cause),
                     phrase("Give {checkpoint} another path."));
  };
  struct stat status {};
  if (!file_ || ::fstat(::fileno(file_.get()), &status) != 0) refuse(last_error());
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  if (::flock(::fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) refuse("another run is using it");
  in_.open(path_, std::ios::binary);
  if (!in_) refuse(last_error());

  const std::string head =
      fmt::format("{}{}\n{}", kJournalMagic, kCheckpointFormatVersion, record_bytes({.payload = settings.front()}));
  const std::string start = read_bytes(in_, head.size());
  if (start.size() < head.size() && head.starts_with(start)) {
    write(std::string_view(head).substr(start.size()));
    return;
  }
  in_.clear();
  in_.seekg(0);
  check_same_settings(path_, read_journal_head(in_, path_), settings);
  const std::int64_t end = index_records();
  if (in_.bad() || ::ftruncate(::fileno(file_.get()), end) != 0) refuse(last_error());
}

std::int64_t Journal::index_records() {
  std::int64_t end = in_.tellg();
  while (const std::optional<JournalRecord> record = read_journal_record(in_)) {
    offsets_.emplace_back(record->key, end);
    end = in_.tellg();
  }
  std::sort(offsets_.begin(), offsets_.end());
  return end;
}

std::optional<std::string> Journal::find(const Digest& key) {
  const auto found = std::lower_bound(offsets_.begin(), offsets_.end(), std::pair<Digest, std::int64_t>(key, 0));
  if (found == offsets_.end() || found->first != key) return std::nullopt;
  in_.clear();
  in_.seekg(found->second);
  std::optional<JournalRecord> record = read_journal_record(in_);
  if (!record || record->key != key) return std::nullopt;
  return std::move(record->payload);
}

void Journal::append(const std::vector<JournalRecord>& records) {
  std::string bytes;
  for (const JournalRecord& record : records) bytes += record_bytes(record);
  write(bytes);
}

void Journal::write(std::string_view bytes) {
  const auto now = std::chrono::steady_clock::now();
  const bool sync = now - synced_ > kSyncInterval;
  if (sync) synced_ = now;
  if (write_all(::fileno(file_.get()), bytes) && (!sync || ::fdatasync(::fileno(file_.get())) == 0)) return;
  throw std::runtime_error(
      fmt::format("{}: writing the checkpoint failed: {}. Make room and run the same command again; "
                  "it resumes from what was saved.",
                  path_, last_error()));
}

}  // namespace evinet
