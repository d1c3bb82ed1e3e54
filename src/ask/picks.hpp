#pragma once
#include <Eigen/Core>
#include <boost/random/sobol.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "family/committee.hpp"
#include "rules/random.hpp"

// Random choices that are spread more evenly than chance would spread them.
namespace evinet {

/// For each member, which of `count` draws come from it: about its share of them.
[[nodiscard]] inline std::vector<std::vector<int>> draws_by_member(std::span<const Member> members, int count,
                                                                   Random& random) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  double total = 0;
  for (const Member& member : members) total += member.share;
  std::vector<std::vector<int>> draws(members.size());
  double reached = random.uniform();
  for (int index = 0, next = 0; index < members.size(); ++index) {
    reached += members[index].share / total * count;
    while (next < count && (next + 1 <= reached || index + 1 == members.size())) draws[index].push_back(order[next++]);
  }
  return draws;
}

[[nodiscard]] inline Eigen::MatrixXd normals(Eigen::Index rows, Eigen::Index columns, Random& random) {
  Eigen::MatrixXd values(rows, columns);
  for (double& value : values.reshaped()) value = random.normal();
  return values;
}

/// Twice this is within the table of Sobol's sequence.
constexpr int kMaxAskedInputs = 1000;

/// Owen's scrambling: whether a leading digit flips depends on those before it. The later digits are random.
[[nodiscard]] inline double owen_scrambled(std::uint64_t digits, std::uint64_t key) {
  constexpr unsigned kLeadingDigits = 16;
  std::uint64_t flips = scramble(key ^ digits) >> kLeadingDigits;
  for (unsigned digit = 0; digit < kLeadingDigits; ++digit) {
    const std::uint64_t before = (digits >> 1U >> (63 - digit)) | (std::uint64_t{1} << digit);
    flips |= (scramble(key + before) & 1U) << (63 - digit);
  }
  return static_cast<double>((digits ^ flips) >> 11U) * 0x1p-53;
}

/// A column for each of the first `count` points of Sobol's sequence in the unit cube, scrambled.
[[nodiscard]] inline Eigen::MatrixXd quasi_random(int dimensions, int count, Random& random) {
  Eigen::MatrixXd points(dimensions, count);
  if (dimensions == 0) return points;
  std::vector<std::uint64_t> keys(dimensions);
  for (std::uint64_t& key : keys) key = random.bits();
  boost::random::sobol sequence(dimensions);  // It leaves out the first point, which is zero.
  for (int point = 0; point < count; ++point) {
    for (int axis = 0; axis < dimensions; ++axis)
      points(axis, point) = owen_scrambled(point == 0 ? 0 : sequence(), keys[axis]);
  }
  return points;
}

}  // namespace evinet
