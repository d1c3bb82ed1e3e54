#pragma once
#include "ask/campaign.hpp"
#include "ask/front.hpp"
#include "ask/posterior.hpp"

namespace evinet {

/// How much a run promises: the logarithm of its expected improvement (Ament and others 2023), where several goals
/// count the volume that it adds to their trade-off, times its chance of meeting the bounds.
///
/// The true results of the best runs so far, and of those under way, are not known. So it is averaged over scenarios,
/// each with one member and one joint draw of those results, on which that member is then conditioned (Letham and
/// others 2019). A run under way thus leaves nothing to gain near it, and a batch is chosen one run at a time.
///
/// To explore, it is instead the variance that the runs under way leave.
class Promise {
 public:
  /// `anchors` holds the runs under way and then the leaders.
  Promise(const Posterior& posterior, const ModelData& model, std::span<const Outcome> outcomes,
          const QueryRows& anchors, std::uint64_t seed);

  [[nodiscard]] Eigen::ArrayXd operator()(const QueryRows& query) const;

 private:
  /// One member of one outcome, given the anchors.
  struct Conditioned {
    int member;
    std::vector<int> scenarios;
    DoubtRoot root;
    Eigen::MatrixXd normals;  ///< A column for each scenario.
  };
  /// One outcome at some rows, under its warps. Rows by scenarios.
  struct Forecast {
    Eigen::ArrayXXd centre, spread;
    Eigen::ArrayXXd variance;  ///< To explore: over that of the target.
    std::vector<Warp> warps;
  };

  [[nodiscard]] Forecast forecast(int k, std::span<const Belief> members) const;
  [[nodiscard]] double log_improvement(std::span<const Forecast> forecasts, int row, int scenario) const;

  const Posterior& posterior_;
  std::span<const Target> targets_;
  std::span<const Outcome> outcomes_;
  int goals_;
  bool explores_;
  std::vector<std::vector<Conditioned>> conditioned_;  ///< For each outcome.
  std::vector<OpenBoxes> boxes_;                       ///< For each scenario.
};

/// Those of the finished runs that a new one may have to beat, by their `means`: outcomes by runs.
[[nodiscard]] std::vector<int> leading_runs(const Eigen::MatrixXd& means, std::span<const Target> targets,
                                            std::span<const Outcome> outcomes);

}  // namespace evinet
