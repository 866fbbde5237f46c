#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::transfer {

// The version of the verdict file. A run keeps one verdict for each set of weights.
inline constexpr int kVerdictFormat = 1;

// Stands among a report's overrides for an edit of the run. The run keeps no other record of what
// it was trained on, so the edit's keys are unknown.
inline constexpr const char* kEditedRun =
    "an edit of the run's experiment.yaml or model (undo it, and use --set)";

// Reads the verdict that a new gate of these weights would replace. It is empty if there is none or
// if it is damaged, because running the gate again is how a user replaces a damaged one.
absl::StatusOr<proto::GateReport> VerdictToReplace(const store::RunFolder& run,
                                                   const std::string& weights_sha256);

// Adds the earlier verdict's failures and the report's own failure to `report`. If the weights have
// failed in the same conditions with another seed or more episodes, it also adds the failed check
// `other_seeds`, so that trying seeds cannot end in a pass.
void KeepFailures(const proto::GateReport& earlier, proto::GateReport& report);

// Whether it passed in the run's own conditions, with no easier limit.
bool IsPlainPass(const proto::GateReport& report);
// Whether `earlier` is a plain pass, and `report` is weaker but fails no check.
bool YieldsTo(const proto::GateReport& earlier, const proto::GateReport& report);

// `limits` are the safety limits that the gate's episodes ran with.
absl::Status WriteVerdict(const store::RunFolder& run, const proto::GateReport& report,
                          const policy::SafetySpec& limits);
// Reads the stored verdict, without its `evaluation` and `bullet` fields. Returns nullopt if the
// gate has not judged these weights. Each `deployed` safety limit that is looser than the gate's is
// added to `loosened`.
absl::StatusOr<std::optional<proto::GateReport>> ReadVerdict(
    const store::RunFolder& run, const std::string& weights_sha256,
    const std::optional<policy::SafetySpec>& deployed = std::nullopt);

}  // namespace landfall::transfer
