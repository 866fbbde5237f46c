#pragma once

#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

// Runs every check, stores the verdict in the run's folder unless it yields to a stored pass, and
// writes the HTML report to `page`, which defaults to a file in that folder. A failed check is not
// an error.
absl::StatusOr<proto::GateReport> RunGate(const SubjectOptions& options, const std::string& page,
                                          Trials& trials);

}  // namespace landfall::transfer
