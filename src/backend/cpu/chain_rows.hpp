#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "rules/chain.hpp"

namespace evinet::cpu {

/// The rows of a stretch that a chain sees, arranged for its pass and numbered from 0.
///
/// The rows that lie between the same two slots are listed together. Their gradient is then summed in registers, and
/// each slot is written once rather than once for each row.
struct ChainRows {
  /// With more, the first layer's sums would leave the level 1 cache.
  static constexpr int kMost = 192;

  /// Of a slot's weights or of a row's sums, in floats, and how far the row lies towards the next slot.
  struct Link {
    std::int32_t offset;
    float fraction;
  };
  struct Segment {
    std::int32_t offset;  ///< Of the lower slot.
    std::int32_t rows;    ///< Even: a link to row kMost, whose sums are zero, makes it so.
  };

  int count = 0;
  int pitch = 0;                        ///< Of the next three. Rows past the count are zero.
  std::vector<Link> slots;              ///< For each input and row.
  std::vector<float> targets, weights;  ///< For each output and row. The weights include the batch's worth.
  std::vector<Segment> segments;
  std::vector<Link> members;  ///< The rows of each segment in turn.

  void arrange(const Chain<double>& chain, int begin, int end);
};

/// A leg's stretches. Each is arranged once if they all fit in a few megabytes, and otherwise whenever it comes.
class ChainStretches {
 public:
  explicit ChainStretches(const Chain<double>& chain);

  template <class Visit>
  void each(int batch, Visit visit) {
    for (int part = 0; part < parts_; ++part) visit(arranged(batch, part));
  }

 private:
  const ChainRows& arranged(int batch, int part);

  const Chain<double>& chain_;
  int parts_;  // Of a batch.
  std::vector<ChainRows> places_;
  std::vector<int> held_;
};

}  // namespace evinet::cpu
