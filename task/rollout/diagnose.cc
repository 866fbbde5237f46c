#include "task/rollout/diagnose.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/rollout/checkpoint_migration.h"
#include "task/rollout/state_migration.h"
#include "task/rollout/training_runner.h"

namespace landfall::rollout {
namespace {

using Moment = proto::DivergenceReport::Moment;

constexpr size_t kMostMoments = 200;

// A joint or a geom that has no name is called by the name of its body.
std::string NameOf(const mjModel& model, mjtObj type, int id) {
  if (const char* name = mj_id2name(&model, type, id)) return PrintableText(name);
  const int body = type == mjOBJ_JOINT ? model.jnt_bodyid[id] : model.geom_bodyid[id];
  const char* name = mj_id2name(&model, mjOBJ_BODY, body);
  return name != nullptr ? PrintableText(name) : absl::StrCat("body ", body);
}

Moment MomentOf(const mjModel& model, const mjData& data, bool has_own_contacts) {
  Moment moment;
  moment.set_time_s(data.time);
  moment.mutable_qpos()->Assign(data.qpos, data.qpos + model.nq);
  moment.mutable_qvel()->Assign(data.qvel, data.qvel + model.nv);
  const mjtNum* fastest = std::ranges::max_element(data.qvel, data.qvel + model.nv, {},
                                                   [](double speed) { return std::abs(speed); });
  moment.set_fastest_joint(NameOf(model, mjOBJ_JOINT, model.dof_jntid[fastest - data.qvel]));
  moment.set_speed(std::abs(*fastest));
  if (!has_own_contacts || data.ncon == 0) return moment;
  const mjContact& deepest =
      *std::ranges::min_element(data.contact, data.contact + data.ncon, {}, &mjContact::dist);
  moment.set_penetration_mm(-1000 * deepest.dist);
  for (const int geom : deepest.geom)
    moment.add_geoms(geom < 0 ? "a flex" : NameOf(model, mjOBJ_GEOM, geom));
  return moment;
}

proto::DivergenceReport ReportOf(const task::Environment& environment, sim::State state,
                                 const task::StepResult& last) {
  proto::EpisodeRecord episode;
  environment.Record(state, episode);
  proto::DivergenceReport report;
  report.set_episode(episode.index());
  report.set_stage(episode.stage());
  report.set_time_s(episode.steps() * environment.task().world.period_s());
  report.set_cause(task::CauseOf(environment.task(), last));
  for (int i = 0; i < episode.draws_size(); ++i)
    (*report.mutable_draws())[environment.task().randomizers[i].name] = episode.draws(i);
  return report;
}

// Returns the recorded unit's states in this release's layout, or nothing if they are so already.
absl::StatusOr<std::string> WholeStatesOf(const std::shared_ptr<const task::Task>& task,
                                          const TaskSpec& task_spec,
                                          const proto::Divergence& divergence) {
  const proto::Unit& unit = divergence.unit();
  if (unit.states().empty() || divergence.state_layout() == task_spec.state_layout) return "";
  const std::optional<std::string> states =
      divergence.state_layout() == 0
          ? MigrateStates(task, task_spec, unit.states(),
                          Plan(task->experiment()).EnvCount(unit.shard()))
          : std::nullopt;
  if (!states) {
    return absl::FailedPreconditionError(
        "another release of Landfall recorded this episode, and only that release can replay it; "
        "resume the run with this release to record a new divergence");
  }
  return *states;
}

}  // namespace

absl::StatusOr<proto::DivergenceReport> Diagnose(const std::shared_ptr<const task::Task>& task,
                                                 const proto::Divergence& divergence) {
  const TaskSpec task_spec = TaskSpec::Of(task);
  proto::PolicyVersion version = divergence.version();
  // Release 0.1 stored no hash of the layout, so it reads as 0.
  if (divergence.state_layout() == 0) MigratePolicy(task_spec, version);
  ABSL_ASSIGN_OR_RETURN(const std::string states, WholeStatesOf(task, task_spec, divergence));
  ABSL_ASSIGN_OR_RETURN(const Actor actor, Actor::Create(*task, version));
  TrainingRunner runner(task, task->engine, /*lanes=*/1);
  // The probe does not know which environment is stepping. So the snapshots of a control step wait
  // in `of_step` until the watcher says which environment they belong to.
  std::vector<Moment> of_step;
  std::deque<Moment> of_episode;
  std::optional<proto::DivergenceReport> report;
  runner.environment().simulator().set_probe([&of_step](const mjModel& model, const mjData& data) {
    of_step.push_back(MomentOf(model, data, /*has_own_contacts=*/!of_step.empty()));
  });
  runner.set_watcher([&](int env, sim::State state, const task::StepResult& result) {
    const std::vector<Moment> moments = std::exchange(of_step, {});
    if (env != divergence.env() || report) return;
    std::ranges::copy(moments, std::back_inserter(of_episode));
    while (of_episode.size() > kMostMoments) of_episode.pop_front();
    if (result.outcome == StepOutcome::kDiverged) {
      report = ReportOf(runner.environment(), state, result);
    } else if (result.outcome != StepOutcome::kContinued) {
      of_episode.clear();
    }
  });
  ABSL_RETURN_IF_ERROR(
      runner.Run(actor, divergence.unit(), false, std::as_bytes(std::span(states))).status());
  if (!report) {
    return absl::AbortedError(
        "the episode does not diverge when it is replayed here; run `diagnose` with the same build "
        "and on the same type of CPU as the worker that ran it");
  }
  report->set_samples(divergence.unit().round() * Plan(task->experiment()).batch_samples());
  report->set_env(divergence.env());
  report->mutable_moments()->Assign(of_episode.begin(), of_episode.end());
  return *std::move(report);
}

}  // namespace landfall::rollout
