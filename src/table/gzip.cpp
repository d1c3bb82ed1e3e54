#include "table/gzip.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <utility>
#include <vector>

#include "base/phrase.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

class Inflater {
 public:
  Inflater(ByteSource packed, std::string source) : packed_(std::move(packed)), source_(std::move(source)) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  std::size_t read(std::span<char> buffer) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    while (stream_.avail_out > 0 && has_input()) {
      // A file may be several joined end to end, as `cat` and `bgzip` make them.
      if (std::exchange(ended_, false)) inflateReset(&stream_);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && status != Z_STREAM_END) refuse(fmt::format("is damaged ({})", zError(status)));
      ended_ = status == Z_STREAM_END;
    }
    if (stream_.avail_out > 0 && !ended_) refuse("is cut short");
    const std::size_t count = buffer.size() - stream_.avail_out;
    check_unpacked_bytes(source_, unpacked_ += count);
    return count;
  }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = packed_(input_);
    }
    return stream_.avail_in > 0;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw InputError(source_, phrase("the gzip file {}.", fault), phrase("Copy or download it again."));
  }

  ByteSource packed_;
  std::string source_;
  std::vector<char> input_ = std::vector<char>(1 << 16);
  z_stream stream_{};
  std::uint64_t unpacked_ = 0;
  bool ended_ = false;
};

}  // namespace

ByteSource gunzipped(ByteSource packed, std::string source) {
  const auto inflater = std::make_shared<Inflater>(std::move(packed), std::move(source));
  return [inflater](std::span<char> buffer) { return inflater->read(buffer); };
}

}  // namespace evinet
