#pragma once
#include "ask/campaign.hpp"

namespace evinet {

/// Says so if the runs that were `picked` will hardly meet a bound, or break a rule that all finished runs have kept.
void warn_of_doubtful_runs(const Campaign& campaign, const Points& picked, const Prediction& prediction,
                           std::vector<Phrase>& warnings);

}  // namespace evinet
