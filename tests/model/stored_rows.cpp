// Kernel members, draws, local terms and components: what a model file may hold of them, and what the summary says.
#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "model/examples.hpp"
#include "model/model_file.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

/// On three stored rows.
Member kernel_member() {
  Member member = line(0);
  member.posterior.clear();
  member.kernels = {{.kernel = {.ends = {1, 2}, .rates = {1, 0.5}, .shares = {0.9, 1}},
                     .input_bends = {0.1, 0},
                     .scale = 1,
                     .weights = {1, -2, 1},
                     .factor = {0.5, 0, 0.5, 0, 0, 0.5}}};
  return member;
}

LocalTerm local_term(int rows = kNeighbours) {
  return {.rows = Matrix(rows, 2, 0.5),
          .residuals = std::vector(rows, 0.1),
          .counts = std::vector(rows, 1.0),
          .lengths = {1, 2},
          .near = {1, 0.5}};
}

ModelData model_with_rows() {
  ModelData model = line_model();
  model.committee = {.members = {kernel_member(), line(1), line(3)}, .rows = Matrix(3, 2, 1), .local = {local_term()}};
  return model;
}

/// The targets y and z, from one component.
ModelData model_with_components() {
  ModelData model = line_model();
  model.encoding.columns.push_back({.name = "z", .role = ColumnRole::target});
  model.encoding.targets.push_back({.name = "z", .minimum = 1, .maximum = 9, .leftover = 0.1});
  model.encoding.loadings = Matrix(2, 1, 3);
  model.best.members[0].noise_sd = {1.5, 1.6};
  return model;
}

ModelData read_back(const ModelData& model) { return parse_model(model_text(model), "m"); }

/// Each damage is done to a fresh copy of `whole`, in the part that `part_of` gives. `fault` is in the message.
template <class Part>
void expect_refusals(const ModelData& whole, const std::function<Part&(ModelData&)>& part_of,
                     const std::vector<std::pair<const char*, void (*)(Part&)>>& damages) {
  ASSERT_EQ(model_text(read_back(whole)), model_text(whole));
  for (int index = 0; const auto& [fault, damage] : damages) {
    SCOPED_TRACE(index++);
    ModelData model = whole;
    damage(part_of(model));
    EXPECT_REFUSED(read_back(model), fault);
  }
}

/// The output of each draw is its bias plus z of the first unit, which is a broken line in a, plus 10 if b is above 0.
ModelData model_with_draws() {
  ModelData model = line_model();
  Member member = line(0);
  member.posterior.clear();
  Draws& draws = member.draws.emplace(Draws{{{{0}, {1}, {0, 1, 3}}, {{1}, {}, {0}}}});
  const WideShape shape = draws.shape(1);
  for (const float bias : {1.0F, 3.0F}) {
    float* weights = draws.networks.emplace_back(shape.weights()).data();
    *wide_row(weights, 1) = 2;
    *wide_row(weights, 2) = -2;
    *wide_row(weights, 4) = 10;
    *wide_row(weights, shape.tap_row(0, 0)) = 1;
    weights[shape.output_bias(0)] = bias;
  }
  model.committee.members = {member};
  return model;
}

TEST(Draws, PredictTheirMeanAndSpread) {
  const Model model(std::make_shared<ModelData>(read_back(model_with_draws())));
  const TargetPrediction y = model.predict(parse_table("a,b\n-1,0\n0.5,0\n2.5,1\n4,-1\n")).targets.at(0);
  EXPECT_EQ(y.mean, (std::vector<double>{2, 3, 11, 0}));
  EXPECT_EQ(y.model_sd, std::vector<double>(4, 1));
  EXPECT_NEAR(y.noise_sd[0], 0.5, 1e-12);
  EXPECT_EQ(model.summary().samples, 2);
}

TEST(Draws, DamagedOnesAreRefused) {
  expect_refusals<Draws>(model_with_draws(),
                         [](ModelData& model) -> Draws& { return *model.committee.members[0].draws; },
                         {{"do not fit the columns", [](Draws& d) { d.inputs[0].features[0] = 2; }},
                          {"knots", [](Draws& d) { d.inputs[0].knots[1] = 0; }},
                          {"knots", [](Draws& d) { d.inputs[0].knots.resize(1); }},
                          {"knots", [](Draws& d) { d.inputs[0].loadings.push_back(1); }},
                          {"knots", [](Draws& d) { d.inputs[1].knots.push_back(1); }},
                          {"out of range", [](Draws& d) { d.inputs[0].loadings[0] = NAN; }},
                          {"no samples", [](Draws& d) { d.networks.clear(); }},
                          {"sample's weights", [](Draws& d) { d.networks[1].pop_back(); }},
                          {"sample's weights", [](Draws& d) { d.networks[1][7] = INFINITY; }}});
}

TEST(StoredRows, ADamagedKernelIsRefused) {
  expect_refusals<KernelOutput>(model_with_rows(),
                                [](ModelData& model) -> KernelOutput& { return model.committee.members[0].kernels[0]; },
                                {{"kernel's inputs", [](KernelOutput& k) { k.kernel.ends.back() = 3; }},
                                 {"kernel's inputs", [](KernelOutput& k) { k.kernel.ends.front() = 3; }},
                                 {"kernel's inputs", [](KernelOutput& k) { k.kernel.ends.front() = -1; }},
                                 {"kernel's inputs", [](KernelOutput& k) { k.kernel.ends.clear(); }},
                                 {"kernel's rates", [](KernelOutput& k) { k.kernel.rates.pop_back(); }},
                                 {"kernel's rates", [](KernelOutput& k) { k.kernel.rates[0] = -1; }},
                                 {"kernel's shares", [](KernelOutput& k) { k.kernel.shares.push_back(1); }},
                                 {"kernel's shares", [](KernelOutput& k) { k.kernel.shares[0] = 1.5; }},
                                 {"kernel's bends", [](KernelOutput& k) { k.input_bends.push_back(0); }},
                                 {"kernel's bends", [](KernelOutput& k) { k.input_bends[0] = 5e-324; }},
                                 {"kernel's bends", [](KernelOutput& k) { k.bend = NAN; }},
                                 {"centre or scale", [](KernelOutput& k) { k.centre = NAN; }},
                                 {"centre or scale", [](KernelOutput& k) { k.scale = -1; }},
                                 {"fit the stored rows", [](KernelOutput& k) { k.weights.push_back(0); }},
                                 {"fit the stored rows", [](KernelOutput& k) { k.factor.pop_back(); }},
                                 {"not finite", [](KernelOutput& k) { k.weights[1] = INFINITY; }},
                                 {"not finite", [](KernelOutput& k) { k.factor[1] = NAN; }}});
}

/// The means at a = 0, where the line is 1 and a stored row gives a shift of 0.1, for these values of the column s.
std::vector<double> means_at_a_stored_row(ModelData model, ColumnRole role, const std::vector<double>& values) {
  model.encoding.columns.push_back({.name = "s", .role = role});
  model.committee = {.members = model.best.members, .local = {local_term()}};
  LocalTerm& term = model.committee.local[0];
  term.rows(0, 0) = term.rows(0, 1) = 0;
  term.same.strength = 1e12;
  const std::vector<double> zeros(values.size());
  return model_of(read_back(model)).predict(Table({{"a", zeros}, {"b", zeros}, {"s", values}})).targets[0].mean;
}

TEST(StoredRows, ALocalTermMovesAMeanAlikeWhateverTheRowsMeasurementError) {
  ModelData model = line_model();
  model.encoding.sigma = "s";
  for (const double mean : means_at_a_stored_row(model, ColumnRole::sigma, {0.01, 1, 100}))
    EXPECT_NEAR(mean, 1 + 0.1 * 0.5, 1e-9);
}

TEST(StoredRows, UnderALocalTermACountStaysInProportionToItsExposure) {
  ModelData model = line_model();
  model.encoding.targets[0].kind = TargetKind::count;
  model.encoding.typical_exposure = 4;
  const std::vector<double> exposures = {0.001, 4, 1000};
  const double rate = std::exp(1) * (1 + 0.1 * std::sqrt(0.25 + 1 / (4 * std::exp(1))));
  for (int row = 0; const double mean : means_at_a_stored_row(model, ColumnRole::exposure, exposures))
    EXPECT_NEAR(mean / exposures[row++], rate, 1e-9);
}

TEST(StoredRows, ADamagedLocalTermIsRefused) {
  expect_refusals<LocalTerm>(model_with_rows(), [](ModelData& model) -> LocalTerm& { return model.committee.local[0]; },
                             {{"stored rows", [](LocalTerm& term) { term = local_term(kNeighbours - 1); }},
                              {"stored rows", [](LocalTerm& term) { term.rows.values.pop_back(); }},
                              {"stored rows", [](LocalTerm& term) { term.rows(3, 1) = NAN; }},
                              {"stored rows", [](LocalTerm& term) { term.rows = Matrix(kNeighbours, 3); }},
                              {"lists", [](LocalTerm& term) { term.residuals.pop_back(); }},
                              {"lists", [](LocalTerm& term) { term.counts.pop_back(); }},
                              {"lists", [](LocalTerm& term) { term.lengths.pop_back(); }},
                              {"residuals or counts", [](LocalTerm& term) { term.residuals[2] = INFINITY; }},
                              {"residuals or counts", [](LocalTerm& term) { term.counts[2] = 0.5; }},
                              {"lengths", [](LocalTerm& term) { term.lengths[1] = -1; }},
                              {"lengths", [](LocalTerm& term) { term.lengths[1] = 5e-324; }},
                              {"strength or nugget", [](LocalTerm& term) { term.near.strength = -1; }},
                              {"strength or nugget", [](LocalTerm& term) { term.near.nugget = 0; }},
                              {"strength or nugget", [](LocalTerm& term) { term.same.nugget = 1.5; }},
                              {"fit its target", [](LocalTerm& term) { term.output = 1; }},
                              {"fit its target", [](LocalTerm& term) { term.output = -1; }}});
}

ModelData& whole_model(ModelData& model) { return model; }

TEST(StoredRows, PartsInTheWrongPlaceAreRefused) {
  expect_refusals<ModelData>(
      model_with_rows(), whole_model,
      {{"stored rows", [](ModelData& m) { m.committee.rows = {}; }},
       {"stored rows", [](ModelData& m) { m.committee.rows.rows = -3; }},
       {"stored rows", [](ModelData& m) { m.committee.rows = Matrix(3, 1); }},
       {"stored rows", [](ModelData& m) { m.best.members[0] = kernel_member(); }},
       {"no member predicts", [](ModelData& m) { m.committee.members[0] = line(1); }},
       {"kernels do not fit", [](ModelData& m) { m.committee.members[0].kernels.resize(2); }},
       {"has a posterior", [](ModelData& m) { m.committee.members[0].posterior = line(1).posterior; }},
       {"one output", [](ModelData& m) { m.committee.local.push_back(local_term()); }},
       {"no committee", [](ModelData& m) { m.committee = {.local = {local_term()}}; }},
       {"fit its target", [](ModelData& m) { m.encoding.targets[0].kind = TargetKind::proportion; }},
       {"best network holds", [](ModelData& m) { m.best.local = {local_term()}; }},
       {"best network holds", [](ModelData& m) { m.best.rows = m.committee.rows; }}});
}

TEST(StoredRows, AClassifierHasNone) {
  ModelData model = logit_model();
  model.committee = {.members = model.best.members, .local = {local_term()}};
  EXPECT_REFUSED(read_back(model), "local term does not fit");
  model.committee = {.members = model.best.members, .rows = Matrix(3, 2)};
  model.committee.members[0].kernels = kernel_member().kernels;
  EXPECT_REFUSED(read_back(model), "kernels do not fit");
}

TEST(StoredRows, AKernelWithoutAFactorIsAConstant) {
  ModelData model = line_model();
  model.committee = {.members = {kernel_member()}, .rows = Matrix(3, 2)};
  KernelOutput& output = model.committee.members[0].kernels[0];
  output.centre = 4;
  for (const Kernel& kernel : {Kernel{}, Kernel{.ends = {2}, .rates = {1, 1}}}) {
    output.kernel = kernel;
    EXPECT_EQ(model_of(read_back(model)).predict(parse_table("a,b\n1,2\n3,-4\n")).targets[0].mean, std::vector(2, 4.0));
  }
}

TEST(StoredRows, TheSummaryCountsThemAndEachKindOfMember) {
  const Summary summary = model_of(model_with_rows()).summary();
  const auto json = nlohmann::json::parse(to_json(summary));
  EXPECT_EQ(json["members"], 3);
  EXPECT_EQ(json["total_weights"], 4);
  EXPECT_EQ(json["kernel_members"], 1);
  EXPECT_EQ(json["local_terms"], 1);
  EXPECT_EQ(json["stored_rows"], kNeighbours);
  const std::string text = to_text(summary);
  for (const char* words : {" 2 networks and 1 kernel member; 4 weights in all; 1 local term\n",
                            "holds 17 training rows", "--store-rows no"}) {
    EXPECT_NE(text.find(words), std::string::npos) << text;
  }
}

TEST(StoredRows, TheSummaryTellsACommitteeOfOneFromNone) {
  ModelData model = line_model();
  const auto says = [&](const char* words) {
    return to_text(model_of(model).summary()).find(words) != std::string::npos;
  };
  EXPECT_TRUE(says("Model         the best network\n"));
  model.committee.members = {line(1)};
  EXPECT_TRUE(says("Model         1 network; 2 weights in all\n"));
  EXPECT_FALSE(says("training row"));
  model.committee = {.members = {kernel_member()}, .rows = Matrix(3, 2)};
  EXPECT_TRUE(says("Model         1 kernel member\n"));
  EXPECT_TRUE(says("holds 3 training rows"));
}

TEST(Components, ThoseThatDoNotFitAreRefused) {
  expect_refusals<ModelData>(model_with_components(), whole_model,
                             {{"loadings", [](ModelData& m) { m.encoding.loadings = Matrix(1, 1); }},
                              {"loadings", [](ModelData& m) { m.encoding.loadings = Matrix(2, 3); }},
                              {"loadings", [](ModelData& m) { m.encoding.loadings = Matrix(2, 0); }},
                              {"loadings", [](ModelData& m) { m.encoding.loadings.values.pop_back(); }},
                              {"loadings", [](ModelData& m) { m.encoding.loadings(1, 0) = NAN; }},
                              {"leftover", [](ModelData& m) { m.encoding.loadings = {}; }},
                              {"leftover", [](ModelData& m) { m.encoding.targets[1].leftover = -1; }},
                              {"has components", [](ModelData& m) { m.encoding.targets[1].kind = TargetKind::count; }},
                              {"factors", [](ModelData& m) { m.best.target_factors = {1}; }},
                              {"factors",
                               [](ModelData& m) {
                                 m.best.target_factors = {1, 0};
                               }},
                              {"has components", [](ModelData& m) { m.encoding.targets[1].logarithm = true; }},
                              {"network does not fit", [](ModelData& m) { m.encoding.loadings = Matrix(2, 2); }},
                              {"scales or noise", [](ModelData& m) { m.best.members[0].noise_sd.pop_back(); }},
                              {"skewed", [](ModelData& m) { m.best.members[0].shapes = {{.bumps = {Bump{}}}}; }}});
}

TEST(StoredRows, DamagedMeasurementErrorsAreRefused) {
  expect_refusals<ModelData>(line_model(), whole_model,
                             {{"knee", [](ModelData& m) { m.encoding.noise_knee = -1; }},
                              {"even share", [](ModelData& m) { m.best.members[0].noise[0].even_share = 2; }}});
}

TEST(Components, TheSummaryNamesThemAsTheOutputs) {
  const Summary summary = model_of(model_with_components()).summary();
  EXPECT_EQ(summary.targets, (std::vector<std::string>{"y", "z"}));
  EXPECT_EQ(summary.noise_sd, (std::vector{1.5, 1.6}));
  EXPECT_EQ(summary.weight_values.at(0).to, "component 1");
}

}  // namespace
}  // namespace evinet::testing
