#pragma once
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

// A checkpoint file is the line "evinet-checkpoint VERSION" and then records, each
//
//   size (4 bytes) | key (16) | payload (size) | digest of those three (16)
//
// The first record's payload says what run the file belongs to, one setting on each line. Records are only appended.
namespace evinet {

constexpr int kCheckpointFormatVersion = 1;

struct JournalRecord {
  Digest key{};
  std::string payload;
};

/// Reads the first line and the first record, and returns that record's payload. Throws InputError, which starts with
/// `name`, if the stream is not a checkpoint of a known version.
[[nodiscard]] std::string read_journal_head(std::istream& in, std::string_view name);

/// The next record, or nothing at the end of the stream or at a record that is torn or damaged.
[[nodiscard]] std::optional<JournalRecord> read_journal_record(std::istream& in);

/// An open checkpoint file, locked against other runs. It keeps in memory only where earlier runs' records lie.
class Journal {
 public:
  /// Starts the file with the first of `settings` if it is absent or empty. Otherwise checks that it has one of them,
  /// and cuts off a torn tail.
  Journal(std::string path, std::span<const std::string> settings);

  /// The payload that an earlier run stored under `key`.
  [[nodiscard]] std::optional<std::string> find(const Digest& key);
  void append(const std::vector<JournalRecord>& records);

 private:
  /// Returns where the last whole record ends.
  std::int64_t index_records();
  void write(std::string_view bytes);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;  ///< Used only through its descriptor.
  std::ifstream in_;
  std::vector<std::pair<Digest, std::int64_t>> offsets_;  ///< Sorted.
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace evinet
