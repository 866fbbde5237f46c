// Converts experiments that release 0.1 stored, so that they keep the controller that they were
// trained with.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "proto/experiment.pb.h"

namespace landfall::rollout {

// Whether the file is the experiment of a run or an export from before `robot.passive_joints` was
// stored.
bool IsStoredByRelease01(const std::filesystem::path& file, const proto::Experiment& experiment);

// Makes release 0.1's reading of the keys explicit: joints that are not driven are passive, a
// pattern drives every joint that it matches, each geom in `robot.feet` is a separate foot, and
// `joint_pos` includes wheels.
absl::Status MigrateExperiment(proto::Bundle& bundle);

}  // namespace landfall::rollout
