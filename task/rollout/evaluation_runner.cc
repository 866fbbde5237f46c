#include "task/rollout/evaluation_runner.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "policy/file/policy_file.h"
#include "task/rollout/guarded_episode.h"
#include "task/rollout/harm_watch.h"

namespace landfall::rollout {
namespace {

// Sums up an episode's EffortAudit.
class Efforts {
 public:
  void Add(const sim::Readings& readings, const std::optional<GuardedEpisode>& guard) {
    sums_.resize(readings.mean_effort.size());
    for (size_t i = 0; i < sums_.size(); ++i) {
      Sums& sums = sums_[i];
      const double now = readings.mean_effort[i];
      sums.squares += readings.mean_square_effort[i];
      // The safety layer keeps a joint that asks for too much just under its limit.
      sums.peak_share += guard && guard->HeldBack(i) ? 1 : readings.peak_share[i];
      // The second difference of +a, -a, +a is 4 a, and that of a smooth curve is near 0.
      if (steps_ >= 2) sums.chatter += std::pow((now - 2 * sums.last + sums.before) / 4, 2);
      sums.before = std::exchange(sums.last, now);
    }
    ++steps_;
  }

  void Record(proto::EffortAudit& audit) const {
    for (const Sums& sums : sums_) {
      audit.add_rms(std::sqrt(sums.squares / steps_));
      audit.add_chatter(std::sqrt(sums.chatter / std::max(1, steps_ - 2)));
      audit.add_peak_share(sums.peak_share / steps_);
    }
  }

 private:
  struct Sums {
    double squares = 0;
    double chatter = 0;
    double peak_share = 0;
    double last = 0;
    double before = 0;
  };

  std::vector<Sums> sums_;
  int steps_ = 0;
};

}  // namespace

proto::EvaluationUnit PartOf(const proto::EvaluationUnit& all, int offset, int most) {
  proto::EvaluationUnit part = all;
  part.set_first_episode(all.first_episode() + offset);
  part.set_episodes(std::min(most, all.episodes() - offset));
  return part;
}

EvaluationRunner::EvaluationRunner(std::shared_ptr<const task::Task> task, bool in_bullet)
    : batch_(std::move(task), in_bullet ? sim::EngineKind::kBullet : sim::EngineKind::kMujoco) {}

absl::StatusOr<std::vector<proto::EpisodeRecord>> EvaluationRunner::Run(
    const Actor& actor, const proto::EvaluationUnit& unit, const std::atomic<bool>& cancel) {
  batch_.Resize(1, actor.network());
  std::optional<policy::SafetySpec> safety;
  if (!unit.safety().empty()) {
    safety = policy::DecodeSafety(unit.safety(), batch_.task().actor.spec);
    if (!safety) return absl::InvalidArgumentError("the safety limits do not fit the policy");
  }
  std::vector<proto::EpisodeRecord> records;
  try {
    for (int i = 0; i < unit.episodes() && !cancel; ++i)
      records.push_back(RunEpisode(actor, unit, unit.first_episode() + i, safety, cancel));
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("an episode cannot start: ", error.what()));
  }
  if (cancel) return absl::CancelledError("the unit is no longer needed");
  return records;
}

proto::EpisodeRecord EvaluationRunner::RunEpisode(const Actor& actor,
                                                  const proto::EvaluationUnit& unit, int index,
                                                  const std::optional<policy::SafetySpec>& safety,
                                                  const std::atomic<bool>& cancel) {
  task::Environment& environment = batch_.environment();
  const sim::State state = batch_.StateOf(0);
  const Random seed(unit.seed());
  task::EpisodeStart start{.random = seed.Fork(Purpose::kEvaluationEpisode).Fork(index),
                           .index = index,
                           .step_limit = batch_.task().episode_steps,
                           .audited = true};
  if (unit.episodes_per_draw() > 0)
    start.physics = seed.Fork(Purpose::kEvaluationPhysics).Fork(index / unit.episodes_per_draw());
  environment.Reset(state, start, actor.conditions());
  if (watcher_) watcher_(environment, state);

  Efforts efforts;
  HarmWatch harm(batch_.task());
  std::optional<GuardedEpisode> guard;
  if (safety) guard.emplace(environment, *safety);
  for (StepOutcome outcome = StepOutcome::kContinued;
       outcome == StepOutcome::kContinued && !cancel;) {
    batch_.Infer(actor.network(), 1);
    if (unit.zero_actions()) std::ranges::fill(batch_.ActionOf(0), 0);
    const std::span<const float> targets = environment.Act(state, batch_.ActionOf(0));
    outcome = environment.Drive(state, guard ? guard->Pass(targets) : targets).outcome;
    if (outcome == StepOutcome::kDiverged) break;
    efforts.Add(environment.simulator().readings(), guard);
    harm.Add(environment.simulator().readings());
    if (watcher_) watcher_(environment, state);
    if (guard && guard->has_stopped()) break;
  }
  proto::EpisodeRecord record;
  environment.Record(state, record);
  efforts.Record(*record.mutable_effort());
  harm.Record(record);
  if (guard) guard->Record(record);
  return record;
}

}  // namespace landfall::rollout
