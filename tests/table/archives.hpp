#pragma once
#include <zip.h>
#include <zlib.h>

#include <map>
#include <string>

// Workbooks and gzip files made by hand, for the tests and the fuzzer.
namespace evinet::testing {

inline std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

/// A zip archive of the given names and contents.
inline std::string zipped(const std::map<std::string, std::string>& parts) {
  zip_source_t* buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : parts) {
    const auto index =
        zip_file_add(archive, name.c_str(), zip_source_buffer(archive, content.data(), content.size(), 0), 0);
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  zip_stat_t written{};
  zip_source_stat(buffer, &written);
  std::string bytes(written.size, '\0');
  zip_source_open(buffer);
  zip_source_read(buffer, bytes.data(), bytes.size());
  zip_source_close(buffer);
  zip_source_free(buffer);
  return bytes;
}

/// The parts of a workbook with one sheet, "S".
struct WorkbookParts {
  std::string sheet = "<worksheet/>";
  std::string strings = "<sst/>";
  std::string styles = "<styleSheet/>";
  std::string workbook = "<workbook><sheets><sheet name='S' id='1'/></sheets></workbook>";
  std::string relations =
      "<Relationships><Relationship Id='1' Type='a/worksheet' Target='/xl/sheet.xml'/>"
      "<Relationship Id='2' Type='a/sharedStrings' Target='strings.xml'/>"
      "<Relationship Id='3' Type='a/styles' Target='../xl/Styles.xml'/></Relationships>";

  [[nodiscard]] std::string bytes() const {
    return zipped(
        {{"_rels/.rels", "<Relationships><Relationship Type='a/officeDocument' Target='xl/book.xml'/></Relationships>"},
         {"xl/_rels/book.xml.rels", relations},
         {"xl/book.xml", workbook},
         {"xl/sheet.xml", sheet},
         {"xl/strings.xml", strings},
         {"xl/styles.xml", styles}});
  }
};

/// A sheet with the header x, y over `rows`.
inline std::string sheet_of(const std::string& rows, const std::string& after = "") {
  return "<worksheet><sheetData><row><c t='str'><v>x</v></c><c t='str'><v>y</v></c></row>" + rows + "</sheetData>" +
         after + "</worksheet>";
}

}  // namespace evinet::testing
