#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

namespace evinet {

/// A list of short texts, stored end to end. Together they must stay under 4 GiB.
class Cells {
 public:
  [[nodiscard]] int size() const { return static_cast<int>(ends_.size()); }
  [[nodiscard]] std::size_t bytes() const { return text_.size(); }
  [[nodiscard]] std::string_view operator[](int index) const {
    const std::uint32_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }
  /// Whether an earlier cell is the same.
  [[nodiscard]] bool recurs(int index) const {
    int first = 0;
    while ((*this)[first] != (*this)[index]) ++first;
    return first < index;
  }

  void push_back(std::string_view cell) {
    text_.insert(text_.end(), cell.begin(), cell.end());
    ends_.push_back(static_cast<std::uint32_t>(text_.size()));
  }
  /// Keeps at most the first `count`.
  void truncate(int count) {
    if (count >= size()) return;
    ends_.resize(count);
    text_.resize(ends_.empty() ? 0 : ends_.back());
  }

 private:
  std::vector<char> text_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace evinet
