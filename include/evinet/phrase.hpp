#pragma once
#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace evinet {

/// How a front end writes the option that C++ calls `name`.
using OptionSpelling = std::function<std::string(const std::string& name)>;

/// The command line's spelling: "--max-weights" for "max_weights".
[[nodiscard]] inline std::string as_flag(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

/// Words for the user, in which the names of options are kept apart, so that each front end can spell them.
class Phrase {
 public:
  Phrase() = default;
  /// Words that no front end changes, even if they look like a flag.
  Phrase(std::string words) : parts_{{std::move(words), false}} {}

  [[nodiscard]] static Phrase option(std::string name) {
    Phrase phrase(std::move(name));
    phrase.parts_.front().is_option = true;
    return phrase;
  }

  Phrase& operator+=(const Phrase& more) {
    parts_.insert(parts_.end(), more.parts_.begin(), more.parts_.end());
    return *this;
  }

  [[nodiscard]] std::string text(const OptionSpelling& spelling = as_flag) const {
    std::string text;
    for (const Part& part : parts_) text += part.is_option ? spelling(part.text) : part.text;
    return text;
  }

  /// The options that it names, in order.
  [[nodiscard]] std::vector<std::string> options() const {
    std::vector<std::string> names;
    for (const Part& part : parts_) {
      if (part.is_option) names.push_back(part.text);
    }
    return names;
  }

 private:
  struct Part {
    std::string text;
    bool is_option = false;
  };
  std::vector<Part> parts_;
};

}  // namespace evinet
