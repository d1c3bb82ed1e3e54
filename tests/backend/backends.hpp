#pragma once
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"

// The files named contract_*.cpp hold every back end to one contract. A test program builds them together with its own
// definition of backends_under_test.
namespace evinet::testing {

struct BackendCase {
  std::string name;
  /// Null if the back end is not usable here: its tests are then skipped.
  std::function<std::unique_ptr<Backend>()> make;
  int random_problems = 24;  ///< For each property.

  friend void PrintTo(const BackendCase& backend, std::ostream* out) { *out << backend.name; }
};

std::vector<BackendCase> backends_under_test();

class BackendTest : public ::testing::TestWithParam<BackendCase> {
 protected:
  void SetUp() override {
    backend = GetParam().make();
    if (!backend) GTEST_SKIP() << GetParam().name << " is not usable here";
  }

  TrainResult train(const TrainJob& job) { return backend->train({&job, 1}, {}).front(); }

  std::unique_ptr<Backend> backend;
  std::unique_ptr<Backend> reference = make_reference_backend(1);
};

}  // namespace evinet::testing

#define EVINET_FOR_EACH_BACKEND(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(Backends, Suite, ::testing::ValuesIn(backends_under_test()), \
                           ::testing::PrintToStringParamName())
