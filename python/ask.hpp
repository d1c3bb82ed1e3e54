#pragma once
#include <nanobind/nanobind.h>

namespace evinet {

/// Adds suggest, and the questions to a model.
void bind_questions(nanobind::module_& module);

}  // namespace evinet
