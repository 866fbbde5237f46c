#pragma once

#include "absl/status/status.h"
#include "proto/experiment.pb.h"

namespace landfall::task {

// Moves each randomizer that `replaces` another to the other's position in the list, and removes
// the other from the list and from the curriculum. It is idempotent.
absl::Status ApplyReplacements(proto::Experiment& experiment);

}  // namespace landfall::task
