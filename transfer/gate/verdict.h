#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::transfer {

// A run keeps the latest verdict on each set of weights.
inline constexpr int kVerdictFormat = 1;

// Gives `report` the failures of the stored verdict and its own. If one of those had the same
// conditions and another seed, it also gets a failed check, so that trying seeds cannot end in a
// pass.
absl::Status KeepFailures(const store::RunFolder& run, proto::GateReport& report);

// `limits` are those that the episodes ran behind.
absl::Status WriteVerdict(const store::RunFolder& run, const proto::GateReport& report,
                          const policy::SafetySpec& limits);
// Without its two evaluations. Nothing if the gate has not judged these weights. Any of the limits
// that will be `deployed` that is looser than the gate's is among its `loosened`.
absl::StatusOr<std::optional<proto::GateReport>> ReadVerdict(
    const store::RunFolder& run, const std::string& weights_sha256,
    const std::optional<policy::SafetySpec>& deployed = std::nullopt);

}  // namespace landfall::transfer
