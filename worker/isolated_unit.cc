#include "worker/isolated_unit.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "common/base/isolate.h"
#include "common/base/text.h"
#include "proto/fleet.pb.h"
#include "task/rollout/training_runner.h"
#include "worker/job.h"

namespace landfall::worker {
namespace {

absl::StatusOr<proto::UnitResult> Run(std::string_view request) {
  proto::IsolatedUnit unit;
  if (!unit.ParseFromString(request))
    return absl::InternalError("the child process cannot parse its unit");
  ABSL_ASSIGN_OR_RETURN(const auto task, task::CompileTask(std::move(*unit.mutable_bundle())));
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor, rollout::Actor::Create(*task, unit.version()));
  if (unit.unit().has_evaluation()) return RunEvaluation(task, actor, unit.unit(), false);
  return rollout::TrainingRunner(task).Run(actor, unit.unit());
}

}  // namespace

absl::StatusOr<proto::UnitResult> RunInChild(const proto::IsolatedUnit& unit,
                                             const std::atomic<bool>& cancel) {
  ABSL_ASSIGN_OR_RETURN(const std::string answer,
                        RunIsolated(unit.SerializeAsString(), {}, cancel));
  proto::Completion completion;
  if (!completion.ParseFromString(answer))
    return absl::InternalError("cannot parse the child process's reply");
  if (!completion.has_result()) return absl::InternalError(completion.error());
  return std::move(*completion.mutable_result());
}

std::string AnswerIsolatedUnit(std::string_view request) {
  absl::StatusOr<proto::UnitResult> result = Run(request);
  proto::Completion completion;
  if (result.ok()) {
    *completion.mutable_result() = *std::move(result);
  } else {
    completion.set_error(PrintableText(result.status().message()));
  }
  return completion.SerializeAsString();
}

}  // namespace landfall::worker
