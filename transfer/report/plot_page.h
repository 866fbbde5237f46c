#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

// Writes a page with the curves of the runs in these folders together, and with the keys in which
// their experiments differ.
absl::StatusOr<proto::PlotReport> PlotRuns(const std::vector<std::string>& folders,
                                           const std::string& page);

}  // namespace landfall::transfer
