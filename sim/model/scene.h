#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/model.h"

namespace landfall::sim {

// Names the nameless geoms "BODY/0", "BODY/1" and so on, so that an experiment can pick them.
void NameGeoms(mjSpec& spec);

// What turns a robot's model into the experiment's: a free joint, names for nameless geoms, the
// ground and the objects. `mass_scale` is what the model's `settotalmass` multiplies its masses by.
absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Experiment& experiment,
                                                  double mass_scale);

}  // namespace landfall::sim
