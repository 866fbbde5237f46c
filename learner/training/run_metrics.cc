#include "learner/training/run_metrics.h"

#include <ranges>

#include "learner/training/curves.h"
#include "task/rollout/plan.h"

namespace landfall::learner {

RunMetrics::RunMetrics(telemetry::Metrics& metrics, const std::string& run,
                       const rollout::TaskSpec& task_spec)
    : group_(metrics, {{"run", run}, {"name", task_spec.experiment().name()}}),
      checkpoint_time_(
          group_.Gauge("run_checkpoint_timestamp_seconds",
                       "The Unix time at which the run's progress was last fully saved.")),
      redone_updates_(group_.Counter("run_redone_updates_total",
                                     "Updates that were begun again because a replica was lost.")) {
  NoteCheckpoint();
  const proto::Experiment& experiment = task_spec.experiment();
  const rollout::Plan plan(experiment);
  group_.Gauge("run_budget_samples", "The budget, rounded up to whole updates.")
      .Set(static_cast<double>(plan.updates() * plan.batch_samples()));
  group_.Gauge("run_lag_updates", "How many updates the acting policy is behind the learner.")
      .Set(plan.lag);
  group_.Gauge("run_shards", "The most worker threads that the run can use.").Set(plan.shards());
  group_.Gauge("run_stages", "The number of curriculum stages.")
      .Set(experiment.curriculum().stages_size());
  group_
      .Gauge("run_promote_above_ratio", "The success rate that a stage must exceed for promotion.")
      .Set(experiment.curriculum().promote_above());
  for (const task::CurriculumSpec::Track& track :
       task_spec.curriculum_spec.tracks() | std::views::drop(1)) {
    group_
        .Gauge("run_track_promote_above_ratio",
               "The success rate that an additional track's stage must exceed for promotion.",
               {{"track", track.name()}})
        .Set(track.promote_above());
  }

  setters_.emplace_back(
      [&counter = group_.Counter("run_learning_seconds_total", "Time spent in updates.")](
          const UpdateReport& report) { counter.Increment(report.update_seconds); });
  setters_.emplace_back(
      [&waiting =
           group_.Counter("run_sum_wait_seconds_total",
                          "The part of the updates' time spent waiting for sums with replicas."),
       set_learners =
           group_.OptionalGauge("run_learners", "Learner processes that shared the last update."),
       set_threads =
           group_.OptionalGauge("run_learner_threads", "The threads of those learner processes."),
       &partitions = group_.Gauge("run_partitions", "The partitions of a batch.")](
          const UpdateReport& report) {
        waiting.Increment(report.sum_wait_seconds);
        set_learners(report.follows_update ? report.summary.learners() : kNotMeasured);
        set_threads(report.follows_update ? report.learner_threads : kNotMeasured);
        partitions.Set(report.summary.partitions());
      });
  for (const Curve& curve : CurvesOf(task_spec)) {
    const std::string name = "run_" + curve.metric;
    if (curve.kind == MetricKind::kCounter) {
      setters_.emplace_back([&counter = group_.Counter(name, curve.help),
                             value = curve.value](const UpdateReport& report) {
        counter.Increment(value(report) - counter.Value());
      });
      continue;
    }
    setters_.emplace_back(
        [set = group_.OptionalGauge(name, curve.help, curve.labels),
         value = curve.value](const UpdateReport& report) { set(value(report)); });
  }
}

void RunMetrics::Show(const UpdateReport& report) const {
  for (const auto& set : setters_) set(report);
}

}  // namespace landfall::learner
