#include "cli/submission/request.h"

#include "absl/status/status_macros.h"
#include "common/store/run_folder.h"
#include "task/rollout/load.h"
#include "task/rollout/stability.h"

namespace landfall::cli {

absl::StatusOr<proto::SubmitRequest> MakeSubmitRequest(const std::string& experiment,
                                                       std::span<const std::string> overrides,
                                                       const std::string& warm_start) {
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                        config::ReadExperimentFile(experiment, overrides));
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(file));
  rollout::WarnIfUnstable(task);
  proto::SubmitRequest request;
  *request.mutable_bundle() = task->bundle;
  if (const std::string run = warm_start.empty() ? file.experiment.warm_start() : warm_start;
      !run.empty()) {
    ABSL_ASSIGN_OR_RETURN(const proto::Checkpoint earlier, store::RunFolder(run).ReadCheckpoint());
    *request.mutable_warm_start()->mutable_learner() = earlier.learner();
    proto::CurriculumState& reached = *request.mutable_warm_start()->mutable_curriculum();
    *reached.mutable_tracks() = earlier.curriculum().tracks();
    *reached.mutable_widenings() = earlier.curriculum().widenings();
    request.mutable_warm_start()->set_weights_sha256(earlier.weights_sha256());
  }
  return request;
}

}  // namespace landfall::cli
