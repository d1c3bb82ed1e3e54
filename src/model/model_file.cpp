#include "model/model_file.hpp"

#include <fmt/core.h>

#include "base/phrase.hpp"
#include "model/stored_json.hpp"

namespace evinet {
namespace {

using FileJson = nlohmann::json;

constexpr std::string_view kFormatName = "evinet-model";

/// Counts brackets and commas before parsing, since a parsed value takes far more memory than its text.
void check_json_limits(std::string_view text, const std::string& name, const Phrase& remedy) {
  const auto refuse = [&](std::string_view verb, int limit, std::string_view noun) {
    throw InputError(name, phrase("its JSON {} more than the limit of {} {}.", verb, limit, noun), remedy);
  };
  int depth = 0;
  int values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') quoted = !quoted;
    if (letter == '\\') ++at;
    if (quoted) continue;
    const bool opens = letter == '[' || letter == '{';
    if (opens && ++depth > kMaxJsonDepth) refuse("is nested", kMaxJsonDepth, "levels deep");
    if (letter == ']' || letter == '}') --depth;
    if ((opens || letter == ',') && ++values > kMaxJsonValues) refuse("holds", kMaxJsonValues, "values");
  }
}

/// Spells out the content, so that the checksum survives another layout, order of keys or spelling of a number.
void append_content(const FileJson& json, std::string& content) {
  const auto append = [&](char tag, std::string_view bytes) {
    const std::uint64_t size = bytes.size();
    content.append(1, tag).append(bytes_of(&size)).append(bytes);
  };
  if (json.is_number()) {
    const double value = json.get<double>() + 0.0;  // The sum is never -0.
    content.append(1, 'n').append(bytes_of(&value));
  } else if (json.is_string()) {
    const Digest value = digest(json.get_ref<const std::string&>());
    append('s', bytes_of(&value));
  } else if (json.is_structured()) {
    content += json.is_array() ? '[' : '{';
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (json.is_object()) append('k', item.key());
      append_content(*item, content);
    }
    content += ']';
  } else {
    append('w', json.dump());
  }
}

std::string content_checksum(const FileJson& json) {
  std::string content;
  append_content(json, content);
  return to_hex(digest(content));
}

/// `text` must be within the limits.
FileJson parse_object(std::string_view text) {
  FileJson json = FileJson::parse(text, nullptr, false);
  if (!json.is_object()) throw InputError("it is cut short or is not JSON.");
  return json;
}

/// `json` must be as it will be read back, or the checksum would not match.
std::string sealed_text(FileJson json) {
  json.erase("checksum");
  json["checksum"] = content_checksum(json);
  // The format comes first, so that even a file cut short says what it is.
  std::string lines;
  const auto move_field = [&](const std::string& name) {
    if (!json.contains(name)) return;
    lines += fmt::format("{}\n{}: {}", lines.empty() ? "{" : ",", json_text(FileJson(name)), json_text(json[name]));
    json.erase(name);
  };
  for (const char* name : {"format", "format_version", "checksum", "encoding", "fit"}) move_field(name);
  while (!json.empty()) move_field(std::string(json.begin().key()));
  return std::move(lines) + "\n}\n";
}

}  // namespace

std::string with_checksum(std::string_view text) {
  check_json_limits(text, "The file", phrase("Evinet did not write it."));
  return sealed_text(parse_object(text));
}

std::string model_text(const ModelData& model) {
  FileJson json = stored::Writer::of(model);
  json["format"] = kFormatName;
  json["format_version"] = kModelFormatVersion;
  std::string text = sealed_text(std::move(json));
  check_json_limits(text, "The model", phrase("Lower {members}."));
  if (text.size() > kMaxModelBytes) {
    throw InputError(phrase("The model would pass the limit of {} GiB.", kMaxModelBytes >> 30U),
                     phrase("Lower {members}."));
  }
  return text;
}

std::string encoding_text(const Encoding& encoding) { return json_text(stored::Writer::of(encoding)); }

ModelData parse_model(std::string_view text, std::string_view name) {
  const std::string place(name);
  const Phrase remedy = phrase("Give the file that evinet fit --out wrote.");
  const bool named = text.find(fmt::format("\"{}\"", kFormatName)) != std::string_view::npos;
  const bool opens = text.find_first_not_of(" \t\r\n") == text.find_first_of("[{");
  if (named || opens) check_json_limits(text, place, remedy);
  if (!named) throw InputError(place, phrase("not an Evinet model."), remedy);
  int version = 0;
  try {
    FileJson json = parse_object(text);
    const stored::Reader file{json};
    file("format_version", version);
    if (version <= kModelFormatVersion) {
      stored::Reader{json, "format"}.expect(version >= 1 && json["format"] == kFormatName);
      std::string checksum;
      file("checksum", checksum);
      json.erase("checksum");
      if (checksum != content_checksum(json)) throw InputError("its content does not match its checksum.");
      ModelData model;
      file.read(model);
      check_model(model);
      return model;
    }
  } catch (const InputError& error) {
    throw InputError(place, phrase("the model is damaged: {}", error.fault().cause),
                     phrase("Restore the file from a copy, or fit again."));
  }
  throw InputError(
      place,
      phrase("the model has format version {}, but this Evinet reads versions up to {}.", version, kModelFormatVersion),
      phrase("Install a newer Evinet."));
}

}  // namespace evinet
