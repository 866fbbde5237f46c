// What the files of observation terms share.
#pragma once

#include "task/quantities/quantities.h"
#include "task/term.h"

namespace landfall::task {

// The offsets and rotations between the tool, the command and signals, which the controller
// computes itself.
Catalog<Observation> PlaceObservations();

}  // namespace landfall::task
