#include "transfer/eval/evaluate.h"

#include "absl/status/status_macros.h"
#include "sim/engine/bullet/differences.h"
#include "transfer/eval/stress.h"
#include "transfer/eval/summary.h"

namespace landfall::transfer {

absl::StatusOr<Evaluation> Evaluate(const Subject& subject, const EvaluationOptions& options,
                                    Trials& trials) {
  const Scenario& scenario = subject.scenario;
  const task::Task& task = *scenario.task;
  const std::string engine(NameOf(options.engine));
  ABSL_ASSIGN_OR_RETURN(Episodes episodes, trials.Run(scenario, {.label = engine,
                                                                 .episodes = options.episodes,
                                                                 .engine = options.engine}));

  proto::EvalReport report = SummarizeEpisodes(task, episodes);
  const proto::Conditions& conditions = scenario.version.conditions();
  report.set_stage(conditions.stage());
  for (int i = 0; i < conditions.ranges_size(); ++i)
    (*report.mutable_ranges())[i < std::ssize(task.randomizers) ? task.randomizers[i].name
                                                                : task.curriculum_spec.keys(i)] =
        conditions.ranges(i);
  report.set_seed(trials.seed);
  report.set_engine(engine);
  report.set_samples(subject.checkpoint.totals().samples());
  report.set_weights_sha256(subject.checkpoint.weights_sha256());
  if (options.engine == sim::EngineKind::kBullet) {
    for (const std::string& difference : sim::bullet::Differences(task.world))
      report.add_engine_differences(difference);
  }
  if (options.draws > 0) {
    ABSL_ASSIGN_OR_RETURN(const Episodes drawn,
                          trials.Run(scenario, {"tail", options.draws * options.episodes_per_draw,
                                                options.episodes_per_draw, options.engine}));
    *report.mutable_tail() = SummarizeTail(task, drawn, options.episodes_per_draw);
  }
  if (options.sweep_episodes) {
    ABSL_ASSIGN_OR_RETURN(
        *report.mutable_stress(),
        Stress(scenario, episodes, *options.sweep_episodes, options.engine, trials));
  }
  return Evaluation{std::move(report), std::move(episodes)};
}

absl::StatusOr<proto::Comparison> CompareWith(const SubjectOptions& other, const Scenario& scenario,
                                              const Evaluation& evaluation, Trials& trials) {
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadAnySubject(other));
  ABSL_ASSIGN_OR_RETURN(const Scenario theirs, WithPolicyOf(scenario, subject));
  ABSL_ASSIGN_OR_RETURN(
      const Episodes episodes,
      trials.Run(theirs, {.label = "the other policy",
                          .episodes = evaluation.report.episodes(),
                          .engine = sim::EngineNamed(evaluation.report.engine())}));
  proto::Comparison comparison = Compare(episodes, evaluation.episodes, other.run);
  CompareMeasures(scenario.task->MeasureChannels(), episodes, evaluation.episodes, comparison);
  return comparison;
}

}  // namespace landfall::transfer
