#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/identify.pb.h"
#include "transfer/identify/replay.h"

namespace landfall::transfer {

struct IdentifyOptions {
  std::string rig;
  std::vector<std::string> overrides;
  std::vector<std::string> logs;
  // If empty, the end of each log is held out instead.
  std::vector<std::string> validation_logs;
  // By default, NAME_fit.yaml in the working folder. The page is written beside it.
  std::string overlay;
  bool with_network = false;
};

// Fits a rig's randomizers to logs, validates the fit, and writes an overlay and a page. A fit that
// failed is no error: its report says so, and it writes only the page.
absl::StatusOr<proto::IdentifyReport> Identify(const IdentifyOptions& options,
                                               const ExecutionOptions& execution);

}  // namespace landfall::transfer
