#pragma once
#include <memory>

#include "backend/backend.hpp"
#include "evinet/options.hpp"
#include "evinet/table.hpp"

namespace evinet {

/// `backend`, with the journal that `options.checkpoint` names, if any.
///
/// Throws InputError, and leaves the file whole, if it is not a checkpoint or was made with other data, options
/// (threads, time limit and the checkpoint's path aside) or another back end.
[[nodiscard]] std::unique_ptr<Backend> with_checkpoint(std::unique_ptr<Backend> backend, const Table& table,
                                                       const FitOptions& options);

}  // namespace evinet
