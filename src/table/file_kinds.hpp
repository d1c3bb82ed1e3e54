#pragma once
#include <string>
#include <string_view>

#include "table/lines.hpp"

namespace evinet {

/// A file's bytes from their start, out of any gzip wrapping.
struct OpenedFile {
  ByteSource bytes;
  bool is_zip = false;  ///< As a workbook is. Otherwise it should be text.
};

/// Goes by the first bytes, since a pipe has no name. Throws InputError, naming the format, if it is not one to read.
[[nodiscard]] OpenedFile open_bytes(ByteSource bytes, const std::string& source);

/// Refuses a file as `format`, such as "a Parquet file".
[[noreturn]] void refuse_format(std::string_view source, std::string_view format,
                                std::string_view remedy = "Save the table as CSV or .xlsx");

}  // namespace evinet
