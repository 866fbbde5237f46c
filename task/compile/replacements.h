#pragma once

#include "proto/experiment.pb.h"

namespace landfall::task {

// Moves each randomizer that `replaces` another to that one's place, and removes the other, from
// the curriculum too. Doing it again changes nothing.
void ApplyReplacements(proto::Experiment& experiment);

}  // namespace landfall::task
