#include "backend/journal/codec.hpp"

#include <cstring>
#include <sstream>
#include <tuple>

#include "backend/journal/journal.hpp"

namespace evinet {
namespace {

template <class T, class... Types>
constexpr bool kIsOneOf = (std::is_same_v<std::remove_const_t<T>, Types> || ...);

/// All members of a struct. A structured binding must name every member, so one that is added to a job or a result
/// cannot be forgotten here: move its struct to the branch for that many, and raise kCheckpointFormatVersion.
template <class T>
auto members_of(T& value) {
  if constexpr (kIsOneOf<T, Digest, Precision, Curvature, UnitFactors, WideShape, ChainState>) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kIsOneOf<T, Layer, SampleResult>) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (kIsOneOf<T, TrainProgress, TrainResult, UnitObjective, UnitResult>) {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (kIsOneOf<T, Evidence>) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kIsOneOf<T, WideBlock, SampleProblem>) {
    auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (kIsOneOf<T, Leg>) {
    auto& [a, b, c, d, e, f, g, h, i] = value;
    return std::tie(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kIsOneOf<T, Schedule>) {
    auto& [a, b, c, d, e, f, g] = value;
    return std::tie(a, b, c, d, e, f, g);
  } else {
    static_assert(kIsOneOf<T, Network>);
    auto& [topology, weights, groups, precisions, beta] = value;  // A result's topology is its job's.
    return std::tie(weights, groups, precisions, beta);
  }
}

template <class T>
void pack(std::string& bytes, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    bytes += bytes_of(&value);
  } else if constexpr (requires { value.capacity(); }) {  // A vector.
    pack(bytes, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) pack(bytes, item);
  } else {
    std::apply([&](const auto&... members) { (pack(bytes, members), ...); }, members_of(value));
  }
}

template <class... Values>
std::string packed(const Values&... values) {
  std::string bytes;
  (pack(bytes, values), ...);
  return bytes;
}

struct Unpacker {
  std::string_view bytes;
  bool whole = true;

  template <class T>
  void take(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      whole = whole && bytes.size() >= sizeof value;
      if (!whole) return;
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes.remove_prefix(sizeof value);
    } else {
      std::apply([&](auto&... members) { (take(members), ...); }, members_of(value));
    }
  }
  void take(bool& value) {
    std::uint8_t byte = 0;
    take(byte);
    value = byte != 0;
  }
  template <class T>
  void take(std::vector<T>& values) {
    std::uint32_t count = 0;
    take(count);
    while (whole && values.size() < count) take(values.emplace_back());
  }
};

template <class Result>
std::optional<Result> unpacked(std::string_view bytes) {
  Result result;
  if constexpr (std::is_same_v<Result, TrainResult>) result.network.precisions.clear();
  Unpacker unpacker{bytes};
  unpacker.take(result);
  if (!unpacker.whole || !unpacker.bytes.empty()) return std::nullopt;
  return result;
}

Digest values_digest(const std::vector<double>& values) { return digest(bytes_of(values.data(), values.size())); }

}  // namespace

Digest JobKeys::matrix_digest(const std::shared_ptr<const Matrix>& matrix) {
  if (!matrix) return {};
  if (const auto found = matrices_.find(matrix); found != matrices_.end()) return found->second;
  std::erase_if(matrices_, [](const auto& entry) { return entry.first.expired(); });
  return matrices_[matrix] = digest(packed(matrix->rows, matrix->cols, values_digest(matrix->values)));
}

std::string JobKeys::data_bytes(const DataView& data) {
  const auto& [inputs, targets, noise_weights, rows, likelihood, counted, groups, group_ratios] = data;
  std::string bytes =
      packed(matrix_digest(inputs), matrix_digest(targets), matrix_digest(noise_weights), rows, likelihood);
  // A view without these keeps the key that it has in the checkpoints of version 0.1.
  if (counted != 1) bytes += packed(counted);
  if (data.shares_errors()) bytes += packed(digest(bytes_of(groups->data(), rows)), group_ratios);
  return bytes;
}

std::vector<Digest> JobKeys::of(std::span<const TrainJob> jobs) {
  std::vector<Digest> keys;
  for (const auto& [data, network, seed, input_scale, schedule, progress, budget] : jobs) {
    const std::vector<Layer> layers(network.topology.layers, network.topology.layers + network.topology.count);
    keys.push_back(
        digest(packed('T', layers, network, seed, input_scale, schedule, progress, budget) + data_bytes(data)));
  }
  return keys;
}

std::vector<Digest> JobKeys::of(std::span<const UnitJob> jobs) {
  std::map<const UnitProblem*, std::string> problems;
  std::vector<Digest> keys;
  for (const auto& [problem, activation, theta, objective, budget] : jobs) {
    std::string& shared = problems[problem];
    if (shared.empty()) {
      const auto& [data, precision, residual, basis] = *problem;
      shared =
          packed(values_digest(precision), values_digest(residual), values_digest(basis.values)) + data_bytes(data);
    }
    keys.push_back(digest(packed('U', activation, theta, objective, budget) + shared));
  }
  return keys;
}

std::vector<Digest> JobKeys::of(std::span<const SampleJob> jobs) {
  std::vector<Digest> keys;
  keys.reserve(jobs.size());
  for (const auto& [data, problem, leg, state] : jobs)
    keys.push_back(digest(packed('S', *problem, leg, state) + data_bytes(data)));
  return keys;
}

std::string encode_result(const SampleResult& result) { return packed(result); }

std::string encode_result(const TrainResult& result) { return packed(result); }

std::string encode_result(const UnitResult& result) { return packed(result); }

std::optional<TrainResult> decode_result(std::string_view bytes, const TrainJob& job) {
  std::optional<TrainResult> result = unpacked<TrainResult>(bytes);
  if (!result) return std::nullopt;
  Network& network = result->network;
  network.topology = job.network.topology;
  const bool fits = std::ssize(network.weights) == network.topology.weight_count() &&
                    network.groups == job.network.groups &&
                    network.precisions.size() == job.network.precisions.size() && result->status < TrainStatus::stopped;
  return fits ? result : std::nullopt;
}

std::optional<UnitResult> decode_result(std::string_view bytes, const UnitJob& job) {
  const std::optional<UnitResult> result = unpacked<UnitResult>(bytes);
  const bool fits = result && result->theta.size() == job.theta.size() && result->gradient.size() == job.theta.size();
  return fits ? result : std::nullopt;
}

std::optional<SampleResult> decode_result(std::string_view bytes, const SampleJob& job) {
  const std::optional<SampleResult> result = unpacked<SampleResult>(bytes);
  const std::size_t variables = job.state.position.size();
  const bool fits = result && result->state.position.size() == variables &&
                    result->state.information.size() == variables &&
                    result->draw.size() == job.problem->shape.weights() && result->status == status_at_end(*result);
  return fits ? result : std::nullopt;
}

std::size_t count_checkpoint_results(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  std::ignore = read_journal_head(in, "the checkpoint");
  std::size_t count = 0;
  while (const std::optional<JournalRecord> record = read_journal_record(in)) {
    const std::string& payload = record->payload;
    if (unpacked<TrainResult>(payload) || unpacked<UnitResult>(payload) || unpacked<SampleResult>(payload)) ++count;
  }
  return count;
}

}  // namespace evinet
