#pragma once
#include <stdexcept>

namespace evinet {

/// Bad usage or input: an option, a table or a file that the user can correct. The message names the place, the
/// cause and the remedy. Any other failure is a std::runtime_error or a std::bad_alloc.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace evinet
