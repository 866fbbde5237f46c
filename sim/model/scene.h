#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/model.h"

namespace landfall::sim {

// Names the nameless geoms "BODY/0", "BODY/1" and so on, so that an experiment can pick them.
void NameGeoms(mjSpec& spec);

// The edits that turn a robot's model into the experiment's scene. They add or remove the free
// joint, name the nameless geoms, exclude contacts, and add the ground and the objects.
// `mass_scale` is the factor by which the model's `settotalmass` scales its masses.
absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Bundle& bundle, double mass_scale);

}  // namespace landfall::sim
