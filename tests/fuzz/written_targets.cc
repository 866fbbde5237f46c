#include <cmath>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/config/to_yaml.h"
#include "runtime/drive/error.h"
#include "runtime/drive/trajectory.h"
#include "sim/model/convex_parts.h"
#include "sim/model/terrain.h"
#include "task/compile/demonstrations.h"
#include "task/environment/environment.h"
#include "task/rollout/load.h"
#include "tests/fuzz/targets.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"
#include "transfer/import/input_layout.h"
#include "transfer/logs/logs.h"

namespace landfall::fuzz {
namespace {

const TempFolder& Folder() {
  static const TempFolder folder;
  return folder;
}

// Whether an episode starts. It then takes two steps.
bool Runs(const absl::StatusOr<std::shared_ptr<const task::Task>>& task) {
  if (!task.ok()) return false;
  task::Environment environment(*task);
  std::vector<std::byte> state(environment.state_bytes());
  const std::vector<float> action((*task)->action_size(), 0.5);
  try {
    environment.Reset(state, {.random = Random(1), .step_limit = 2}, (*task)->Stage(0));
    while (environment.Step(state, action).outcome == StepOutcome::kContinued) {
    }
  } catch (const sim::MujocoError&) {
    return false;
  }
  return true;
}

// An experiment's file, and then its overrides on lines that start with "--set ".
std::vector<std::string> ExperimentSeeds() {
  return {Contents(kCartpole),
          "extends: go2_walk\n--set rollout.envs=8\n--set rewards.tilt={weight: -1}",
          "extends: go2_walk_base\n" +
              Contents(kEverything).substr(Contents(kEverything).find("robot:")),
          "extends: go2_rough\n--set network={recurrent: gru, actor: [8]}",
          Contents("configs/panda_insert.yaml"),
          Contents("configs/panda_lift_depth.yaml"),
          Contents("configs/panda_hold.yaml"),
          Contents("configs/panda_cable.yaml"),
          Contents("configs/crazyflie_hover.yaml")};
}

bool AcceptsExperiment(std::string_view input) {
  [[maybe_unused]] static const bool has_files = [] {
    std::filesystem::copy("configs", Folder() / "", std::filesystem::copy_options::recursive);
    return std::filesystem::copy_file("tests/data/cartpole.xml", Folder() / "cartpole.xml");
  }();
  const Words parts = absl::StrSplit(input, "\n--set ");
  const auto file = config::ReadExperimentFile(Folder().Write("fuzzed.yaml", parts[0]),
                                               std::span(parts).subspan(1));
  if (!file.ok()) return false;
  // A run stores its experiment like this, and must be able to read it back.
  const auto stored =
      config::ReadExperimentFile(Folder().Write("stored.yaml", config::ToYaml(file->experiment)));
  CHECK_OK(stored);
  CHECK(config::Differences(file->experiment, stored->experiment).empty());
  return Runs(rollout::LoadTask(*file));
}

std::vector<std::string> ExpressionSeeds() {
  return {"1 + 2 * 3 ^ 2 - -1e-1", "2 * join(1, 2, join(3, 4))[1:] + norm(joint_pos)",
          "clip(join(-5, 0.5, 5), 0, 1) >= 0.5 && not(0) ? mod(-1, 3) : floor(2.5)",
          "cross(position(pole), rotate(orientation(pole), join(0, 1, 0))).z",
          "sum((action - previous(action))^2) + draws[0] * penetration_m"};
}

bool AcceptsExpression(std::string_view input) {
  static const proto::Bundle& base = *new proto::Bundle(
      TaskOf(kCartpole, {"observations.critic.fuzzed={type: expression, value: time}"})->bundle);
  proto::Bundle bundle = base;
  proto::Value& term =
      *bundle.mutable_experiment()->mutable_observations()->mutable_critic(1)->mutable_value();
  for (proto::Entry& parameter : *term.mutable_mapping()->mutable_entries()) {
    if (parameter.name() == "value") parameter.mutable_value()->set_text(input);
  }
  return Runs(task::CompileTask(std::move(bundle)));
}

std::vector<std::string> LogSeeds() {
  return {
      "time,goal_elbow,q1\n0,1,0.5\n0.01,1,0.25\n0.02,1,0\n",
      "\uFEFFRun\n\nQ1;;T;Goal_Elbow\r\nrad;;s;rad\r\n0,5;\"x\";7;1\r\n0,2;;7,01;1\r\n0;;7,02;1",
      "Time [ms]\tgoal_elbow\tq1 (deg)\n0\t1\t28\n10\t1\tnan\n20\t1\t0\n",
      "time,goal_elbow,q1\n2026-12-01T10:00:59.99Z,1,0.5\n2026-12-01T10:01:00Z,1,0.25\n",
      absl::StrCat("time_s,state,joint_pos.elbow_joint,joint_vel.elbow_joint,",
                   "wanted.elbow_joint,target.elbow_joint\n0,running,0.5,0,1,1\n",
                   "0.01,running,0.25,0,1,1\n0.02,running,0,0,1,1\n# outcome: success\n"),
      absl::StrCat(
          "time_s,joint_pos.elbow_joint,joint_vel.elbow_joint,target.elbow_joint,corrected\n",
          "0,0.5,0,1,0\n0.01,0.25,0,1,1\n0.02,0,0,1,0\n")};
}

// Both as evidence for a fit and as a demonstration.
bool AcceptsLog(std::string_view input) {
  static const auto& rig = *new auto(
      config::ReadExperimentFile("tests/data/arm_rig.yaml",
                                 Words{"observations.actor={joint_pos: {}, joint_vel: {}}"})
          .value());
  static const auto& task = *new auto(rollout::LoadTask(rig).value());
  proto::Bundle bundle = task->bundle;
  proto::BundleFile& shown = *bundle.add_demonstrations();
  shown.set_path("fuzzed.csv");
  shown.set_contents(input);
  if (const auto read = task::ReadDemonstrations(bundle, task->actor.spec); read.ok()) {
    for (const float weight : read->weights) CHECK(std::isfinite(weight) && weight >= 0) << weight;
  }

  Words warnings;
  const auto logs = transfer::ReadLogs(
      Words{Folder().Write("fuzzed.csv", input)},
      transfer::LogLayout::Of(rig.experiment.rig().columns(), *task).value(), *task, warnings);
  if (!logs.ok() || !transfer::CheckPlausible(logs->front(), *task).ok()) return false;
  for (const transfer::Span& span : logs->front().Stretches())
    static_cast<void>(logs->front().Excerpt(span));
  return true;
}

std::vector<std::string> TrajectorySeeds() {
  return {"time_s,knee\n0,0.5\n1,-0.5\n", "Moves\r\n\"knee\";time_s\r\n0,5;10\r\n-0,5;12\r\n"};
}

bool AcceptsTrajectory(std::string_view input) {
  try {
    const drive::Trajectory trajectory(Folder().Write("moves.csv", input), {&kKnee, 1});
    for (const double share : {0.0, 0.3, 2.0}) {
      float target = 0;
      trajectory.At(share * trajectory.duration_s(), {&target, 1});
      CHECK(target >= kKnee.lower_limit && target <= kKnee.upper_limit) << target;
    }
    return true;
  } catch (const drive::BadInput&) {
    return false;
  }
}

std::vector<std::string> UrdfSeeds() { return {Contents("tests/data/gripper.urdf")}; }

bool AcceptsUrdf(std::string_view input) {
  Folder().Write("fuzzed.urdf", input);
  static const std::string& experiment = *new std::string(Folder().Write("urdf.yaml", R"(
robot: {model: fuzzed.urdf, kp: 1, kd: 0.1, torque_limit: 1}
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}}
)"));
  return Runs(rollout::LoadTask(experiment));
}

std::vector<std::string> MotionSeeds() {
  return {"time_s,slider\n0,0\n0.5,0.25\n1,0\n",
          "\uFEFFClip\r\nJOINT_POS.slider;note;Time_s\r\n0;a;0\r\n0,25;b;1\r\n",
          Contents("tests/data/cartpole_clip.npz")};
}

bool AcceptsMotion(std::string_view input) {
  static const proto::Bundle& base =
      *new proto::Bundle(TaskOf(kCartpole, {"motion.file=tests/data/cartpole_clip.npz",
                                            "observations.actor.motion_joint_pos={}"})
                             ->bundle);
  proto::Bundle bundle = base;
  bundle.mutable_files()->rbegin()->set_contents(input);
  return Runs(task::CompileTask(std::move(bundle)));
}

std::vector<std::string> StartsSeeds() { return {"note,slider\na,0.1\nb,-0.1\n"}; }

bool AcceptsStarts(std::string_view input) {
  static const proto::Bundle& base = *new proto::Bundle(
      TaskOf(kCartpole, {"starts.file=" + Folder().Write("starts.csv", StartsSeeds()[0])})->bundle);
  proto::Bundle bundle = base;
  bundle.mutable_files()->rbegin()->set_contents(input);
  return Runs(task::CompileTask(std::move(bundle)));
}

// One KEY=VALUE on each line.
std::vector<std::string> MetadataSeeds() {
  return {std::string(
      "joint_names=slider\njoint_stiffness=20.000\njoint_damping=1.000\ndefault_joint_pos=0.100\n"
      "action_scale=0.5\nobservation_names=joint_vel,joint_pos")};
}

bool AcceptsMetadata(std::string_view input) {
  static const auto& task = *new auto(TaskOf(kCartpole));
  transfer::OnnxMetadata metadata;
  for (const std::string_view line : absl::StrSplit(input, '\n')) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(line, absl::MaxSplits('=', 1));
    metadata.insert(entry);
  }
  const auto overrides = transfer::OverridesOf(metadata, &task->actor.spec);
  transfer::InputLayoutOf(*task, metadata).IgnoreError();
  return overrides.ok() && !overrides->empty();
}

std::vector<std::string> ScanSeeds() {
  const sim::ConvexPart corner = {{{0, 0, 0}, {0.1, 0, 0}, {0, 0.1, 0}, {0, 0, 0.1}},
                                  {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};
  return {sim::EncodeParts(std::vector{corner, corner}),
          sim::EncodeGrid({2, 3, 1, 1, {0, 0.1, 0, 0.2, 0, 0}})};
}

// What landfall-scan wrote, as a bundle brings it.
bool AcceptsScan(std::string_view input) {
  static const proto::Bundle& base = *new proto::Bundle(
      TaskOf(kCartpole, {"scene.objects=[{name: thing, mass_kg: 1, position_m: [0, 3, 1], mesh: " +
                             Folder().Write("thing.obj", ScanSeeds()[0]) + "}]",
                         "scene.ground=rough",
                         "scene.terrain.file=" + Folder().Write("ground", ScanSeeds()[1])})
          ->bundle);
  proto::Bundle bundle = base;
  bundle.mutable_files(bundle.files_size() - (input.starts_with(sim::kGridTitle) ? 1 : 2))
      ->set_contents(input);
  return Runs(task::CompileTask(std::move(bundle)));
}

}  // namespace

std::vector<Target> WrittenTargets() {
  return {{"experiment", ExperimentSeeds, AcceptsExperiment},
          {"expression", ExpressionSeeds, AcceptsExpression},
          {"log", LogSeeds, AcceptsLog},
          {"metadata", MetadataSeeds, AcceptsMetadata},
          {"motion", MotionSeeds, AcceptsMotion},
          {"scan", ScanSeeds, AcceptsScan},
          {"starts", StartsSeeds, AcceptsStarts},
          {"trajectory", TrajectorySeeds, AcceptsTrajectory},
          {"urdf", UrdfSeeds, AcceptsUrdf}};
}

}  // namespace landfall::fuzz
