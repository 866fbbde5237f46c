#pragma once

#include "proto/experiment.pb.h"

namespace landfall::task {

// Gives each object with several meshes a randomizer that chooses one, unless it has it. These
// randomizers then come first, because the others scale what they set.
void AddMeshChoices(proto::Experiment& experiment);

}  // namespace landfall::task
