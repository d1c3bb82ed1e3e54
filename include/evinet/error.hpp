#pragma once
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "evinet/phrase.hpp"

// All inline: the CUDA plug-in throws InputError, and does not link libevinet.
namespace evinet {

/// What is wrong with the input. Only the cause is always there.
struct Fault {
  std::string place;  ///< Such as a file, line and column.
  Phrase cause;
  Phrase remedy;
  std::string option;  ///< The one to look at first. InputError sets it, if it is empty, to the first that is named.

  /// "Place: cause remedy".
  [[nodiscard]] Phrase whole() const { return Phrase(place.empty() ? "" : place + ": ") += joined(cause, remedy); }

  /// This fault, found while working on `outer`.
  [[nodiscard]] Fault within(const std::string& outer) const {
    return {place.empty() ? outer : outer + ": " + place, cause, remedy, option};
  }

  /// This fault, with one more sentence of remedy.
  [[nodiscard]] Fault with_remedy(const Phrase& more) const { return {place, cause, joined(remedy, more), option}; }

 private:
  static Phrase joined(Phrase first, const Phrase& second) {
    if (!first.text().empty() && !second.text().empty()) first += std::string(" ");
    return first += second;
  }
};

/// Bad usage or input: an option, a table or a file that the user can correct. what() names the place, the cause and
/// the remedy, with options as flags. Any other failure is a std::runtime_error or a std::bad_alloc.
class InputError : public std::runtime_error {
 public:
  /// From a string, all of which is then the cause.
  using std::runtime_error::runtime_error;

  explicit InputError(const Phrase& cause, const Phrase& remedy = {}) : InputError("", cause, remedy) {}
  InputError(const std::string& place, const Phrase& cause, const Phrase& remedy)
      : InputError(Fault{place, cause, remedy, ""}) {}
  explicit InputError(Fault fault) : std::runtime_error(fault.whole().text()) {
    const std::vector<std::string> named = fault.whole().options();
    if (fault.option.empty() && !named.empty()) fault.option = named.front();
    fault_ = std::make_shared<const Fault>(std::move(fault));
  }

  [[nodiscard]] Fault fault() const { return fault_ ? *fault_ : Fault{"", std::string(what()), {}, ""}; }

 private:
  std::shared_ptr<const Fault> fault_;  ///< Shared, so that copying cannot throw.
};

}  // namespace evinet
