#include "transfer/gate/gate.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/config/to_yaml.h"
#include "transfer/eval/evaluate.h"
#include "transfer/eval/safety_limits.h"
#include "transfer/eval/summary.h"
#include "transfer/gate/checks.h"
#include "transfer/gate/coverage.h"
#include "transfer/gate/verdict.h"
#include "transfer/report/gate_page.h"
#include "transfer/report/page_file.h"

namespace landfall::transfer {
namespace {

constexpr size_t kLongestOverride = 200;
constexpr int kZeroActionEpisodes = 100;
constexpr int kStandingEpisodes = 200;

// Lists the differences between the trained and the tested experiment as the report's overrides.
// Keys that no episode depends on are left out.
void AddChanges(const proto::Bundle& trained, const proto::Bundle& tested,
                proto::GateReport& report) {
  constexpr std::array kOthers = {"name",
                                  "seed",
                                  "device",
                                  "budget",
                                  "rollout",
                                  "network",
                                  "ppo",
                                  "teacher",
                                  "distillation",
                                  "demonstrations",
                                  "gate",
                                  "audit",
                                  "safety",
                                  "observations.critic",
                                  "robot.continuous_rating",
                                  "robot.limits_are_guessed"};
  for (const auto& [key, before, after] :
       config::Differences(trained.experiment(), tested.experiment())) {
    if (std::ranges::none_of(kOthers, [&key](const char* other) { return key.starts_with(other); }))
      report.add_overrides(absl::StrCat(key, "=", PrintableText(after, kLongestOverride),
                                        after.size() > kLongestOverride ? "..." : ""));
    if (key.starts_with("robot.continuous_rating"))
      report.add_warnings(absl::StrCat("This rating was stated after training: ", key, "=",
                                       PrintableText(after, kLongestOverride)));
  }
  if (!std::ranges::equal(trained.files(), tested.files(), {}, &proto::BundleFile::contents,
                          &proto::BundleFile::contents))
    report.add_overrides("the model's files");
}

void WarnOfUntrainedStages(const Subject& subject, proto::GateReport& report) {
  const task::CurriculumSpec& curriculum_spec = subject.trained->curriculum_spec;
  const proto::Conditions& reached = subject.trained_conditions();
  for (int track = 0; track < curriculum_spec.tracks_size(); ++track) {
    const int stage = track == 0 ? reached.stage() : reached.track_stages(track - 1);
    const int last = curriculum_spec.tracks(track).stages_size() - 1;
    if (stage == last) continue;
    report.add_warnings(absl::StrCat(
        "Training never reached the stage that is judged here: these weights are from stage ",
        stage, track == 0 ? "" : " of the track " + Quoted(curriculum_spec.tracks(track).name()),
        ", and the last is ", last, ". Raise budget.samples, and continue with --resume."));
  }
}

// A rating may be stated for the first time after training, but one that was known may not rise.
void AddRaisedRatings(const sim::Robot& trained, const sim::Robot& tested,
                      proto::GateReport& report) {
  const auto is_no_higher = [](double before, double after) {
    return before == 0 || (after > 0 && after <= before);
  };
  if (trained.continuous_ratings.size() == tested.continuous_ratings.size() &&
      !std::ranges::equal(trained.continuous_ratings, tested.continuous_ratings, is_no_higher))
    report.add_loosened("robot.continuous_rating is higher than the run states");
}

void DescribeConditions(const Subject& subject, proto::GateReport& report) {
  const task::Task& task = *subject.scenario.task;
  const proto::Conditions& conditions = subject.scenario.version.conditions();
  report.set_name(subject.trained->experiment().name());
  report.set_weights_sha256(subject.checkpoint.weights_sha256());
  report.set_conditions(task.experiment().name());
  WarnOfUntrainedStages(subject, report);
  if (subject.checkpoint.is_imported())
    report.add_warnings(
        "These weights were imported, so the ranges that they were trained with are unknown. What "
        "this report says of training comes from the experiment's file.");
  AddChanges(subject.trained->bundle, task.bundle, report);
  if (subject.is_edited) report.add_overrides(kEditedRun);
  AddRaisedRatings(subject.trained->world.robot, task.world.robot, report);
  for (const std::string& limit : LoosenedLimits(task.experiment())) report.add_loosened(limit);
  for (const std::string& gap : NotRandomized(task, conditions)) report.add_not_randomized(gap);
  const auto& trained = subject.trained->randomizers;
  for (int i = 0; i < std::ssize(task.randomizers); ++i) {
    proto::GateReport::Randomizer& row = *report.add_randomized();
    row.set_name(task.randomizers[i].name);
    *row.mutable_tested() = conditions.ranges(i);
    const auto same = std::ranges::find(trained, row.name(), &task::Bound<task::Randomizer>::name);
    if (same != trained.end())
      *row.mutable_trained() =
          subject.trained_conditions().ranges(static_cast<int>(same - trained.begin()));
  }
}

// Lists the safety limits that are looser than the run's own `safety` keys give. Changes to other
// keys are listed as overrides.
absl::Status AddLoosenedSafety(const Subject& subject, const policy::SafetySpec& limits,
                               proto::GateReport& report) {
  const proto::Safety& own = subject.trained->experiment().safety();
  if (own.SerializeAsString() == subject.scenario.task->experiment().safety().SerializeAsString())
    return absl::OkStatus();
  proto::Bundle bundle = subject.scenario.task->bundle;
  *bundle.mutable_experiment()->mutable_safety() = own;
  Scenario unchanged = subject.scenario;
  ABSL_ASSIGN_OR_RETURN(unchanged.task, task::CompileTask(std::move(bundle)));
  ABSL_ASSIGN_OR_RETURN(const policy::SafetySpec usual, SafetyLimitsOf(unchanged));
  for (const std::string& limit : LoosenedLimits(NameLimits(usual), limits))
    report.add_loosened(limit);
  return absl::OkStatus();
}

absl::Status CompareEngines(const Subject& subject, Episodes usual, Trials& trials,
                            proto::GateReport& report) {
  const int count = subject.scenario.task->experiment().gate().bullet_episodes();
  if (count == 0) return absl::OkStatus();
  if (subject.scenario.task->world.has_soft_bodies()) {
    report.add_warnings(
        "Bullet did not judge this policy, since it does not simulate soft objects. Nothing here "
        "shows whether the policy exploits MuJoCo.");
    return absl::OkStatus();
  }
  if (count > std::ssize(usual)) {
    ABSL_ASSIGN_OR_RETURN(usual, trials.Run(subject.scenario, {"mujoco", count}));
  }
  usual.resize(count);
  ABSL_ASSIGN_OR_RETURN(
      const Evaluation bullet,
      Evaluate(subject, {.episodes = count, .engine = sim::EngineKind::kBullet}, trials));
  *report.mutable_bullet() = bullet.report;
  *report.mutable_engines() = Compare(usual, bullet.episodes, "mujoco");
  return absl::OkStatus();
}

absl::StatusOr<Episodes> RunStanding(SubjectOptions options, const task::Task& task,
                                     Trials& trials) {
  const std::vector<std::string> overrides = StandingOverrides(task);
  if (overrides.empty()) return Episodes();
  options.overrides.insert(options.overrides.end(), overrides.begin(), overrides.end());
  ABSL_ASSIGN_OR_RETURN(const Subject standing, LoadSubject(options));
  return trials.Run(standing.scenario,
                    {"standing", std::min(kStandingEpisodes, task.experiment().gate().episodes())});
}

}  // namespace

absl::StatusOr<proto::GateReport> RunGate(const SubjectOptions& options, const std::string& page,
                                          Trials& trials) {
  SubjectOptions guarded = options;
  guarded.guarded = true;
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadSubject(guarded));
  const store::RunFolder run(options.run);
  ABSL_ASSIGN_OR_RETURN(const OutputFile verdicts_page,
                        ClaimPageFile("gate", page, run.path() / "gate.html"));
  ABSL_ASSIGN_OR_RETURN(const OutputFile other_page,
                        ClaimPageFile("gate", page, run.path() / "gate_with_changes.html"));
  ABSL_RETURN_IF_ERROR(run.KeepCheckpoint(subject.checkpoint));

  const proto::Gate& gate = subject.scenario.task->experiment().gate();
  ABSL_ASSIGN_OR_RETURN(const Evaluation usual,
                        Evaluate(subject,
                                 {.episodes = gate.episodes(),
                                  .draws = gate.draws(),
                                  .episodes_per_draw = gate.episodes_per_draw(),
                                  .sweep_episodes = gate.sweep_episodes()},
                                 trials));
  proto::GateReport report;
  report.set_format(kVerdictFormat);
  report.set_software_version(SoftwareVersion());
  *report.mutable_evaluation() = usual.report;
  DescribeConditions(subject, report);
  ABSL_ASSIGN_OR_RETURN(const policy::SafetySpec limits, SafetyLimitsOf(subject.scenario));
  ABSL_RETURN_IF_ERROR(AddLoosenedSafety(subject, limits, report));
  ABSL_RETURN_IF_ERROR(CompareEngines(subject, usual.episodes, trials, report));
  GateEpisodes episodes{.usual = usual.episodes};
  // A run that is still training may have a later checkpoint by now.
  guarded.checkpoint = absl::StrCat(usual.report.samples());
  ABSL_ASSIGN_OR_RETURN(episodes.standing, RunStanding(guarded, *subject.scenario.task, trials));
  ABSL_ASSIGN_OR_RETURN(
      episodes.with_zero_actions,
      trials.Run(subject.scenario, {.label = "zero actions",
                                    .episodes = std::min(kZeroActionEpisodes, gate.episodes()),
                                    .zero_actions = true}));
  report.set_total_episodes(trials.total_episodes);
  for (const proto::GateCheck& check : Judge(subject, report, episodes))
    *report.add_checks() = check;
  ABSL_ASSIGN_OR_RETURN(const proto::GateReport earlier,
                        VerdictToReplace(run, report.weights_sha256()));
  KeepFailures(earlier, report);
  report.set_passed(std::ranges::all_of(report.checks(), &proto::GateCheck::passed));

  const bool yields = YieldsTo(earlier, report);
  if (yields) {
    report.add_warnings(
        "These weights have passed the full gate in the run's own conditions, and that remains "
        "their verdict.");
  } else {
    ABSL_RETURN_IF_ERROR(WriteVerdict(run, report, limits));
  }
  const OutputFile& file = yields ? other_page : verdicts_page;
  ABSL_RETURN_IF_ERROR(file.Write(GatePage(report, run)));
  report.set_report(file.path().string());
  return report;
}

}  // namespace landfall::transfer
