#pragma once

#include <vector>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

struct GateEpisodes {
  // Those of the report's evaluation.
  Episodes usual;
  Episodes with_zero_actions;
  // Those on a zero velocity command. Empty for a task that has no such command.
  Episodes standing;
};

// Makes the gate's checks, with the limits of the scenario's experiment. They judge the results in
// `report` and `all` of the episodes.
std::vector<proto::GateCheck> Judge(const Subject& subject, const proto::GateReport& report,
                                    const GateEpisodes& all);

// The KEY=VALUE changes that make each of the task's velocity commands zero.
std::vector<std::string> StandingOverrides(const task::Task& task);

// The keys under `gate` and `audit` that are looser than their defaults, each described in a form
// such as "gate.min_success_rate: 0.5, not 0.8". Torque limits that are only guessed are listed
// too.
std::vector<std::string> LoosenedLimits(const proto::Experiment& experiment);

}  // namespace landfall::transfer
