#include "transfer/eval/scenario.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/config/experiment_file.h"
#include "common/store/run_folder.h"
#include "policy/file/policy_file.h"
#include "task/rollout/actor.h"
#include "task/rollout/checkpoint_migration.h"
#include "task/rollout/experiment_migration.h"
#include "task/rollout/load.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::transfer {
namespace {

using Entries = google::protobuf::RepeatedPtrField<proto::Entry>;

// The hard limits of a widening range may be out of any policy's reach, so a run is judged on the
// ranges that it reached in training.
void SetLearnedRanges(const Subject& subject, const task::CurriculumSpec& evaluated,
                      proto::Conditions& conditions) {
  const task::CurriculumSpec& trained = subject.trained->curriculum_spec;
  const proto::CurriculumState& state = subject.checkpoint.curriculum();
  for (int i = 0; i < trained.widenings_size(); ++i) {
    const proto::Bound& bound = trained.widenings(i).bound();
    const auto key = std::ranges::find(evaluated.keys(), trained.keys(bound.setting()));
    const auto setting = static_cast<int>(key - evaluated.keys().begin());
    if (key == evaluated.keys().end() || evaluated.evaluation().changes().contains(setting))
      continue;
    proto::Range& range = *conditions.mutable_ranges(setting);
    const double value =
        task::BoundAt(trained, i, i < state.widenings_size() ? state.widenings(i).step() : 0);
    bound.high() ? range.set_high(value) : range.set_low(value);
  }
}

bool IsOverridden(const config::Tree& root, const std::string& key) {
  const config::Tree* tree = &root;
  for (const std::string_view step : absl::StrSplit(key, '.')) {
    tree = tree->Find(step);
    if (tree == nullptr) return false;
  }
  // A value from a file has a line number, and a value from an override does not.
  return tree->location.line == 0;
}

void DropWhatOnlyTrainingNeeds(proto::Experiment& experiment) {
  experiment.mutable_network()->clear_symmetric();
  experiment.mutable_teacher()->clear_latent();
  experiment.mutable_demonstrations()->clear_logs();
}

absl::StatusOr<Scenario> Load(const std::filesystem::path& file,
                              std::span<const std::string> overrides, std::optional<int> stage,
                              const Subject* learned,
                              config::FileKind kind = config::FileKind::kExperiment) {
  ABSL_ASSIGN_OR_RETURN(config::ExperimentFile read,
                        config::ReadExperimentFile(file, overrides, kind));
  DropWhatOnlyTrainingNeeds(read.experiment);
  Scenario scenario;
  ABSL_ASSIGN_OR_RETURN(scenario.task, rollout::LoadTask(read));
  const task::CurriculumSpec& curriculum_spec = scenario.task->curriculum_spec;
  task::Progress progress = task::EndOf(curriculum_spec);
  if (stage > progress.stages[0])
    return absl::InvalidArgumentError(absl::StrCat(
        "--stage: the run has stages 0 to ", progress.stages[0], ", not ", stage.value_or(0)));
  progress.stages[0] = stage.value_or(progress.stages[0]);
  proto::Conditions& conditions = *scenario.version.mutable_conditions() =
      task::EvaluationConditions(curriculum_spec, progress);
  if (learned != nullptr) SetLearnedRanges(*learned, curriculum_spec, conditions);
  for (int i = 0; i < curriculum_spec.keys_size(); ++i) {
    if (IsOverridden(read.tree, curriculum_spec.keys(i)))
      *conditions.mutable_ranges(i) = curriculum_spec.ranges(i);
  }
  return scenario;
}

proto::Entry& EntryNamed(const std::string& name, Entries& entries) {
  const auto found = std::ranges::find(entries, name, &proto::Entry::name);
  proto::Entry& entry = found != entries.end() ? *found : *entries.Add();
  entry.set_name(name);
  return entry;
}

// Copies every key that determines the contents of a policy file.
void CopyController(const proto::Experiment& from, proto::Experiment& to) {
  *to.mutable_control() = from.control();
  *to.mutable_observations()->mutable_actor() = from.observations().actor();
  to.mutable_observations()->clear_critic();
  *to.mutable_network() = from.network();
  for (const proto::Entry& signal : from.signals()) {
    proto::Entry& own = EntryNamed(signal.name(), *to.mutable_signals());
    if (!own.has_value()) own = signal;
  }
  proto::Robot robot = from.robot();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  for (const char* name : {"joints", "passive_joints", "actuators", "kp", "kd", "default_pose",
                           "torque_limit", "speed_limit", "acceleration_limit", "jerk_limit",
                           "torque_rate_limit", "gravity_compensation", "tool"})
    fields.push_back(proto::Robot::descriptor()->FindFieldByName(name));
  proto::Robot::GetReflection()->SwapFields(&robot, to.mutable_robot(), fields);
}

}  // namespace

policy::Policy Subject::Policy() const {
  // Decoding cannot fail, because the policy was checked when the subject was loaded.
  std::string error;
  return policy::DecodePolicy(scenario.version.policy(), error).value_or(policy::Policy());
}

proto::Range MakeRange(double low, double high) {
  proto::Range range;
  range.set_low(low);
  range.set_high(high);
  return range;
}

absl::StatusOr<Scenario> LoadScenario(const std::filesystem::path& file,
                                      std::span<const std::string> overrides,
                                      std::optional<int> stage) {
  return Load(file, overrides, stage, nullptr, config::FileKind::kRig);
}

absl::StatusOr<Subject> LoadAnySubject(const SubjectOptions& options) {
  const store::RunFolder folder(options.run);
  Subject subject;
  ABSL_ASSIGN_OR_RETURN(subject.checkpoint, folder.ReadCheckpoint(options.checkpoint));
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile stored,
                        config::ReadExperimentFile(folder.experiment_file(), {}));
  ABSL_ASSIGN_OR_RETURN(subject.trained, rollout::LoadTask(stored));
  subject.is_edited = !rollout::IsStoredByRelease01(folder.experiment_file(), stored.experiment) &&
                      folder.WasEdited(subject.trained->bundle);
  rollout::MigrateCheckpoint(rollout::TaskSpec::Of(subject.trained), subject.checkpoint);
  if (!options.conditions.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Scenario other,
                          Load(options.conditions, options.overrides, options.stage, nullptr));
    ABSL_ASSIGN_OR_RETURN(subject.scenario, WithPolicyOf(other, subject));
  } else {
    ABSL_ASSIGN_OR_RETURN(subject.scenario, Load(folder.experiment_file(), options.overrides,
                                                 options.stage, &subject));
    subject.scenario.version.set_policy(subject.checkpoint.versions().rbegin()->policy());
    ABSL_RETURN_IF_ERROR(
        rollout::Actor::Create(*subject.scenario.task, subject.scenario.version).status());
  }
  if (options.guarded) {
    ABSL_ASSIGN_OR_RETURN(const policy::SafetySpec limits, SafetyLimitsOf(subject.scenario));
    subject.scenario.safety = policy::EncodeSafety(limits);
  }
  return subject;
}

absl::StatusOr<Subject> LoadSubject(const SubjectOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Subject subject, LoadAnySubject(options));
  const int64_t taught = subject.checkpoint.teacher_samples();
  if (taught == 0 || subject.checkpoint.totals().samples() > taught) return subject;
  return absl::FailedPreconditionError(
      absl::StrCat("this checkpoint is the teacher's, which only `eval` and `play` can run. Choose "
                   "a checkpoint of the student, whose training begins after ",
                   WithCommas(taught), " samples"));
}

absl::StatusOr<Scenario> WithPolicyOf(const Scenario& scenario, const Subject& other) {
  Scenario changed = scenario;
  changed.version.set_policy(other.checkpoint.versions().rbegin()->policy());
  absl::Status fits;
  std::string error;
  const auto theirs = policy::DecodePolicy(changed.version.policy(), error);
  const bool is_teacher = theirs && theirs->privileged_inputs > 0;
  if (is_teacher || scenario.task->actor.spec != other.trained->actor.spec ||
      scenario.task->recurrent_width() != other.trained->recurrent_width()) {
    proto::Bundle bundle = scenario.task->bundle;
    proto::Experiment& experiment = *bundle.mutable_experiment();
    CopyController(other.trained->experiment(), experiment);
    if (is_teacher) *experiment.mutable_observations() = other.trained->experiment().observations();
    const auto task = task::CompileTask(std::move(bundle));
    fits = task.status();
    if (task.ok()) changed.task = *task;
  }
  if (fits.ok()) fits = rollout::Actor::Create(*changed.task, changed.version).status();
  if (fits.ok()) return changed;
  return absl::InvalidArgumentError(
      absl::StrCat("the policy of ", Quoted(other.trained->experiment().name()),
                   " does not fit the robot and the task of ",
                   Quoted(scenario.task->experiment().name()), ": ", fits.message()));
}

absl::StatusOr<Scenario> WithRanges(const Scenario& scenario,
                                    const std::map<int, proto::Range>& ranges) {
  Scenario changed = scenario;
  proto::Bundle bundle = scenario.task->bundle;
  bool is_covered = true;
  for (const auto& [setting, range] : ranges) {
    *changed.version.mutable_conditions()->mutable_ranges(setting) = range;
    const task::Range widest = task::WidestRange(scenario.task->curriculum_spec, setting);
    is_covered = is_covered && range.low() >= widest.low && range.high() <= widest.high;
    Entries& stage =
        *bundle.mutable_experiment()->mutable_curriculum()->mutable_evaluation()->mutable_ranges();
    proto::Value::List& ends = *EntryNamed(scenario.task->randomizers[setting].name, stage)
                                    .mutable_value()
                                    ->mutable_list();
    ends.Clear();
    ends.add_items()->set_number(range.low());
    ends.add_items()->set_number(range.high());
  }
  // A range beyond those of the curriculum needs the task to be compiled again, because that is
  // when delay lines are sized and ranges are checked.
  if (!is_covered) {
    ABSL_ASSIGN_OR_RETURN(changed.task, task::CompileTask(std::move(bundle)));
  }
  return changed;
}

}  // namespace landfall::transfer
