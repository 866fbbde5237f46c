#include "learner/service/evaluations.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "task/rollout/evaluation_runner.h"

namespace landfall::learner {

absl::StatusOr<int64_t> Evaluations::Open(const proto::EvaluateRequest& request) {
  const proto::EvaluationUnit& all = request.episodes();
  if (all.episodes() < 1 || all.episodes() > rollout::kMostRequestEpisodes) {
    return absl::InvalidArgumentError(absl::StrCat("an evaluation must have 1 to ",
                                                   rollout::kMostRequestEpisodes, " episodes, not ",
                                                   all.episodes()));
  }
  if (all.first_episode() < 0 || all.first_episode() > 1'000'000'000) {
    return absl::InvalidArgumentError(absl::StrCat(
        "an evaluation's first_episode must be from 0 to 1e9, not ", all.first_episode()));
  }
  const absl::MutexLock one_at_a_time(compiling_);
  ABSL_ASSIGN_OR_RETURN(const auto task_spec, Inspect(request.bundle(), compile_limits_, false));
  // Check the policy here, because a worker that refused it would look like a broken worker.
  const absl::Status fits =
      rollout::Actor::Create(task_spec->controller, task_spec->curriculum_spec,
                             task_spec->experiment().randomizers_size(), request.version())
          .status();
  if (!fits.ok()) return absl::InvalidArgumentError(fits.message());

  const int64_t job = dispatcher_.Open(task_spec, Rounds(all));
  proto::PolicyVersion version = request.version();
  version.set_number(0);
  dispatcher_.Publish(job, version);
  return job;
}

absl::Status Evaluations::Run(const proto::EvaluateRequest& request,
                              const std::function<bool(const proto::EvaluateReply&)>& send) {
  ABSL_ASSIGN_OR_RETURN(const CallLimit::Slot slot, running_.Enter());
  ABSL_ASSIGN_OR_RETURN(const int64_t job, Open(request));
  const absl::Cleanup close = [this, job] { dispatcher_.Close(job); };

  const int episodes = request.episodes().episodes();
  proto::EvaluateReply reply;
  while (reply.episodes().empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::optional<Round> round,
                          dispatcher_.AwaitRound(job, absl::Milliseconds(500)));
    reply.set_has_workers(dispatcher_.HasWorkers());
    reply.set_finished(
        round ? episodes
              : std::min(episodes, dispatcher_.ReceivedUnits(job) * rollout::kUnitEpisodes));
    if (round) {
      for (const proto::UnitResult& result : round->results)
        reply.mutable_episodes()->MergeFrom(result.episodes());
    }
    if (!send(reply)) return absl::CancelledError();
  }
  return absl::OkStatus();
}

}  // namespace landfall::learner
