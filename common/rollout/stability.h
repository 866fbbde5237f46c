#pragma once

#include "common/task/environment.h"
#include "proto/unit.pb.h"

namespace landfall::rollout {

// How near the servos and the joints' damping come to making the integration blow up, in the
// starting pose and with one draw from `conditions`. It is stable below 1. Torque limits often turn
// the blow-up into a buzz that nothing else reports.
double IntegrationLoad(task::Environment& environment, const proto::Conditions& conditions);

// The same at the worst ends of every range of every stage.
double WorstIntegrationLoad(task::Environment& environment);

}  // namespace landfall::rollout
