#pragma once
#include <optional>
#include <string>

#include "table/lines.hpp"
#include "table/workbook/sheet.hpp"

namespace evinet {

/// The sheet called `name` of an .xlsx file, or else the first that is shown and not empty.
/// Throws InputError if the archive is something else, has no such sheet, is damaged or passes a limit.
[[nodiscard]] Sheet read_workbook(const ByteSource& bytes, const std::optional<std::string>& name, char decimal_mark,
                                  const std::string& source);

}  // namespace evinet
