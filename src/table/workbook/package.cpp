#include "table/workbook/package.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"

namespace evinet {

Package::Package(const ByteSource& bytes, std::string source) : source_(std::move(source)) {
  // A zip archive's index is at its end.
  std::string piece(1 << 16, '\0');
  while (const std::size_t count = bytes(piece)) {
    check_unpacked_bytes(source_, bytes_.size() + count);
    bytes_.append(piece, 0, count);
  }
  zip_source_t* buffer = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr);
  if (buffer == nullptr) throw std::bad_alloc();
  archive_.reset(zip_open_from_source(buffer, ZIP_RDONLY, nullptr));
  if (!archive_) {
    zip_source_free(buffer);
    throw InputError(phrase("{} is a workbook or zip archive that is cut short or damaged.", source_),
                     phrase("Copy it again."));
  }
}

bool Package::has(const std::string& part) const {
  return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

void Package::read(const std::string& part, const XmlVisitor& visitor) {
  const auto refuse = [&](const char* fault) {
    refuse_workbook(source_, fmt::format("{}: {}", printable(part), fault));
  };
  zip_stat_t declared{};
  if (zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &declared) != 0) refuse(zip_strerror(archive_.get()));
  check_unpacked_bytes(source_, std::max(declared.size, unpacked_ + declared.size));
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), declared.index, 0),
                                                                &zip_fclose);
  if (!file) refuse(zip_strerror(archive_.get()));
  const std::uint64_t end = unpacked_ + declared.size;
  const auto bytes = [&](std::span<char> buffer) {
    const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
    if (count < 0) refuse(zip_file_strerror(file.get()));
    unpacked_ += count;
    if (unpacked_ > end) refuse("it is longer than the archive says");
    return static_cast<std::size_t>(count);
  };
  read_xml(bytes, visitor, source_, part);
}

std::map<std::string, Relation> Package::relations(const std::string& part) {
  const std::filesystem::path path(part);
  const std::filesystem::path folder = path.parent_path();
  std::map<std::string, Relation> found;
  const auto start = [&](const XmlTag& tag) {
    if (tag.name != "Relationship") return;
    check_workbook_items(source_, found.size() + 1, "parts");
    const std::string_view type = tag["Type"];
    // Names in an archive are short, but the path library's memory is many times a path's length.
    const std::string_view target = tag["Target"].substr(0, PATH_MAX);
    found[std::string(tag["Id"])] = {std::string(type.substr(type.rfind('/') + 1)),
                                     (folder / target).lexically_normal().relative_path()};
  };
  read(folder / "_rels" / (path.filename().string() + ".rels"), {.start = start});
  return found;
}

void check_workbook_items(std::string_view source, std::size_t count, std::string_view noun) {
  if (count <= kMaxWorkbookItems) return;
  throw InputError(phrase("{} has more than the limit of {} {}.", source, kMaxWorkbookItems, noun),
                   phrase("Save the table as CSV, or in a workbook of its own."));
}

}  // namespace evinet
