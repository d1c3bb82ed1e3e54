#include "backend/cpu/chain_rows.hpp"

#include <array>
#include <utility>

#include "backend/cpu/plan.hpp"

namespace evinet::cpu {
namespace {

// Not tuned: a bound on time or memory.
constexpr double kMostArrangedBytes = 16e6;

/// Sorts the rows of one input by their slot. `places` is all zeros before and after.
void add_segments(std::span<const ChainRows::Link> slots, std::vector<int>& places, ChainRows& rows) {
  const std::size_t first = rows.segments.size();
  for (const ChainRows::Link& link : slots) {
    if (places[link.offset / kWideUnits]++ == 0) rows.segments.push_back({link.offset, 0});
  }
  const auto segments = std::span(rows.segments).subspan(first);
  auto end = static_cast<int>(rows.members.size());
  for (ChainRows::Segment& segment : segments) {
    segment.rows = round_up(std::exchange(places[segment.offset / kWideUnits], end), 2);
    end += segment.rows;
  }
  rows.members.resize(end, {ChainRows::kMost * kWideUnits, 0});
  for (int row = 0; const ChainRows::Link& link : slots)
    rows.members[places[link.offset / kWideUnits]++] = {kWideUnits * row++, link.fraction};
  for (const ChainRows::Segment& segment : segments) places[segment.offset / kWideUnits] = 0;
}

}  // namespace

void ChainRows::arrange(const Chain<double>& chain, int begin, int end) {
  const WidePrior& prior = chain.prior;
  std::array<int, kMost> seen{};
  count = 0;
  for (int row = begin; row < end; ++row) {
    if (chain.sees(row)) seen[count++] = row;
  }
  pitch = round_up(count, kWideUnits);

  slots.assign(static_cast<std::size_t>(prior.inputs) * pitch, {});
  segments.clear();
  members.clear();
  std::vector<int> places(prior.shape.slots);
  for (int input = 0; input < prior.inputs; ++input) {
    const WideBlock& block = prior.blocks[input];
    // A category's last slot needs no neighbour above it.
    const int reach = block.count + (input < prior.numbers ? 0 : 1);
    const auto own = std::span(slots).subspan(static_cast<std::size_t>(input) * pitch, count);
    for (int row = 0; row < count; ++row) {
      const Between<float> at(static_cast<float>(chain.places[input * chain.pitch + seen[row]]), reach);
      own[row] = {(block.first + at.slot) * kWideUnits, at.fraction};
    }
    add_segments(own, places, *this);
  }

  targets.assign(static_cast<std::size_t>(prior.shape.outputs) * pitch, 0);
  weights.assign(targets.size(), 0);
  for (int k = 0; k < prior.shape.outputs; ++k) {
    for (int row = 0; row < count; ++row) {
      targets[k * pitch + row] = static_cast<float>(chain.targets[k * chain.pitch + seen[row]]);
      weights[k * pitch + row] = chain.weight_of(seen[row], k);
    }
  }
}

ChainStretches::ChainStretches(const Chain<double>& chain)
    : chain_(chain), parts_((chain.rows - 1) / chain.leg.batches / ChainRows::kMost + 1) {
  const double row_bytes = sizeof(ChainRows::Link) * (2.0 * chain.prior.inputs + chain.prior.shape.outputs);
  places_.resize(row_bytes * chain.rows > kMostArrangedBytes ? 1 : chain.leg.batches * parts_);
  held_.assign(places_.size(), -1);
}

const ChainRows& ChainStretches::arranged(int batch, int part) {
  const int index = batch * parts_ + part;
  const std::size_t place = index % places_.size();
  if (std::exchange(held_[place], index) != index) {
    const int begin = chain_.batch_start(batch);
    const std::int64_t rows = chain_.batch_start(batch + 1) - begin;
    places_[place].arrange(chain_, begin + static_cast<int>(rows * part / parts_),
                           begin + static_cast<int>(rows * (part + 1) / parts_));
  }
  return places_[place];
}

}  // namespace evinet::cpu
