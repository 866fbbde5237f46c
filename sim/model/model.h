#pragma once

#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "sim/model/handles.h"

namespace landfall::sim {

// A change that has to be made before the model is compiled, such as adding a joint.
using ModelEdit = std::function<void(mjSpec&)>;

// Reads the model that `experiment` names from the disk, with its includes and assets, and points
// `robot.model` into the bundle. A URDF is converted to MJCF. The defaults that depend on the model
// are written into the experiment.
absl::StatusOr<proto::Bundle> BundleWithModel(proto::Experiment experiment);

// Compiles the robot as its file describes it, with its keyframes and without the experiment's
// scene.
absl::StatusOr<ModelPtr> CompileAlone(const proto::Bundle& bundle);

// Compiles the robot in its scene, with `edits` and the experiment's solver options. It reads no
// files but the bundle's.
absl::StatusOr<ModelPtr> CompileModel(const proto::Bundle& bundle,
                                      std::span<const ModelEdit> edits = {});

}  // namespace landfall::sim
