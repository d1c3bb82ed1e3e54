#include "table/file_kinds.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "evinet/error.hpp"
#include "table/gzip.hpp"

namespace evinet {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzipStart = "\x1F\x8B";

/// Bytes that mark a format, and that no table of text would have in that place.
struct Signature {
  std::string_view format;
  std::string_view bytes;
  std::size_t offset = 0;
  bool packed = false;  ///< It may well hold a table of text.
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"an old Excel workbook (.xls), or an Office file with a password", "\xD0\xCF\x11\xE0"},
    {"a Parquet file", "PAR1\x15"},
    {"an Arrow or Feather file", "ARROW1\0"sv},
    {"a MATLAB .mat file", "MATLAB 5.0 MAT-file"},
    {"a MATLAB .mat file", "MATLAB 7.3 MAT-file"},
    {"an HDF5 or NetCDF file", "\x89HDF\r\n"},
    {"a NetCDF file", "CDF\x01"},
    {"a NetCDF file", "CDF\x02"},
    {"a NumPy .npy file", "\x93NUMPY"},
    {"a Python pickle", "\x80\x02"},
    {"a Python pickle", "\x80\x03"},
    {"a Python pickle", "\x80\x04\x95"},
    {"a Python pickle", "\x80\x05\x95"},
    {"an R .rds file", "X\n\0\0\0"sv},
    {"an R .RData file", "RDX2\nX\n"},
    {"an R .RData file", "RDX3\nX\n"},
    {"an SPSS file", "@(#) ", 4},
    {"a Stata file", "<stata_dta>"},
    {"a Stata file", "r\x02\x01\0"sv},
    {"a Stata file", "s\x02\x01\0"sv},
    {"a SAS file", "\xC2\xEA\x81\x60\xB3\x14\x11\xCF", 12},
    {"an SQLite database", "SQLite format 3\0"sv},
    {"an Access database", "\0\x01\0\0Standard "sv},
    {"a LabVIEW TDMS file", "TDSm\x0E"},
    // Programs that "export to Excel" often write these under the name .xls.
    {"an XML document", "<?xml "},
    {"a web page", "<!DOCTYPE "},
    {"a web page", "<html"},
    {"a web page", "<table "},
    {"a PDF document", "%PDF-"},
    {"a PNG picture", "\x89PNG\r\n"},
    {"a JPEG picture", "\xFF\xD8\xFF"},
    {"a file gzipped twice", kGzipStart, 0, true},
    {"a bzip2 file", "1AY&SY", 4, true},
    {"an xz file", "\xFD\x37zXZ", 0, true},
    {"a Zstandard file", "\x28\xB5\x2F\xFD", 0, true},
    {"a 7-Zip archive", "7z\xBC\xAF", 0, true},
    {"a RAR archive", "Rar!\x1A", 0, true},
    {"a tar archive", "\0ustar"sv, 256, true},
});

/// The first bytes, which `bytes` will then give again.
std::string peek(ByteSource& bytes) {
  constexpr std::size_t kPeeked = 512;
  std::string start(kPeeked, '\0');
  start.resize(bytes(start));
  bytes = [held = start, rest = std::move(bytes)](std::span<char> buffer) mutable {
    const std::size_t count = held.copy(buffer.data(), buffer.size());
    held.erase(0, count);
    return count + rest(buffer.subspan(count));
  };
  return start;
}

}  // namespace

void refuse_format(std::string_view source, std::string_view format, std::string_view remedy) {
  throw InputError(fmt::format("{} is {}, which Evinet does not read. {}.", source, format, remedy));
}

OpenedFile open_bytes(ByteSource bytes, const std::string& source) {
  std::string start = peek(bytes);
  if (start.starts_with(kGzipStart)) {
    bytes = gunzipped(std::move(bytes), source);
    start = peek(bytes);
  }
  for (const auto& [format, mark, offset, packed] : kSignatures) {
    if (start.size() < offset || start.compare(offset, mark.size(), mark) != 0) continue;
    if (packed) refuse_format(source, format, "Unpack it first");
    refuse_format(source, format);
  }
  return {std::move(bytes), start.starts_with("PK\x03\x04")};
}

}  // namespace evinet
