#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "proto/identify.pb.h"

namespace landfall::transfer {

// Measures the background and the dark markers in a PNG frame of a gel that nothing touches.
absl::StatusOr<proto::GelFrameReport> MeasureGelFrame(const std::string& path);

}  // namespace landfall::transfer
