#include <functional>
#include <set>

#include "model/checks.hpp"

namespace evinet::checks {
namespace {

bool is_fraction(double value) { return value >= 0 && value <= 1; }
bool is_bend(double bend) { return bend == 0 || (is_in_range(bend) && is_in_range(1 / bend)); }

void check_rows(const Matrix& rows, int fewest, const Committee& committee) {
  require(is_whole(rows) && rows.rows >= fewest && rows.rows <= kMaxRows &&
              rows.cols == committee.members.front().network.topology.inputs(),
          "the stored rows are too few, out of range or do not fit the columns");
}

/// One without a factor is a constant, and need not list the inputs.
void check_kernel(const Kernel& kernel, int features) {
  const std::vector<int>& ends = kernel.ends;
  require(ends.empty() ? kernel.shares.empty()
                       : ends.front() > 0 && ends.back() == features &&
                             std::ranges::adjacent_find(ends, std::greater_equal()) == ends.end(),
          "a kernel's inputs do not fit the columns");
  require(
      std::ssize(kernel.rates) == (ends.empty() ? 0 : features) && std::ranges::all_of(kernel.rates, is_not_negative),
      "a kernel's rates do not fit the columns or are out of range");
  require((kernel.shares.size() <= 1 || kernel.shares.size() == ends.size()) &&
              std::ranges::all_of(kernel.shares, is_fraction),
          "a kernel's shares do not fit its inputs or are out of range");
}

void check_kernel_output(const KernelOutput& output, const Matrix& rows) {
  check_kernel(output.kernel, rows.cols);
  require((output.input_bends.empty() || std::ssize(output.input_bends) == rows.cols) &&
              std::ranges::all_of(output.input_bends, is_bend) && is_bend(output.bend),
          "a kernel's bends do not fit the columns or are out of range");
  require(std::isfinite(output.centre) && is_not_negative(output.scale), "a kernel's centre or scale is out of range");
  require(std::ssize(output.weights) == rows.rows && output.factor.size() == packed_index(rows.rows, 0),
          "a kernel's weights or factor do not fit the stored rows");
  require(all_finite(output.weights) && all_finite(output.factor), "a kernel's weights or factor are not finite");
}

void check_local_term(const LocalTerm& term, const Committee& committee, const Encoding& encoding) {
  require(!encoding.classifies() && is_index(term.output, encoding.outputs()) &&
              takes_local_term(law_of(encoding, term.output)),
          "a local term does not fit its target");
  const Matrix& rows = term.rows;
  check_rows(rows, kNeighbours, committee);
  require(std::ssize(term.residuals) == rows.rows && std::ssize(term.counts) == rows.rows && rows.cols > 0 &&
              std::ssize(term.lengths) == rows.cols,
          "a local term's lists do not fit its rows");
  require(all_finite(term.residuals) &&
              std::ranges::all_of(term.counts, [](double count) { return count >= 1 && std::isfinite(count); }),
          "a local term's residuals or counts are out of range");
  for (int col = 0; col < rows.cols; ++col) {
    const auto stays_in_range = [&](double value) { return is_in_range(value / term.lengths[col]); };
    require(is_positive(term.lengths[col]) && std::ranges::all_of(rows.column(col), stays_in_range),
            "a local term's lengths are out of range");
  }
  for (const LocalTrust trust : {term.near, term.same}) {
    require(is_not_negative(trust.strength) && trust.nugget > 0 && trust.nugget <= 1,
            "a local term's strength or nugget is out of range");
  }
}

}  // namespace

void check_stored_rows(const Committee& committee, const Encoding& encoding) {
  if (std::ranges::all_of(committee.members, [](const Member& member) { return member.kernels.empty(); })) {
    require(committee.rows == Matrix(), "no member predicts from the stored rows");
  } else {
    check_rows(committee.rows, 1, committee);
  }
  for (const Member& member : committee.members) {
    if (member.kernels.empty()) continue;
    require(!encoding.classifies() && std::ssize(member.kernels) == encoding.outputs(),
            "a member's kernels do not fit the targets");
    require(member.posterior.empty(), "a kernel member has a posterior");
    for (const KernelOutput& output : member.kernels) check_kernel_output(output, committee.rows);
  }
  std::set<int> outputs;
  for (const LocalTerm& term : committee.local) {
    require(!committee.members.empty(), "a local term has no committee");
    require(outputs.insert(term.output).second, "two local terms have one output");
    check_local_term(term, committee, encoding);
  }
}

}  // namespace evinet::checks
