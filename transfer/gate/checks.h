#pragma once

#include <vector>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

// Makes the gate's checks, with the limits of the scenario's experiment. They judge the results in
// `report`, the `episodes` of its evaluation, and the episodes that ran `with_zero_actions`.
std::vector<proto::GateCheck> Judge(const Subject& subject, const proto::GateReport& report,
                                    const Episodes& episodes, const Episodes& with_zero_actions);

// The keys under `gate` and `audit` that are looser than their defaults, each described in a form
// such as "gate.min_success_rate: 0.5, not 0.8".
std::vector<std::string> LoosenedLimits(const proto::Experiment& experiment);

}  // namespace landfall::transfer
