#pragma once

#include "absl/status/statusor.h"
#include "common/sim/handles.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// Reads the model that `experiment` names from the disk, with its includes and assets, and points
// `robot.model` into the bundle.
absl::StatusOr<proto::Bundle> BundleWithModel(proto::Experiment experiment);

// Compiles the robot in its scene, with the experiment's solver options, from the bundle's files
// alone. The model's own actuators are switched off, since Servo drives the joints.
absl::StatusOr<ModelPtr> CompileModel(const proto::Bundle& bundle);

}  // namespace landfall::sim
