// Experiments that release 0.1 stored keep the controller that they were trained with.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "proto/experiment.pb.h"

namespace landfall::rollout {

// Whether the file is a run's or an export's, and from before `robot.passive_joints` was stored.
bool IsStoredByRelease01(const std::filesystem::path& file, const proto::Experiment& experiment);

// Writes out what that release took the keys to mean: joints that are not driven are passive, a
// pattern drives every joint that it matches, each geom is a foot, and `joint_pos` reads wheels.
absl::Status MigrateExperiment(proto::Bundle& bundle);

}  // namespace landfall::rollout
