#pragma once
#include <string>

#include "evinet/error.hpp"
#include "evinet/evinet.h"

// What stands between a C caller and the library's exceptions.
namespace evinet::c {

/// How messages write an option.
[[nodiscard]] std::string as_key(const std::string& option);

/// Keeps the exception in flight for evinet_error, and gives its status.
[[nodiscard]] evinet_status record_failure() noexcept;

/// An argument that may not be NULL.
template <class T>
[[nodiscard]] T* needed(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError("The argument " + as_key(name) + " is NULL.");
  return pointer;
}

template <class Work>
[[nodiscard]] evinet_status guarded(Work work) noexcept {
  try {
    work();
    return EVINET_OK;
  } catch (...) {
    return record_failure();
  }
}

/// Sets `*handle` to what `make` returns, or to NULL if it throws.
template <class Handle, class Make>
[[nodiscard]] evinet_status guarded(Handle** handle, Make make) noexcept {
  return guarded([&] {
    if (handle == nullptr) throw InputError("The last argument, which receives the handle, is NULL.");
    *handle = nullptr;
    *handle = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): the outer call catches it.
  });
}

}  // namespace evinet::c
