#pragma once
#include <functional>
#include <string>
#include <string_view>

#include "table/lines.hpp"

namespace evinet {

/// The start of an element. Names come without their namespace, which differs between kinds of workbook.
struct XmlTag {
  std::string_view name;
  std::string_view parent;
  const char* const* attributes;  ///< Names and values in turn, then null.

  [[nodiscard]] bool is(std::string_view inside, std::string_view called) const {
    return name == called && parent == inside;
  }
  /// An attribute's value, or nothing.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const;
};

struct XmlVisitor {
  std::function<void(const XmlTag&)> start = [](const XmlTag&) {};
  /// `text` is what the element holds after its last child.
  std::function<void(std::string_view name, std::string_view parent, std::string_view text)> end =
      [](std::string_view, std::string_view, std::string_view) {};
};

/// Reads one part of a workbook, a piece at a time. Throws InputError if it is not sound XML.
void read_xml(const ByteSource& bytes, const XmlVisitor& visitor, const std::string& source, std::string_view part);

[[noreturn]] void refuse_workbook(std::string_view source, std::string_view fault);

}  // namespace evinet
