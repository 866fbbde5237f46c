#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

// A run keeps the latest verdict on each set of weights.
inline constexpr int kVerdictFormat = 1;

absl::Status WriteVerdict(const store::RunFolder& run, const proto::GateReport& report);
// Without its two evaluations. Nothing if the gate has not judged these weights.
absl::StatusOr<std::optional<proto::GateReport>> ReadVerdict(const store::RunFolder& run,
                                                             const std::string& weights_sha256);

}  // namespace landfall::transfer
