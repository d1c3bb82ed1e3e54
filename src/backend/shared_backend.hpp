#pragma once
#include <memory>

#include "backend/backend.hpp"

namespace evinet {

/// A back end that several fits use at once, each through a client of its own. Calls of one kind that arrive while it
/// is busy go to it as one batch, so small fits together fill a GPU. Jobs are pure, so no result changes.
class SharedBackend;

[[nodiscard]] std::shared_ptr<SharedBackend> share_backend(std::unique_ptr<Backend> backend);
/// It keeps the shared back end alive.
[[nodiscard]] std::unique_ptr<Backend> make_client(std::shared_ptr<SharedBackend> shared);

}  // namespace evinet
