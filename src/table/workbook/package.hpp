#pragma once
#include <zip.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "table/workbook/xml.hpp"

namespace evinet {

/// A link from one part of a package to another.
struct Relation {
  std::string kind;  ///< Such as "worksheet" or "styles".
  std::string part;
};

/// A zip archive of XML parts that link to each other. Each function throws InputError for damage and at a limit.
class Package {
 public:
  Package(const ByteSource& bytes, std::string source);
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;

  [[nodiscard]] bool has(const std::string& part) const;
  void read(const std::string& part, const XmlVisitor& visitor);
  /// A part's links, by their ids. Those of "" lead to the main part.
  [[nodiscard]] std::map<std::string, Relation> relations(const std::string& part);

 private:
  std::string source_;
  std::string bytes_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, &zip_discard};
  std::uint64_t unpacked_ = 0;
};

/// Throws InputError if a workbook has too many of a thing that is held in memory, such as "sheets".
void check_workbook_items(std::string_view source, std::size_t count, std::string_view noun);

}  // namespace evinet
