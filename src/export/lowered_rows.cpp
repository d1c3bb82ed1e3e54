#include "export/lowered_rows.hpp"

namespace evinet::steps {
namespace {

/// `count` entries of x, from `first` on and `stride` apart.
Value slice(const Value& x, int first, int count, int stride = 1) {
  std::vector<int> indices(count);
  for (int index = 0; index < count; ++index) indices[index] = first + index * stride;
  return pick(x, indices);
}

/// Those that stored rows have.
Value first_features(const Value& features, const Matrix& rows) { return slice(features, kBiasSlot + 1, rows.cols); }

Value weighted_sum(const Value& x, const std::vector<double>& weights) {
  std::vector<Link> links;
  links.reserve(weights.size());
  for (int entry = 0; entry < weights.size(); ++entry) links.push_back({entry, 0, weights[entry]});
  return named("total", linear(x, 1, links));
}

/// As stretched_new_rows, or with no floors as stretched.
Value stretched(const std::vector<double>& bends, const Value& x, const std::vector<double>& floors = {}) {
  if (std::ranges::all_of(bends, [](double bend) { return bend == 0; })) return x;
  std::vector<double> straight(bends.size());
  std::vector<double> inverses(bends.size());
  for (int feature = 0; feature < bends.size(); ++feature) {
    straight[feature] = bends[feature] == 0 ? 1 : 0;
    inverses[feature] = bends[feature] == 0 ? 0 : 1 / bends[feature];
  }
  const Value shrink = 1 + numbers(bends) * x;
  const Value bent = floors.empty() ? log(at_least(shrink, kLeastStretched))
                                    : log(at_least(shrink, numbers(floors))) + at_most(shrink / numbers(floors) - 1, 0);
  return numbers(straight) * x + numbers(inverses) * bent;
}

Value profiled(Profile profile, const Value& u) {
  if (profile == Profile::gaussian) return exp(-0.5 * u);
  const Value r = named("radius", sqrt(5 * u));
  return (1 + r + square(r) / 3) * exp(-r);
}

/// k(x, z) of rules/kernel.hpp, from x - z.
Value kernel_of(const Kernel& kernel, const Value& gaps) {
  const KernelView view = kernel.view();
  std::vector<Link> links;
  for (int factor = 0; factor < view.factors; ++factor) {
    const int end = view.first_feature(view.first_input(factor + 1));
    for (int feature = view.first_feature(view.first_input(factor)); feature < end; ++feature)
      links.push_back({feature, factor, kernel.rates[feature]});
  }
  const Value squares = square(named("gaps", gaps));
  const Value u =
      view.factors == gaps->size ? numbers(kernel.rates) * squares : named("u", linear(squares, view.factors, links));
  const Value shares = numbers(kernel.shares);
  const Value factors = named("factors", 1 - shares + shares * profiled(kernel.profile, u));
  return view.factors == 1 ? factors : named("product", Step{.kind = Kind::product, .arguments = {factors}});
}

/// The kernel between the row to predict and each stored row.
Value kernel_vector(const KernelOutput& output, const StoredRows& rows, const Value& features) {
  if (output.kernel.shares.empty()) return numbers(std::vector<double>(rows->rows, 1));
  const Value inputs = named("inputs", first_features(features, *rows));
  const Value point = named("point", stretched(output.input_bends, inputs, stretch_floors(output, *rows)));
  const Value x = Step{.size = rows->cols};
  const Value z = Step{.size = rows->cols};
  return Step{.kind = Kind::each_row,
              .size = rows->rows,
              .arguments = {point},
              .body = {x, z, kernel_of(output.kernel, x - stretched(output.input_bends, z))},
              .rows = rows};
}

/// For each stored row: its features over their lengths, its residual and its count.
StoredRows local_table(const LocalTerm& term) {
  const int features = term.rows.cols;
  Matrix table(term.rows.rows, features + 2);
  for (int row = 0; row < table.rows; ++row) {
    for (int col = 0; col < features; ++col) table(row, col) = term.rows(row, col) / term.lengths[col];
    table(row, features) = term.residuals[row];
    table(row, features + 1) = term.counts[row];
  }
  return std::make_shared<const Matrix>(std::move(table));
}

struct LoweredEffect {
  Value shift = 0;
  Value variance_factor = 1;
};

LoweredEffect local_effect(const LocalTerm& term, const Value& features) {
  constexpr int kEntries = 3;  // A squared distance, a residual and a count.
  const Value found = named("found", Step{.kind = Kind::nearest,
                                          .size = kNeighbours * kEntries,
                                          .arguments = {first_features(features, term.rows) / numbers(term.lengths)},
                                          .rows = local_table(term)});
  const auto entry = [&](std::string_view name, int k) { return named(name, slice(found, k, kNeighbours, kEntries)); };
  const Value squares = entry("squares", 0);
  const Value residuals = entry("residuals", 1);
  const auto over_last = [](const Value& x) { return x - pick(named("likeness", x), {kNeighbours - 1}); };

  LoweredEffect effect;
  const auto blend = [&](const Value& weights, LocalTrust trust) {
    const std::vector<double> strengths(kNeighbours, trust.strength);
    const Value weight = weighted_sum(named("weights", weights), strengths);
    effect = {(effect.shift + weighted_sum(weights * residuals, strengths)) / (1 + weight),
              (effect.variance_factor + weight * numbers({trust.nugget})) / (1 + weight)};
  };
  blend(over_last(1 / square(1 + squares)), term.near);
  blend(entry("counts", 2) * over_last(at_least(1 - squares / kSameInputs, 0)), term.same);
  return effect;
}

}  // namespace

void lower_kernels(const std::vector<KernelOutput>& kernels, const StoredRows& rows, const Value& features, bool plain,
                   Evaluated& at) {
  std::vector<Value> outputs;
  std::vector<Value> variances;
  for (const KernelOutput& output : kernels) {
    const Value k = named("kernel", kernel_vector(output, rows, features));
    const Value explained = named("norm", Step{.kind = Kind::squared_norm, .arguments = {k}, .numbers = output.factor});
    Value mean = numbers({output.centre}) + weighted_sum(k, output.weights);
    Value variance = plain ? 0 : numbers({output.scale}) * at_least(1 - explained, 0);
    if (output.bend != 0) {
      const Value bend = numbers({output.bend});
      const Value spread = named("spread", at_most(square(bend) * named("variance", variance), kLargestBentVariance));
      const Value grown = named("grown", expm1(bend * mean + 0.5 * spread));
      mean = grown / bend;
      variance = square((1 + grown) / bend) * expm1(spread);
    }
    outputs.push_back(mean);
    variances.push_back(variance);
  }
  at.outputs = named("outputs", join(outputs));
  if (!plain) at.variance = named("variances", join(variances));
}

std::optional<Value> lower_local_terms(const FlatModel& model, const Value& features) {
  if (model.committee->local.empty()) return std::nullopt;
  const int outputs = model.encoding->outputs();
  std::vector<Value> entries(outputs, 0);
  entries.insert(entries.end(), outputs, 1);
  for (const LocalTerm& term : model.committee->local) {
    const LoweredEffect effect = local_effect(term, features);
    entries[term.output] = effect.shift;
    entries[outputs + term.output] = effect.variance_factor;
  }
  return join(entries);
}

}  // namespace evinet::steps
