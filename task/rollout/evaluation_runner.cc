#include "task/rollout/evaluation_runner.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "absl/strings/str_cat.h"
#include "policy/file/policy_file.h"
#include "task/compile/engine_choice.h"
#include "task/rollout/episode_starts.h"
#include "task/rollout/guarded_episode.h"
#include "task/rollout/harm_watch.h"

namespace landfall::rollout {
namespace {

// Accumulates an episode's EffortAudit.
class EffortAccumulator {
 public:
  void Add(const sim::Readings& readings, const std::optional<GuardedEpisode>& guard) {
    sums_.resize(readings.mean_effort.size());
    for (size_t i = 0; i < sums_.size(); ++i) {
      Sums& sums = sums_[i];
      const double now = readings.mean_effort[i];
      sums.squares += readings.mean_square_effort[i];
      // The safety layer keeps a joint that asks for too much torque just under its limit, so a
      // step in which it does that counts as saturated.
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

// What is kept of one episode while it runs.
struct RunningEpisode {
  HarmWatch harm;
  EffortAccumulator efforts;
  std::optional<GuardedEpisode> guard;
  bool is_over = false;
};

task::EpisodeStart StartOf(const task::Task& task, const proto::EvaluationUnit& unit, int index) {
  const Random seed(unit.seed());
  task::EpisodeStart start = EvaluationStart(task, seed, index);
  if (unit.episodes_per_draw() > 0)
    start.physics = seed.Fork(Purpose::kEvaluationPhysics).Fork(index / unit.episodes_per_draw());
  return start;
}

}  // namespace

proto::EvaluationUnit PartOf(const proto::EvaluationUnit& all, int offset, int most) {
  proto::EvaluationUnit part = all;
  part.set_first_episode(all.first_episode() + offset);
  part.set_episodes(std::min(most, all.episodes() - offset));
  return part;
}

sim::EngineKind EngineOf(const proto::EvaluationUnit& unit) {
  if (unit.in_bullet()) return sim::EngineKind::kBullet;
  return unit.in_lanes() ? sim::EngineKind::kLanes : sim::EngineKind::kMujoco;
}

void SetEngine(sim::EngineKind engine, proto::EvaluationUnit& unit) {
  unit.set_in_bullet(engine == sim::EngineKind::kBullet);
  unit.set_in_lanes(engine == sim::EngineKind::kLanes);
}

absl::Status CheckEngine(const task::Task& task, sim::EngineKind engine) {
  if (engine == sim::EngineKind::kBullet && task.world.has_soft_bodies())
    return absl::InvalidArgumentError("Bullet does not simulate the scene's soft objects");
  return engine == sim::EngineKind::kLanes ? task::RequireLanes(task) : absl::OkStatus();
}

EvaluationRunner::EvaluationRunner(std::shared_ptr<const task::Task> task, sim::EngineKind engine)
    : batch_(std::move(task), engine, kUnitEpisodes) {}

absl::StatusOr<std::vector<proto::EpisodeRecord>> EvaluationRunner::Run(
    const Actor& actor, const proto::EvaluationUnit& unit, const std::atomic<bool>& cancel) {
  const int width = watcher_ ? 1 : kUnitEpisodes;
  batch_.Resize(width, actor.network());
  std::optional<policy::SafetySpec> safety;
  if (!unit.safety().empty()) {
    safety = policy::DecodeSafety(unit.safety(), batch_.task().actor.spec);
    if (!safety)
      return absl::InvalidArgumentError("the safety limits do not fit the policy's controller");
  }
  std::vector<proto::EpisodeRecord> records(std::max(0, unit.episodes()));
  try {
    for (int i = 0; i < unit.episodes() && !cancel; i += width)
      RunBatch(actor, unit, unit.first_episode() + i, safety, cancel,
               std::span(records).subspan(i, std::min(width, unit.episodes() - i)));
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("an episode cannot start: ", error.what()));
  }
  if (cancel) return absl::CancelledError("the unit is no longer needed");
  return records;
}

void EvaluationRunner::RunBatch(const Actor& actor, const proto::EvaluationUnit& unit, int first,
                                const std::optional<policy::SafetySpec>& safety,
                                const std::atomic<bool>& cancel,
                                std::span<proto::EpisodeRecord> records) {
  task::Environment& environment = batch_.environment();
  const auto count = static_cast<int>(records.size());
  std::deque<RunningEpisode> episodes;
  for (int env = 0; env < count; ++env) {
    environment.Reset(batch_.StateOf(env), StartOf(batch_.task(), unit, first + env),
                      actor.conditions(), batch_.LaneOf(env));
    if (watcher_) watcher_(environment, batch_.StateOf(env));
    RunningEpisode& episode = episodes.emplace_back(HarmWatch(batch_.task()));
    if (safety) episode.guard.emplace(environment, *safety).ReadSensors();
  }
  const auto begin = [&](int env) -> std::span<const float> {
    RunningEpisode& episode = episodes[env];
    if (episode.is_over) return {};
    if (unit.zero_actions()) std::ranges::fill(batch_.ActionOf(env), 0);
    return episode.guard ? episode.guard->Pass(batch_.Act(env)) : batch_.Act(env);
  };
  const auto finish = [&](int env, const task::StepResult& result) {
    auto& [harm, efforts, guard, is_over] = episodes[env];
    is_over = result.outcome != StepOutcome::kContinued || (guard && guard->has_stopped());
    if (result.outcome == StepOutcome::kDiverged) return;
    efforts.Add(environment.simulator().readings(), guard);
    harm.Add(environment.simulator().readings());
    if (guard) guard->ReadSensors();
    if (watcher_) watcher_(environment, batch_.StateOf(env));
  };
  while (!cancel && !std::ranges::all_of(episodes, &RunningEpisode::is_over)) {
    batch_.Infer(actor.network(), 0, count);
    batch_.Step(0, count, begin, finish,
                safety ? sim::TargetSource::kSafetyLayer : sim::TargetSource::kController);
  }
  for (int env = 0; env < count; ++env) {
    const RunningEpisode& episode = episodes[env];
    environment.Record(batch_.StateOf(env), records[env]);
    episode.efforts.Record(*records[env].mutable_effort());
    episode.harm.Record(records[env]);
    if (episode.guard) episode.guard->Record(records[env]);
  }
}

}  // namespace landfall::rollout
