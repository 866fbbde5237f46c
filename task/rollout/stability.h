#pragma once

#include "proto/unit.pb.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// How near the servos and the joints' springs and damping come to making the integration blow up,
// in the starting pose and at the worst ends of every range. It is stable below 1. Torque limits
// often turn the blow-up into a buzz that nothing else reports.
double WorstIntegrationLoad(task::Environment& environment);

// What is wrong at a load of 1 or more, and how to mend it.
std::string InstabilityText(const task::Task& task, double load);

// For the commands that train without a whole preflight.
void WarnIfUnstable(const std::shared_ptr<const task::Task>& task);

}  // namespace landfall::rollout
