#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/identify.pb.h"
#include "transfer/replay/replay.h"

namespace landfall::transfer {

struct IdentifyOptions {
  std::string rig;
  std::vector<std::string> overrides;
  std::vector<std::string> logs;
  // If empty, the end of each log is held out instead.
  std::vector<std::string> validation_logs;
  // The overlay's path, by default NAME_fit.yaml in the working folder. The HTML report is written
  // beside it.
  std::string overlay;
  bool with_network = false;
};

// Fits a rig's randomizers to logs, validates the fit, and writes an overlay and an HTML report. A
// failed fit is not an error: the result says that it failed, and only the report is written.
absl::StatusOr<proto::IdentifyReport> Identify(const IdentifyOptions& options,
                                               const ExecutionOptions& execution);

}  // namespace landfall::transfer
