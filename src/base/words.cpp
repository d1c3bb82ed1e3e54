#include "base/words.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

namespace evinet {
namespace {

constexpr std::size_t kLongestShown = 100;  // Bytes.

const utf8proc_uint8_t* code_units(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

/// Bytes that are not UTF-8 come back as they are.
std::string unicode_mapped(std::string_view text, int options) {
  // Putting combining marks in order takes quadratic time, and no name or level is this long.
  if (text.size() > 1000) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(code_units(text), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, &std::free);
  return size < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(result), size);
}

/// Insertions, deletions, replacements and swaps of neighbours that turn one text into the other.
int edit_distance(std::string_view a, std::string_view b) {
  std::vector<int> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = static_cast<int>(i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

/// Whether a character acts on the text around it: a control, a line separator or a change of writing direction.
bool is_control(utf8proc_int32_t point) {
  return point < 0x20 || (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069);
}

/// Moves the first character of `text` to the end of `result`, spelled out if it is a control or not UTF-8.
void move_character(std::string_view& text, std::string& result, Escapes escapes) {
  utf8proc_int32_t point = 0;
  const auto size = utf8proc_iterate(code_units(text), std::ssize(text), &point);
  if (size < 0) point = *code_units(text);
  if (size > 0 && !is_control(point)) {
    result += text.substr(0, size);
  } else if (escapes == Escapes::text && point <= 0xFF) {
    result += fmt::format("\\x{:02x}", point);
  } else {
    result += fmt::format("\\u{:04x}", point);
  }
  text.remove_prefix(size < 0 ? 1 : size);
}

}  // namespace

std::string folded(std::string_view text) {
  if (!is_ascii(text)) {
    return std::string(trimmed(unicode_mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE)));
  }
  std::string result(trimmed(text));
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string normalised(std::string_view text) { return is_ascii(text) ? std::string(text) : unicode_mapped(text, 0); }

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto size = utf8proc_iterate(code_units(text), std::ssize(text), &point);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  while (text.starts_with(' ') || text.starts_with('\t') || text.starts_with(kNoBreakSpace)) {
    text.remove_prefix(text.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(kNoBreakSpace)) {
    text.remove_suffix(text.ends_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  }
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates) {
  const std::string wanted = folded(name).substr(0, kLongestShown);
  std::optional<std::string> nearest;
  int least = 0;
  for (const std::string& candidate : candidates) {
    const std::string key = folded(candidate).substr(0, kLongestShown);
    const int distance = edit_distance(wanted, key);
    const auto shorter = static_cast<int>(std::min(wanted.size(), key.size()));
    const bool contained = key.find(wanted) != std::string::npos || wanted.find(key) != std::string::npos;
    const bool close =
        distance <= (std::max(std::ssize(wanted), std::ssize(key)) + 1) / 3 || (shorter >= 3 && contained);
    if (close && (!nearest || distance < least)) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  const auto nearest = nearest_name(name, candidates);
  return nearest ? fmt::format(" Did you mean {}?", in_quotes(*nearest)) : "";
}

std::string without_controls(std::string_view text, Escapes escapes) {
  std::string result;
  while (!text.empty()) {
    if (text.front() == '\n') {
      result += '\n';
      text.remove_prefix(1);
    } else {
      move_character(text, result, escapes);
    }
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty() && result.size() < kLongestShown) move_character(text, result, Escapes::text);
  return text.empty() ? result : result + "...";
}

std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

std::string quoted_list(std::span<const std::string> names, std::size_t most) {
  std::string listed;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    listed += (listed.empty() ? "" : ", ") + in_quotes(name);
  }
  return names.size() > most ? fmt::format("{} and {} more", listed, names.size() - most) : listed;
}

}  // namespace evinet
