#pragma once
#include <nanobind/nanobind.h>

namespace evinet {

/// Adds evinet/batch.hpp to the module, for the Dask driver.
void bind_batch(nanobind::module_& module);

}  // namespace evinet
