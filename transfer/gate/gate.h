#pragma once

#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

// Runs every check, stores the verdict in the run and writes the report to `page`, or by default
// into the run. A failed check is no error.
absl::StatusOr<proto::GateReport> RunGate(const SubjectOptions& options, const std::string& page,
                                          Trials& trials);

}  // namespace landfall::transfer
