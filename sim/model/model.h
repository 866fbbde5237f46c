#pragma once

#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "sim/model/handles.h"

namespace landfall::sim {

// An addition to the model that has to be compiled.
using ModelEdit = std::function<void(mjSpec&)>;

// Reads the model that `experiment` names from the disk, with its includes and assets, and points
// `robot.model` into the bundle. A URDF is converted to MJCF. The defaults that depend on the model
// are written into the experiment.
absl::StatusOr<proto::Bundle> BundleWithModel(proto::Experiment experiment);

// The robot as its file has it, with its keyframes and no scene.
absl::StatusOr<ModelPtr> CompileAlone(const proto::Bundle& bundle);

// Compiles the robot in its scene, with the experiment's solver options, from the bundle's files
// alone.
absl::StatusOr<ModelPtr> CompileModel(const proto::Bundle& bundle,
                                      std::span<const ModelEdit> edits = {});

}  // namespace landfall::sim
