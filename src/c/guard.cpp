#include "c/guard.hpp"

#include "base/json_text.hpp"

namespace evinet::c {
namespace {

/// Literals, or else texts in `kept`, so that running out of memory can be told too.
thread_local const char* error_message = "";
thread_local const char* error_json = "";

evinet_status record(evinet_status status, const Fault& fault) {
  thread_local std::pair<std::string, std::string> kept;
  const OrderedJson parts = {{"place", fault.place},
                             {"cause", fault.cause.text(as_key)},
                             {"remedy", fault.remedy.text(as_key)},
                             {"option", fault.option}};
  kept = {fault.whole().text(as_key), json_text(parts)};
  error_message = kept.first.c_str();
  error_json = kept.second.c_str();
  return status;
}

evinet_status record_unless_out_of_memory() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const InputError& error) {
    return record(EVINET_BAD_INPUT, error.fault());
  } catch (const std::exception& error) {
    return record(EVINET_FAILED, {.cause = std::string(error.what())});
  } catch (...) {
    return record(EVINET_FAILED, {.cause = std::string("An exception of an unknown type was thrown.")});
  }
}

}  // namespace

std::string as_key(const std::string& option) { return "`" + (option == "from" ? "candidates" : option) + "`"; }

evinet_status record_failure() noexcept {
  try {
    return record_unless_out_of_memory();
  } catch (...) {
    error_message = "Out of memory.";
    error_json = R"({"place":"","cause":"Out of memory.","remedy":"","option":""})";
    return EVINET_NO_MEMORY;
  }
}

}  // namespace evinet::c

const char* evinet_error() { return evinet::c::error_message; }

const char* evinet_error_json() { return evinet::c::error_json; }
