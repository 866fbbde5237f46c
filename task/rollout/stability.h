#pragma once

#include "proto/unit.pb.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// How near the servos' gains and the joints' springs and damping come to making the integration
// unstable, in the starting pose and at the worst end of every randomizer's range. The integration
// is stable while this load is below 1. Torque limits often turn the instability into a vibration
// that nothing else reports.
double WorstIntegrationLoad(task::Environment& environment);

// The longest timestep that divides the control period and is sure to bring `load` under 1.
double StableTimestepMs(const task::Task& task, double load);

// The message for a load of 1 or more: what is wrong, and how to fix it.
std::string InstabilityText(const task::Task& task, double load);

// Logs that message as a warning, for the commands that train without running every check first.
void WarnIfUnstable(const std::shared_ptr<const task::Task>& task);

}  // namespace landfall::rollout
