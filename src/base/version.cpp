#include "evinet/version.hpp"

namespace evinet {

std::string_view version() { return EVINET_VERSION; }

}  // namespace evinet
