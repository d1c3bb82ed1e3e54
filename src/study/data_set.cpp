#include "study/data_set.hpp"

#include <fmt/core.h>

#include <tuple>

#include "base/files.hpp"
#include "base/phrase.hpp"
#include "evinet/version.hpp"
#include "table/encoding.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

/// Calls `visit(name, member)` for each member of ReadOptions.
template <class Options, class Visit>
void read_fields(Options& read, const Visit& visit) {
  auto& [encoding, delimiter, decimal, header, skip, date_order, missing, sheet, needs_rows] = read;
  visit("encoding", encoding);
  visit("delimiter", delimiter);
  visit("decimal", decimal);
  visit("header", header);
  visit("skip", skip);
  visit("date_order", date_order);
  visit("missing", missing);
  visit("sheet", sheet);
}

/// Sets each member that it visits from the block's setting of that name, if there is one.
struct BlockReader {
  const ExperimentFile& file;
  const Block& block;

  template <class T>
  void operator()(const char* name, T& member) const {
    if (const Assignment* setting = block.find(name)) assign(*setting, member);
  }
  [[nodiscard]] std::optional<std::string> path(const char* name) const {
    const Assignment* setting = block.find(name);
    if (setting == nullptr) return std::nullopt;
    // A file called "-" is not standard input.
    const std::string path = (file.path.parent_path() / file.text(*setting)).string();
    return path == "-" ? "./-" : path;
  }

  template <class T>
  void assign(const Assignment& setting, std::optional<T>& member) const {
    assign(setting, member.emplace());
  }
  void assign(const Assignment& setting, std::string& member) const { member = file.text(setting); }
  void assign(const Assignment& setting, int& member) const { member = file.integer(setting); }
  void assign(const Assignment& setting, bool& member) const {
    member = setting.value == true || setting.value == "yes";
    if (!member && setting.value != false && setting.value != "no") {
      file.refuse(setting.line, fmt::format("`{}` must be true or false.", setting.name));
    }
  }
  void assign(const Assignment& setting, std::vector<std::string>& member) const {
    for (const auto& item : as_list(setting.value)) {
      member.push_back(item.is_number() ? item.dump() : file.text({setting.name, item, setting.line}));
    }
  }
};

/// How to read the block's "table" or "test_table".
ReadOptions read_options(const BlockReader& reader, std::string_view table) {
  ReadOptions read;
  read_fields(read, reader);
  if (table == "test_table") reader("test_sheet", read.sheet);
  return read;
}

std::string default_name(std::filesystem::path path, const ReadOptions& read) {
  if (path.extension() == ".gz") path = path.stem();
  return path.stem().string() + (read.sheet ? " " + *read.sheet : "");
}

std::string content_of(const DataSet& data) {
  const auto hash = [](const Table& table) { return fmt::format("{:016x}", content_hash(table)); };
  return hash(data.table) + (data.test_table ? hash(*data.test_table) : "");
}

}  // namespace

Split DataSet::split(int number, const FitOptions& options) const {
  return listed.empty() ? make_splits(table, options, how.value_or(SplitOptions())).at(number) : listed.at(number);
}

std::string DataSet::split_name(int number) const {
  if (!how) return "";
  return listed.empty() ? std::to_string(number) : listed.at(number).name;
}

std::vector<std::filesystem::path> DataSet::files() const {
  std::vector<std::filesystem::path> paths = {table.source()};
  if (test_table) paths.emplace_back(test_table->source());
  if (how && how->fold_file) paths.emplace_back(*how->fold_file);
  if (how && how->splits) paths.emplace_back(*how->splits);
  return paths;
}

const std::vector<std::string>& data_setting_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all = {"name",        "table",  "test_table", "folds",     "fold_file",
                                    "fold_column", "splits", "first",      "test_sheet"};
    const ReadOptions read;
    read_fields(read, [&](const char* name, const auto&) { all.emplace_back(name); });
    return all;
  }();
  return names;
}

DataSet read_data_set(const ExperimentFile& file, const Block& block) {
  const BlockReader reader{file, block};
  const auto table_at = [&](const char* name) -> std::optional<Table> {
    const ReadOptions how = read_options(reader, name);
    const std::optional<std::string> path = reader.path(name);
    if (!path) return std::nullopt;
    return file.at_line(block.find(name)->line, [&] { return read_table(*path, how); });
  };
  const std::optional<Table> table = table_at("table");
  if (!table) file.refuse(block.line, "this data set has no table.", "Add one, as in table = \"mixes.csv\".");

  DataSet data{default_name(table->source(), read_options(reader, "table")), block, *table, table_at("test_table")};
  if (const Assignment* sheet = block.find("test_sheet"); sheet != nullptr && !data.test_table) {
    file.refuse(sheet->line, "`test_sheet` is a sheet of `test_table`.", "Add that, even if it is the same workbook.");
  }
  reader("name", data.name);
  SplitOptions how{.fold_file = reader.path("fold_file"), .splits = reader.path("splits")};
  reader("folds", how.folds);
  reader("fold_column", how.fold_column);
  reader("first", how.first);
  if (how.folds || how.fold_file || how.splits || how.fold_column) data.how = how;
  if (how.first && !data.how) {
    file.refuse(block.find("first")->line, "`first` counts splits.", "Add `folds`, `fold_file` or `splits`.");
  }
  if (data.how && data.test_table) {
    file.refuse(block.find("test_table")->line, "`test_table` and splits both choose the test rows.", "Keep one.");
  }
  data.content = content_of(data);
  return data;
}

void check_data_set(DataSet& data, const FitOptions& options) {
  if (data.how) {
    std::vector<Split> splits = make_splits(data.table, options, *data.how);
    data.splits = static_cast<int>(splits.size());
    if (!data.how->folds) data.listed = std::move(splits);
    return;
  }
  const Encoding encoding = learn_encoding(data.table, options);
  if (!data.test_table) return;
  const std::vector<int> rows = rows_with_target(encoding, *data.test_table);
  if (rows.empty()) throw InputError(fmt::format("{} has no row with a target to score.", data.test_table->source()));
  std::ignore = encode_inputs(encoding, *data.test_table, rows);
}

std::string pack_data_set(const DataSet& data) {
  nlohmann::json parcel = {{"version", version()}, {"content", data.content}};
  const auto put_table = [&](const char* name, const Table& table) {
    parcel[name] = {{"source", table.source()}, {"bytes", read_file(table.source(), kMaxTableBytes)}};
  };
  put_table("table", data.table);
  if (data.test_table) put_table("test_table", *data.test_table);
  for (const Assignment& setting : data.block.settings) parcel["settings"][setting.name] = setting.value;
  for (const Split& split : data.listed) parcel["listed"].push_back({{"name", split.name}, {"test", split.test}});
  std::string bytes;
  nlohmann::json::to_cbor(parcel, bytes);
  return bytes;
}

DataSet unpack_data_set(std::string_view bytes) {
  auto parcel = nlohmann::json::from_cbor(bytes);
  if (const std::string sender = parcel.at("version"); sender != version()) {
    throw InputError(phrase("The worker has Evinet {}, but the driver {}.", version(), sender),
                     phrase("Install one version on both."));
  }
  const ExperimentFile unnamed;  // The driver has checked the settings.
  Block block;
  for (const auto& [name, value] : parcel.at("settings").items()) block.settings.push_back({name, value});
  const BlockReader reader{unnamed, block};
  const auto take_table = [&](const char* name) {
    const nlohmann::json& table = parcel.at(name);
    return parse_table(table.at("bytes").get_ref<const std::string&>(), read_options(reader, name), table.at("source"));
  };
  DataSet data{.table = take_table("table")};
  if (parcel.contains("test_table")) data.test_table = take_table("test_table");
  SplitOptions how;
  reader("folds", how.folds);
  for (const auto& split : parcel["listed"]) {
    data.listed.push_back({static_cast<int>(data.listed.size()), split.at("name"), split.at("test")});
  }
  if (how.folds || !data.listed.empty()) data.how = how;
  data.content = content_of(data);
  if (data.content != parcel.at("content").get<std::string>()) {
    throw InputError(phrase("{} changed while the batch was starting.", data.table.source()), phrase("Run it again."));
  }
  return data;
}

}  // namespace evinet
