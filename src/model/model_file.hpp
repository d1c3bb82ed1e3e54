#pragma once
#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "model/model_data.hpp"

namespace evinet {

constexpr int kModelFormatVersion = 2;
constexpr std::size_t kMaxModelBytes = std::size_t{4} << 30U;
constexpr int kMaxJsonDepth = 16;
constexpr int kMaxJsonValues = 10'000'000;

inline constexpr std::array<std::string_view, 3> kStopReasonNames = {"finished", "time_limit", "interrupted"};

[[nodiscard]] std::string model_text(const ModelData& model);
[[nodiscard]] std::string encoding_text(const Encoding& encoding);

/// Throws InputError, which starts with `name`, for anything but a whole model file of a version that it knows.
[[nodiscard]] ModelData parse_model(std::string_view text, std::string_view name);

/// `text`, a JSON object, with its checksum made to match its content. Tests reach the checks behind it this way.
/// Throws InputError for other text.
[[nodiscard]] std::string with_checksum(std::string_view text);

/// Throws InputError, with the fault as a phrase, unless the parts of `model` fit each other and are safe to use.
void check_model(const ModelData& model);
/// The same for the encoding alone.
void check_encoding(const Encoding& encoding);

}  // namespace evinet
