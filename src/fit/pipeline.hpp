#pragma once
#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "evinet/fit.hpp"

namespace evinet {

using BackendMaker = std::function<std::unique_ptr<Backend>()>;

/// evinet::fit, on a back end of the caller's making.
[[nodiscard]] Model fit_with(const BackendMaker& make_backend, const Table& table, const FitOptions& options,
                             const Monitor& monitor = {});

/// A fit from which to choose the next runs of a campaign; see aim_at_campaign in recipe.hpp.
[[nodiscard]] Model fit_for_campaign(const Table& table, const FitOptions& options, const Monitor& monitor);

}  // namespace evinet
