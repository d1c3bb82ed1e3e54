// The only file that reads the method and the preset, and where each option gets its default.
// Tuned on regression, where no paper is named; see docs/tuning.md.
#include "fit/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "network/topology.hpp"
#include "options/fields.hpp"
#include "options/parsers.hpp"

namespace evinet {
namespace {

template <class T>
void unless_set(std::optional<T>& option, std::type_identity_t<T> value) {
  if (!option) option = value;
}

template <class T>
T by_preset(const FitOptions& options, T fast, T standard, T best) {
  return options.preset == Preset::fast ? fast : options.preset == Preset::best ? best : standard;
}

/// Matteucci and Spadoni, sections 4.3 and 5. They give no number of restarts, epochs or weights.
void set_published_evolution(FitOptions& options) {
  unless_set(options.population, 20);
  unless_set(options.generations, 25);
  unless_set(options.restarts, 3);
  unless_set(options.crossover, 0.75);
  unless_set(options.mutation, 0.25);
  unless_set(options.restart_score, RestartScore::mean);
  unless_set(options.optimizer, OptimizerName::cg);
  unless_set(options.hessian, Hessian::exact);
  unless_set(options.max_weights, 500);
  if (options.activations.empty()) options.activations = {"identity", "logistic", "tanh", "gaussian", "sin", "cos"};
}

/// Tzikas and Likas, section 4. They give no number of starts and no cap on the rounds.
void set_published_growth(FitOptions& options) {
  unless_set(options.restarts, 8);
  unless_set(options.epochs, 50);
  if (options.activations.empty()) options.activations = {"tanh"};
}

/// Tzikas and Likas, section 5: no prior, and the best of ten by training error.
void set_published_baseline(FitOptions& options) {
  options.fitness = Fitness::sse;
  unless_set(options.restarts, 10);
  unless_set(options.alpha, 1e-6);
  unless_set(options.update_every, 0);
  unless_set(options.epochs, 100);
}

// Tuned on regression.
/// The most weights of a wide network, unless --max-weights is given.
constexpr int kMostWideWeights = 600;
constexpr int kMostPilotWeights = 80;
constexpr int kStepsOnMoreRows = 34;
constexpr int kBriefPopulation = 8;

// Not tuned: a bound on time or memory.
constexpr int kMaxExactRows = 4000;
constexpr int kMostKernelMembers = 24;
constexpr int kMostPaths = 24;

Training training_of(const FitOptions& options) {
  Training training{.epochs = *options.epochs,
                    .alpha = *options.alpha,
                    .beta = *options.beta,
                    .single_prior = options.preset == Preset::paper};
  Schedule& schedule = training.schedule;
  schedule.curvature = {options.hessian == Hessian::exact, *options.eigenvalue_floor};
  schedule.update_every = *options.update_every;
  if (options.optimizer == OptimizerName::cg) {
    schedule.optimizer = Optimizer::conjugate_gradient;
    schedule.warm_up = std::max(schedule.warm_up, schedule.update_every);
  }
  return training;
}

/// Makes the stages' plans, each of which says what options it reads.
class Planner {
 public:
  Planner(const FitOptions& given, const Family& family, int preferred_batch)
      : options_(with_preset(given)),
        unread_(given),
        family_(family),
        preferred_batch_(preferred_batch),
        own_activations_(given.activations.empty()),
        sets_effort_(given.population || given.generations || given.restarts) {
    if (!given.population && !published_) options_.population = std::max(*options_.population, preferred_batch);
    check_options(options_);
    // The table and the run have these.
    reads(&O::target, &O::inputs, &O::ignore, &O::categorical, &O::sigma, &O::task, &O::method, &O::preset);
    reads(&O::target_kind, &O::exposure, &O::group, &O::weight);
    reads(&O::backend, &O::device, &O::threads, &O::seed, &O::time_limit, &O::checkpoint);
  }

  Recipe recipe() {
    Recipe recipe{options_, {}, preparation(), search(), refinement(), noise(), committee(), finish(), kernels()};
    recipe.front = front();
    if (recipe.front) recipe.max_weights = options_.max_weights;
    recipe.warnings = idle_options();
    recipe.may_lighten = samples() && !sets_effort_;
    return recipe;
  }

 private:
  using O = FitOptions;

  template <class... Types>
  void reads(Types O::*... options) {
    ((unread_.*options = O{}.*options), ...);
  }

  /// An idle option is no error, since the options of a batch serve all of its methods and tables.
  [[nodiscard]] std::vector<Phrase> idle_options() const {
    Phrase fit =
        phrase("{method} {}{}", option_text(options_, "method").value_or(""), published_ ? " as published" : "");
    if (evolves_ && options_.generations == 0) fit += phrase(" and {generations} 0");
    std::vector<Phrase> warnings;
    for (const OptionInfo& option : option_table()) {
      if (option_text(unread_, option.name) == option_text({}, option.name)) continue;
      warnings.push_back(phrase("{} has no effect with {}{}.", Phrase::option(option.name), fit,
                                family_.has_noise ? "" : " on classes"));
    }
    return warnings;
  }

  template <class T>
  [[nodiscard]] T effort(T fast, T standard, T best) const {
    return by_preset(options_, fast, standard, best);
  }
  [[nodiscard]] int search_rows() const { return effort(500, automatic_ ? 1000 : 2000, 4000); }
  [[nodiscard]] int committee_rows() const { return effort(4000, 12'000, 30'000); }
  [[nodiscard]] int members() const { return options_.members.value_or(effort(8, automatic_ ? 24 : 16, 48)); }
  [[nodiscard]] bool widens() const { return automatic_ && family_.learns_prior; }
  // Tuned on tables.
  /// A back end that wants large batches runs more chains in the same time.
  [[nodiscard]] Sampling sampling() const {
    constexpr int kNetworksForAChain = 32;
    const int folds = effort(4, 8, 8);
    return {.stage = {"sampling", widens() ? 0.55 : 0.8},
            .folds = folds,
            .chains = folds * std::max<int>(effort(1, 1, 2), preferred_batch_ / kNetworksForAChain / folds),
            .steps = effort(1200, 2400, 4200),
            .batch_rows = effort(256, 384, 512),
            .draws = effort(24, 48, 64)};
  }
  /// The sampled network has its own activation.
  [[nodiscard]] bool samples() const { return automatic_ && members() > 1 && own_activations_; }
  /// Draws predict classes so much better that the search serves the best network alone.
  [[nodiscard]] bool searches_briefly() const { return samples() && !widens() && may_shorten_; }
  [[nodiscard]] bool stores_rows() const { return widens() && members() > 1 && options_.store_rows == StoreRows::yes; }
  [[nodiscard]] bool exact() const { return family_.has_noise && options_.noise == Noise::none; }
  /// Whether most of the time goes to networks for the committee alone.
  [[nodiscard]] bool trains_committee() const { return members() > 1 && (widens() || samples()); }
  /// How many of the pool's networks may serve on the committee.
  [[nodiscard]] int searched_members() const { return widens() ? std::max(2, members() / 4) : members(); }
  /// Whether the evidence chose the shape, under its guards.
  [[nodiscard]] bool searches_freely() const { return !fixed_ && !published_ && options_.fitness == Fitness::evidence; }

  std::vector<Activation> activations() {
    reads(&O::activations);
    return parse_activations(options_.activations);
  }

  Training training() {
    reads(&O::epochs);
    if (family_.has_noise) reads(&O::beta);
    if (family_.learns_prior || published_) reads(&O::update_every);
    if ((family_.learns_prior || published_) && !sparse_) reads(&O::alpha);
    // Sparse growth needs no trainer, until several targets are retrained together, each with its own noise.
    if (!sparse_ || options_.target.size() > 1) reads(&O::optimizer, &O::hessian, &O::eigenvalue_floor);
    return training_of(options_);
  }

  Scoring scoring() {
    if (!published_ || evolves_) reads(&O::fitness);
    Scoring scoring = published_ ? kAsPrinted : options_.method == Method::grow ? kGrowthScoring : Scoring{};
    scoring.fitness = options_.fitness;
    if (fixed_) scoring.guarded = false;  // The user chose the shape.
    if (options_.fitness == Fitness::sse) scoring.slack = 0;
    return scoring;
  }

  Preparation preparation() {
    Preparation plan{.stage = {"preparing", 0.05},
                     .detects_repeats = !published_,
                     .kind = options_.target_kind,
                     .keeps_outliers = options_.outliers == Outliers::keep || exact(),
                     .shares_components = widens() && options_.target_kind <= TargetKind::real,
                     .exact = exact(),
                     .pilot_training = training_of(with_preset({})),
                     .pilot_scoring = scoring()};
    plan.enlarge = [](Search search, Pool& pool) {
      search.max_weights = kMostPilotWeights;
      History unrecorded;
      grow(search, {.paths = 2, .activations = {Activation::tanh, Activation::gaussian}}, pool, unrecorded);
    };
    reads(&O::outliers);  // Where no row would go, keeping them all is still what is done.
    if (!fixed_ && !published_) plan.pilot_rows = effort(300, 500, 1000);
    return plan;
  }

  Evolution evolution() {
    reads(&O::population, &O::generations, &O::restarts, &O::restart_score);
    if (options_.generations > 0) reads(&O::crossover, &O::mutation, &O::elite);
    return {*options_.population,
            *options_.generations,
            *options_.restarts,
            *options_.crossover,
            *options_.mutation,
            *options_.elite,
            activations(),
            options_.restart_score == RestartScore::mean,
            published_};
  }

  Evolution brief_evolution() {
    Evolution brief = evolution();
    brief.population = std::min(brief.population, kBriefPopulation);
    brief.restarts = 1;
    return brief;
  }

  Growth growth() {
    Growth growth{.paths = searches_briefly() ? 2 : effort(2, 4, 16), .activations = activations()};
    growth.waves = std::ranges::count(growth.activations, Activation::sin) > 0;
    // Evolution alone still gets its periodic starts from growth.
    if (options_.method == Method::evolve) return {.paths = 1, .waves = growth.waves && family_.has_noise};
    if (growth.activations.size() <= 2) return growth;
    if (automatic_) {
      growth.activations.resize(2);  // Evolution tries them all.
    } else {
      std::erase(growth.activations, Activation::sin);  // Drawn at random, a sine seldom helps.
    }
    return growth;
  }

  SparseGrowth sparse_growth() {
    reads(&O::restarts);
    return {.activations = activations(),
            .starts = *options_.restarts,
            .unit_steps = 5,
            .most_rounds = *options_.epochs,
            .max_weights = options_.max_weights.value_or(kMaxNetworkWeights)};
  }

  SearchPlan search() {
    reads(&O::max_weights, &O::layers, &O::sparsity);
    const double end = trains_committee() ? 0.28 : searches_freely() ? 0.8 : 0.9;
    SearchPlan plan{.training = training(),
                    .scoring = scoring(),
                    .seed = options_.seed,
                    .given_max_weights = options_.max_weights,
                    .prunes_to_limit = searches_freely(),
                    .usual_max_weights = automatic_ ? effort(60, 100, 200) : effort(100, 160, 300),
                    .first_stage = fixed_       ? Stage{"training", end}
                                   : automatic_ ? Stage{"growing", 0.6 * end}
                                   : evolves_   ? Stage{"starting", 0.1 * end}
                                                : Stage{"growing", end},
                    .baselines = !published_,
                    .records_growth = options_.method != Method::evolve,
                    .evolving = {"evolving", end}};
    if (!published_) plan.rows = fixed_ ? committee_rows() : search_rows();
    if (fixed_) {
      reads(&O::restarts);
      plan.fixed = {*options_.layers, parse_layers(*options_.layers), *options_.restarts};
    }
    if (!fixed_ && !published_) plan.growth = growth();
    if (sparse_) plan.sparse_growth = sparse_growth();
    if (evolves_) plan.evolution = evolution();
    if (automatic_ && may_shorten_) {
      Evolution& lesser = plan.lesser_evolution.emplace(brief_evolution());
      lesser.generations /= 2;
      if (searches_briefly()) plan.evolution = lesser;
    }
    // Section 5 of Tzikas and Likas calls ln(N / 2) BIC. It is not, but it is the value behind the published results.
    plan.sparsity = [text = options_.sparsity, sparse = sparse_](int rows) {
      return text ? parse_sparsity(*text, rows) : sparse ? std::log(std::max(rows / 2.0, 1.0)) : 0.0;
    };
    return plan;
  }

  Refinement refinement() {
    Refinement plan{.stage = {"simplifying", trains_committee()  ? 0.32
                                             : searches_freely() ? 0.82
                                                                 : 0.92},
                    .rows = committee_rows(),
                    .leaders = searched_members(),
                    .steps = kStepsOnMoreRows,
                    .finishes_best = searches_freely(),
                    .simplifies = searches_freely() && (family_.learns_prior || automatic_)};
    if (automatic_ && !searches_briefly()) plan.evolution = brief_evolution();
    return plan;
  }

  [[nodiscard]] NoisePlan noise() const {
    if (!family_.has_noise) return {};
    return {.rich_rounds = automatic_ ? std::optional(effort(3, 5, 6)) : std::nullopt,
            .rounds_for_several = published_ && !sparse_ ? 0 : 2,
            .trust_beta = options_.update_every == 0 && !published_};
  }

  std::optional<CommitteePlan> committee() {
    if (!sparse_) reads(&O::members);  // Sparse growth leaves one network.
    if (members() == 1) return std::nullopt;
    CommitteePlan plan{.searched = searched_networks(searched_members()),
                       .choosing = {"choosing the committee", searches_freely() ? 0.85 : 0.97},
                       .most_members = members(),
                       .calibrate = searches_freely()};
    if (samples()) plan.sampling = sampling();
    if (stores_rows()) plan.local_effort = effort(0.5, 1.0, 2.0);
    if (widens()) {
      plan.wide = wide_networks({.stage = {"training the committee", 0.72},
                                 .count = effort(12, 35, 70),
                                 .size = effort(6.0, 8.0, 11.0),
                                 .steps = effort(34, 51, 140),
                                 .search_rows = search_rows(),
                                 .max_weights = options_.max_weights.value_or(kMostWideWeights),
                                 .activations = activations()});
    }
    return plan;
  }

  std::optional<KernelPlan> kernels() {
    reads(&O::store_rows);  // Where no row would be stored, storing none is still what is done.
    if (family_.has_noise) reads(&O::noise);
    if (!exact() && !stores_rows()) return std::nullopt;
    return KernelPlan{exact() ? kMaxExactRows : effort(300, 1000, 2000), std::min(members() / 2, kMostKernelMembers),
                      exact()};
  }

  // Tuned on the front.
  /// A larger population buys more paths. Growth alone is the quick method, and would spend most of its time here.
  std::optional<FrontPlan> front() {
    if (!searches_freely()) return std::nullopt;
    return FrontPlan{
        .teaching = {"teaching small networks", 0.97},
        .measuring = {"teaching small networks", 1},
        .top = effort(80, 200, 300),
        .paths = evolves_ ? std::clamp(static_cast<int>(std::sqrt(*options_.population / 6)), 1, kMostPaths) : 1,
        .steps = evolves_ ? effort(6, 8, 16) : effort(3, 4, 8),
        .activations = activations(),
        .may_climb = evolves_};
  }

  [[nodiscard]] FinishPlan finish() const {
    return {{"finishing", searches_freely() ? 0.88 : 1},
            fixed_ ? *options_.epochs : kStepsOnMoreRows / 2,
            searches_freely(),
            fixed_};
  }

  FitOptions options_;
  FitOptions unread_;  ///< Those that were given, less those that a stage has read.
  const Family& family_;
  int preferred_batch_;
  bool own_activations_;  ///< Whether the user left them open.
  bool sets_effort_;      ///< Whether the user set that of evolution.
  bool may_shorten_ = !sets_effort_ && options_.preset != Preset::best;
  bool published_ = options_.preset == Preset::paper;
  bool automatic_ = options_.method == Method::automatic;
  bool fixed_ = options_.method == Method::fixed;
  bool evolves_ = automatic_ || options_.method == Method::evolve;
  bool sparse_ = published_ && options_.method == Method::grow;
};

}  // namespace

void check_options(const FitOptions& options) {
  constexpr int kMaxGenerationStarts = 4 * kMaxPopulation;
  check_ranges(options);
  if (options.layers) std::ignore = parse_layers(*options.layers);
  if (options.sparsity) std::ignore = parse_sparsity(*options.sparsity, 1);
  std::ignore = parse_activations(options.activations);

  const auto refuse_if = [](bool wrong, Pattern<0> cause, Pattern<0> remedy = "") {
    if (wrong) throw InputError(phrase(cause), phrase(remedy));
  };
  const bool fixed = options.method == Method::fixed;
  refuse_if(options.layers && !fixed, "{layers} gives one shape, so there is no search.", "Add {method} fixed.");
  refuse_if(fixed && !options.layers, "{method} fixed needs a shape.",
            "Add {layers}, as in {layers} 8:tanh, or {layers} none for a linear model.");
  refuse_if(options.preset == Preset::paper && options.method == Method::automatic,
            "{preset} paper runs one method as it was published.", "Add {method} evolve, grow or fixed.");
  refuse_if(options.sparsity && options.method != Method::grow, "{sparsity} is for growth alone.",
            "Add {method} grow.");
  refuse_if(options.group && options.preset == Preset::paper && options.method == Method::grow,
            "growth as published takes rows to be independent.", "Drop {group} or {preset} paper.");
  const bool bounded = options.target_kind != TargetKind::automatic && options.target_kind != TargetKind::real;
  refuse_if(options.exposure && options.target_kind == TargetKind::real,
            "{exposure} scales a count, a positive target or a proportion, but not a real one.", "Drop {target_kind}.");
  refuse_if(options.sigma && (bounded || options.exposure), "{sigma} gives the errors of a real target.",
            "Drop it, or drop {target_kind} and {exposure}.");
  const bool exact = options.noise == Noise::none;
  refuse_if(
      exact && (options.method != Method::automatic || options.store_rows == StoreRows::no || options.members == 1),
      "{noise} none passes through the training rows, which takes a committee that stores them.",
      "Drop it, or drop {method}, {store_rows} and {members}.");
  refuse_if(exact && (options.sigma || options.group || options.exposure || bounded),
            "{noise} none leaves no noise for {sigma}, {group}, {exposure} or {target_kind} to describe.",
            "Drop it, or drop those.");
  refuse_if(options.elite && options.population && *options.elite >= *options.population,
            "{elite} must be less than {population}, or no network is ever bred.");
  const bool evolves = options.method == Method::evolve || options.method == Method::automatic;
  if (evolves && std::int64_t{options.population.value_or(1)} * options.restarts.value_or(1) > kMaxGenerationStarts) {
    throw InputError(phrase("{population} times {restarts} must be at most {}, since a generation is held in memory.",
                            kMaxGenerationStarts),
                     phrase("Lower one of them."));
  }
  refuse_if(options.hessian == Hessian::exact && options.eigenvalue_floor == 0.0,
            "{hessian} exact can have negative eigenvalues, so {eigenvalue_floor} must be above 0.");
  refuse_if(!options.device.empty() && !may_use_gpu(options),
            "{device} chooses GPUs, which this {backend} does not use.", "Leave it out, or pass {backend} cuda.");
  refuse_if(std::set(options.device.begin(), options.device.end()).size() < options.device.size(),
            "{device} names a GPU twice.", "Name each once.");
  refuse_if(options.checkpoint == "" || options.checkpoint == "-", "{checkpoint} needs the name of a file.");
}

FitOptions with_preset(FitOptions options) {
  if (options.preset == Preset::paper) {
    if (options.method == Method::evolve) set_published_evolution(options);
    if (options.method == Method::grow) set_published_growth(options);
    if (options.method == Method::fixed) set_published_baseline(options);
    unless_set(options.members, 1);
  }
  // Under `auto`, growth and the wide networks do most of the work.
  const bool alone = options.method != Method::automatic;
  unless_set(options.population, alone ? by_preset(options, 16, 24, 64) : by_preset(options, 6, 12, 32));
  unless_set(options.generations, alone ? by_preset(options, 6, 16, 40) : by_preset(options, 0, 4, 16));
  unless_set(options.restarts, 4);
  unless_set(options.crossover, 0.5);
  unless_set(options.mutation, 0.7);
  unless_set(options.elite, 1);
  unless_set(options.restart_score, RestartScore::best);
  if (options.activations.empty()) {
    options.activations = options.method == Method::grow
                              ? std::vector<std::string>{"tanh", "gaussian", "sin"}
                              : std::vector<std::string>{"tanh", "gaussian", "softplus", "sin", "logistic", "cos"};
  }

  unless_set(options.optimizer, OptimizerName::lm);
  unless_set(options.hessian, Hessian::gauss_newton);
  const bool conjugate = options.optimizer == OptimizerName::cg;
  unless_set(options.epochs, conjugate                         ? 200
                             : options.method == Method::fixed ? 500
                                                               : by_preset(options, 70, 140, 280));
  unless_set(options.update_every, conjugate ? 20 : Schedule{}.update_every);
  unless_set(options.alpha, Precision{}.alpha);
  unless_set(options.beta, 100);
  unless_set(options.eigenvalue_floor, options.hessian == Hessian::exact ? 1e-6 : 0);
  if (options.method == Method::fixed) unless_set(options.members, 1);
  return options;
}

void lighten(Recipe& recipe, const Family& family, int rows, int inputs, int outputs) {
  // Not tuned: a bound on time or memory.
  /// Of a step: rows times outputs times weights squared.
  constexpr double kMostForAll = 6e8;
  constexpr double kMostForASearch = 3e10;
  SearchPlan& search = recipe.search;
  const double work =
      square<double>(least_room(inputs, outputs)) * outputs * std::min(rows, search.rows.value_or(rows));
  if (!recipe.may_lighten || work < kMostForAll * (recipe.options.preset == Preset::best ? 10 : 1)) return;
  if (search.lesser_evolution) search.evolution = search.lesser_evolution;
  search.evolution->generations = std::min(search.evolution->generations, 1);
  search.training.epochs = std::min(search.training.epochs, kStepsOnMoreRows);
  recipe.refinement.evolution.reset();
  search.growth->paths = 1;
  recipe.refinement.leaders = 1;
  recipe.committee->searched = recipe.committee->wide = nullptr;
  if (work < kMostForASearch) return;
  if (!recipe.max_weights) recipe.front.reset();
  search.growth.reset();
  search.evolution.reset();
  recipe.refinement.finishes_best = recipe.refinement.simplifies = false;
  if (family.learns_prior) return;
  // With its precisions fixed, a classifier then needs its curvature only once.
  search.training.schedule.optimizer = Optimizer::conjugate_gradient;
  search.training.schedule.update_every = 0;
}

void aim_at_campaign(Recipe& recipe, const TrainingRows& rows) {
  // Tuned on campaigns.
  constexpr int kMostRowsForKernelsAlone = 250;
  const FitOptions& options = recipe.options;
  recipe.preparation.keeps_outliers = true;
  recipe.preparation.shares_components = false;
  if (!recipe.max_weights) recipe.front.reset();
  if (!recipe.kernels || !recipe.may_lighten || options.preset == Preset::best ||
      rows.size() > kMostRowsForKernelsAlone || rows.encoding.features.size() > kMostSearchFeatures)
    return;
  recipe.kernels->alone = true;
  recipe.committee->searched = recipe.committee->wide = nullptr;
  recipe.committee->sampling.reset();
  recipe.search.evolution.reset();
  // Sites and the groups' errors come from a network.
  const Observations observed = rows.observed(rows.rows);
  if (options.target_kind > TargetKind::real || options.exposure || options.group ||
      std::ranges::any_of(observed.sides, [](const auto& sides) { return !sides.empty(); }))
    return;
  recipe.preparation.pilot_rows.reset();
  recipe.noise.rich_rounds.reset();
  recipe.refinement.finishes_best = recipe.refinement.simplifies = false;
  recipe.search.growth.reset();
}

Recipe make_recipe(const FitOptions& given, const Family& family, int preferred_batch) {
  return Planner(given, family, preferred_batch).recipe();
}

}  // namespace evinet
