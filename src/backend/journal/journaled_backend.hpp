#pragma once
#include <string>

#include "backend/backend.hpp"

namespace evinet {

/// `backend`, with each result of train and optimise_units kept in a Journal, and taken from there if an earlier run
/// left it. Searches are deterministic and jobs pure, so a second run replays the first at little cost and goes on.
[[nodiscard]] std::unique_ptr<Backend> with_journal(std::unique_ptr<Backend> backend, const std::string& path,
                                                    std::span<const std::string> settings);

}  // namespace evinet
