#pragma once
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "base/bytes.hpp"

// Jobs as keys, and results as bytes.
namespace evinet {

/// Digests of all that decides a job's result. A matrix is read once for as long as it lives.
class JobKeys {
 public:
  [[nodiscard]] std::vector<Digest> of(std::span<const TrainJob> jobs);
  [[nodiscard]] std::vector<Digest> of(std::span<const UnitJob> jobs);
  [[nodiscard]] std::vector<Digest> of(std::span<const SampleJob> jobs);

 private:
  std::string data_bytes(const DataView& data);
  Digest matrix_digest(const std::shared_ptr<const Matrix>& matrix);

  std::map<std::weak_ptr<const Matrix>, Digest, std::owner_less<>> matrices_;
};

[[nodiscard]] std::string encode_result(const TrainResult& result);
[[nodiscard]] std::string encode_result(const UnitResult& result);
[[nodiscard]] std::string encode_result(const SampleResult& result);

/// Nothing unless `bytes` hold a result that fits `job`.
[[nodiscard]] std::optional<TrainResult> decode_result(std::string_view bytes, const TrainJob& job);
[[nodiscard]] std::optional<UnitResult> decode_result(std::string_view bytes, const UnitJob& job);
[[nodiscard]] std::optional<SampleResult> decode_result(std::string_view bytes, const SampleJob& job);

/// Reads a checkpoint from memory as a resumed run would, and counts the results in it. Throws InputError if it is not
/// a checkpoint.
[[nodiscard]] std::size_t count_checkpoint_results(std::string_view bytes);

}  // namespace evinet
