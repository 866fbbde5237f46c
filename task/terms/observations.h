// What the files of observation terms share.
#pragma once

#include "task/quantities/quantities.h"
#include "task/term.h"

namespace landfall::task {

// The geometry between the tool, the command and signals, which the controller works out itself.
Catalog<Observation> PlaceObservations();

}  // namespace landfall::task
