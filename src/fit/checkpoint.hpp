#pragma once
#include <memory>

#include "backend/backend.hpp"
#include "evinet/options.hpp"
#include "evinet/table.hpp"

namespace evinet {

/// `backend`, with each result of train and optimise_units kept in the journal that `options.checkpoint` names, and
/// taken from there if an earlier run left it. Searches are deterministic and jobs pure, so a second run replays the
/// first at little cost and goes on from where that ended. Without a checkpoint in `options`, returns `backend`.
///
/// Throws InputError, and leaves the file whole, if it is not a checkpoint or was made with other data, options
/// (threads, time limit and the checkpoint's path aside) or another back end.
[[nodiscard]] std::unique_ptr<Backend> with_checkpoint(std::unique_ptr<Backend> backend, const Table& table,
                                                       const FitOptions& options);

}  // namespace evinet
