#pragma once
#include <gtest/gtest.h>

#include "machine.hpp"

namespace evinet::testing {

using emulation::machine;

/// A test that starts on the default machine, and may change it.
class OnAFreshMachine : public ::testing::Test {
 protected:
  void SetUp() override { machine() = {}; }
  void TearDown() override {
    for (const emulation::Gpu& gpu : machine().gpus) EXPECT_EQ(gpu.allocated, 0) << "device memory leaked";
    machine() = {};
  }

  static emulation::Counts& counts() { return machine().gpus.front().counts; }
};

}  // namespace evinet::testing
