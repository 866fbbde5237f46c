#include "learner/training/curves.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace landfall::learner {
namespace {

using Report = const UpdateReport&;

double IfCounted(Report report, double value) {
  return report.summary.window_episodes() > 0 ? value : kNotMeasured;
}

double IfUpdated(Report report, double value) {
  return report.follows_update ? value : kNotMeasured;
}

double IfLearned(Report report, double value) {
  return report.stats.samples > 0 && !report.stats.undone ? value : kNotMeasured;
}

double At(const std::vector<double>& values, size_t index) {
  return index < values.size() ? values[index] : kNotMeasured;
}

void AddTermCurves(const rollout::TaskSpec& task_spec, std::vector<Curve>& curves) {
  const proto::Experiment& experiment = task_spec.experiment();
  for (int i = 0; i < experiment.rewards_size(); ++i) {
    const std::string& term = experiment.rewards(i).name();
    curves.push_back({"reward/" + term,
                      "A reward term's weighted value per second, over the last round's episodes.",
                      "reward_per_second",
                      {{"term", term}},
                      [i](Report r) { return At(r.episodes.reward_rates, i); }});
  }
  for (size_t i = 0; i < task_spec.measure_channels.size(); ++i) {
    // A channel is named by the model, and may hold a comma or a line break.
    std::string name = task_spec.measure_channels[i];
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c) && c != '.'; }, '_');
    curves.push_back({"measure/" + name,
                      "A measure's mean over the last round's episodes.",
                      "measure",
                      {{"term", name}},
                      [i](Report r) { return At(r.episodes.measures, i); }});
  }
}

void AddCurriculumCurves(const proto::Experiment& experiment, std::vector<Curve>& curves) {
  for (int i = 0; i < experiment.randomizers_size(); ++i) {
    const std::string& term = experiment.randomizers(i).name();
    for (const bool high : {false, true}) {
      const std::string end = high ? "high" : "low";
      curves.push_back({absl::StrCat("range/", term, "/", end),
                        "One end of the randomizer's range that new episodes draw from.",
                        "range",
                        {{"term", term}, {"end", end}},
                        [i, high](Report r) {
                          return high ? r.conditions.ranges(i).high()
                                      : r.conditions.ranges(i).low();
                        }});
      curves.push_back({absl::StrCat("drawn/", term, "/", end),
                        "The randomizer's lowest or highest value in the last round's episodes.",
                        "drawn",
                        {{"term", term}, {"end", end}},
                        [i, high](Report r) {
                          return At(high ? r.episodes.highest_draws : r.episodes.lowest_draws, i);
                        }});
    }
  }
  for (int i = 0; i < experiment.curriculum().tracks_size(); ++i) {
    const std::string& track = experiment.curriculum().tracks(i).name();
    curves.push_back({"stage/" + track,
                      "An additional curriculum track's stage, counted from 0.",
                      "track_stage",
                      {{"track", track}},
                      [i](Report r) { return r.conditions.track_stages(i); }});
    curves.push_back(
        {"success_rate/" + track,
         "The success rate over an additional track's window, which decides its promotion.",
         "track_success_ratio",
         {{"track", track}},
         [i](Report r) {
           const proto::TrackSummary& now = r.summary.tracks(i);
           return now.window_episodes() > 0 ? now.success_rate() : kNotMeasured;
         }});
  }
}

}  // namespace

std::vector<Curve> CurvesOf(const rollout::TaskSpec& task_spec) {
  std::vector<Curve> curves;
  const auto add_gauge = [&curves](const char* name, const char* metric, const char* help,
                                   auto value) {
    curves.push_back({name, help, metric, {}, value, MetricKind::kGauge});
  };
  const auto add_counter = [&curves](const char* name, const char* metric, const char* help,
                                     auto value) {
    curves.push_back({name, help, metric, {}, value, MetricKind::kCounter});
  };
  add_counter("samples", "samples_total", "Samples that updates consumed.",
              [](Report r) { return r.summary.samples(); });
  add_counter("updates", "updates_total", "Policy updates completed.",
              [](Report r) { return r.summary.updates(); });
  add_counter("wall_seconds", "wall_seconds_total", "Time spent training.",
              [](Report r) { return r.summary.wall_seconds(); });
  add_gauge("samples_per_second", "samples_per_second", "Throughput over the last few seconds.",
            [](Report r) { return IfUpdated(r, r.summary.samples_per_second()); });
  add_gauge("stage", "stage", "The curriculum's stage, from 0.",
            [](Report r) { return r.summary.stage(); });
  add_gauge("success_rate", "success_ratio",
            "The success rate over the curriculum's window, which decides promotion.",
            [](Report r) { return IfCounted(r, r.summary.success_rate()); });
  add_gauge("mean_return", "mean_return", "The mean return over the curriculum's window.",
            [](Report r) { return IfCounted(r, r.summary.mean_return()); });
  add_gauge("window_episodes", "window_episodes", "Episodes in the curriculum's window.",
            [](Report r) { return r.summary.window_episodes(); });
  add_gauge("episode_seconds", "episode_length_seconds",
            "The mean length of the last round's episodes.",
            [](Report r) { return r.episodes.seconds; });
  add_counter("episodes", "episodes_total", "Episodes that ended.",
              [](Report r) { return r.summary.episodes(); });
  add_counter("diverged_episodes", "diverged_episodes_total",
              "Episodes whose physics diverged or whose terms were not finite.",
              [](Report r) { return r.summary.diverged_episodes(); });
  add_counter("undone_updates", "undone_updates_total",
              "Updates that were not finite and were undone.",
              [](Report r) { return r.summary.undone_updates(); });
  add_gauge("policy_loss", "policy_loss",
            "PPO's clipped surrogate loss, or a student's squared error.",
            [](Report r) { return IfLearned(r, r.stats.policy_loss); });
  add_gauge("value_loss", "value_loss", "The critic's clipped squared error.",
            [](Report r) { return IfLearned(r, r.stats.value_loss); });
  add_gauge("kl_divergence", "kl_divergence",
            "The mean KL divergence from the policy before the update.",
            [](Report r) { return IfLearned(r, r.stats.kl); });
  add_gauge("clipped_share", "clipped_samples_ratio",
            "The share of samples whose probability ratio was clipped.",
            [](Report r) { return IfLearned(r, r.stats.clipped_share); });
  add_gauge("learning_rate", "learning_rate", "Adam's step size.",
            [](Report r) { return IfUpdated(r, r.learning_rate); });
  add_gauge("action_std", "action_std", "The mean standard deviation of the exploration noise.",
            [](Report r) { return IfUpdated(r, r.action_std); });
  add_gauge("update_seconds", "update_duration_seconds", "The duration of the last update.",
            [](Report r) { return IfUpdated(r, r.update_seconds); });
  add_gauge("learner_wait_share", "learner_wait_ratio",
            "The share of the last cycle in which the learner waited for workers.",
            [](Report r) { return r.wait_seconds / (r.wait_seconds + r.update_seconds); });
  add_gauge("worker_wait_share", "worker_wait_ratio",
            "The share of the last cycle in which worker threads were idle.",
            [](Report r) { return r.worker_wait_share; });
  add_gauge("penetration_mm", "penetration_millimeters",
            "The median sustained penetration depth in successful episodes.",
            [](Report r) { return r.audit ? r.audit->penetration_mm() : kNotMeasured; });
  add_gauge("force_multiple", "force_multiple",
            "The median peak contact force in successful episodes, as a multiple of the weight or "
            "payload.",
            [](Report r) { return r.audit ? r.audit->force_multiple() : kNotMeasured; });
  if (task_spec.experiment().teacher().samples() > 0 ||
      !task_spec.experiment().demonstrations().logs().empty()) {
    add_gauge(
        "imitation_error", "imitation_error", "The actor's RMS error from its teacher or its logs.",
        [](Report r) { return IfLearned(r, r.stats.imitation_error.value_or(kNotMeasured)); });
  }
  AddTermCurves(task_spec, curves);
  AddCurriculumCurves(task_spec.experiment(), curves);
  return curves;
}

}  // namespace landfall::learner
