#include "absl/strings/str_cat.h"
#include "task/environment/environment.h"
#include "task/rollout/load.h"
#include "task/rollout/task_spec.h"
#include "tests/support/programs.h"

namespace landfall {
namespace {

std::vector<float> ImageOf(std::span<const float> values, const Mirror& mirror) {
  std::vector<float> image(values.size());
  for (int i = 0; i < mirror.size(); ++i) image[i] = mirror.signs[i] * values[mirror.partners[i]];
  return image;
}

// The physics knows nothing of the maps, so this holds each term's to the truth.
TEST(Symmetry, MirroredActionsAndCommandsGiveMirroredObservations) {
  const auto observe = [](bool mirrored) {
    const int side = mirrored ? -1 : 1;
    const auto task = TaskOf(
        kGo2Walk,
        {"network.symmetric=true", "sensors=null", "events=null",
         "rewards={gait_contact: null, gait_clearance: null}",
         "observations.actor={clock: {alternates: false}, joint_pos: {frames: 2}}",
         "signals.speed={value: base_lin_vel, mirror: vector}",
         "signals.spin={value: base_ang_vel, mirror: rotation}",
         "signals.rates={value: joint_vel, mirror: joints}",
         "signals.heights={value: foot_height, mirror: feet}",
         "signals.now={value: time, mirror: same}",
         "observations.critic={joint_sin_cos: {}, speed: {}, spin: {}, rates: {}}",
         "observations.critic={heights: {}, now: {}, hips: {type: expression, mirror: [-2, -1]}}",
         "observations.critic.hips.value='join(joint_pos(FL_hip_joint), joint_pos(FR_hip_joint))'",
         absl::StrCat("commands.velocity={vx_m_s: 0.5, vy_m_s: ", 0.3 * side,
                      ", yaw_rate_rad_s: ", 0.7 * side, "}")});
    task::Environment environment(task);
    std::vector<std::byte> state(environment.state_bytes());
    environment.Reset(state, {.random = Random(1), .step_limit = 99}, task->Stage(0));
    Random random(2);
    std::vector<float> action(12);
    for (int step = 0; step < 6; ++step) {
      random.FillNormal(action);
      environment.Step(state, mirrored ? ImageOf(action, task->action_mirror) : action);
    }
    const std::span<const float> seen = environment.Observation(state);
    const Mirror mirror = rollout::TaskSpec::Of(task).observation_mirror;
    EXPECT_EQ(mirror.size(), task->observation_size());
    return mirrored ? ImageOf(seen, mirror) : std::vector(seen.begin(), seen.end());
  };
  // The makers' inertias are not quite symmetric.
  EXPECT_THAT(observe(true), testing::Pointwise(testing::FloatNear(0.02), observe(false)));
}

TEST(Symmetry, AHeightScanSwapsItsColumns) {
  const auto task =
      TaskOf(kGo2Walk, {"network.symmetric=true", "observations.critic=null",
                        "observations.critic.height_scan={x_m: [0, 0.1], y_m: [-0.1, 0.1]}"});
  EXPECT_THAT(task->critic.mirror.partners, testing::ElementsAre(2, 1, 0, 5, 4, 3));
}

TEST(Symmetry, RefusesWhatIsNotSymmetric) {
  const auto load = [](const Words& changes) {
    return rollout::LoadTask(kGo2Walk, Words{"network.symmetric=true"} + changes);
  };
  EXPECT_THAT(load({"robot.mirror=null"}), FailsWith("robot.mirror", "{FL_: FR_"));
  EXPECT_THAT(load({"robot.mirror.FL_=XX_"}), FailsWith("FL_hip_joint", "XX_hip_joint"));
  EXPECT_THAT(load({"robot.mirror={FL_: RR_, RL_: FR_}"}), FailsWith("FL_hip_joint", "387 mm"));
  EXPECT_THAT(load({"robot.default_pose.RL_calf_joint=-1"}), FailsWith("RL_foot", "mm from"));
  EXPECT_THAT(load({"control.action_scale={'*': 0.2, FL_calf_joint: 0.3}"}), FailsWith("scale"));
  EXPECT_THAT(load({"observations.critic.x={type: expression, value: time}"}),
              FailsWith("observations.critic.x", "no mirror image"));
  EXPECT_THAT(load({"observations.critic.height_scan.y_m=[0, 0.2]"}), FailsWith("no mirror image"));

  const std::string bound = "rewards.gait_contact.phases={'F*': 0, 'R*': 0.5}";
  EXPECT_THAT(load({bound}), FailsWith("rewards.gait_contact.phases", "half a stride"));
  const std::string together = "observations.actor.clock.alternates=false";
  EXPECT_THAT(load({together}), FailsWith("half a stride"));
  EXPECT_THAT(load({together, bound, "rewards.gait_clearance=null"}), IsOk());
}

TEST(Symmetry, ADeclaredMirrorMustFitItsSignal) {
  const auto load = [](const std::string& mirror) {
    return rollout::LoadTask(kGo2Walk,
                             Words{"signals.own={value: 'join(1, 2)', mirror: " + mirror + "}"});
  };
  EXPECT_THAT(load("[-2, -1]"), IsOk());
  EXPECT_THAT(load("vector"), FailsWith("signals.own.mirror", "3 values", "has 2"));
  EXPECT_THAT(load("[1, 2, 3]"), FailsWith("3 values", "has 2"));
  EXPECT_THAT(load("[2, -1]"), FailsWith("place 2 must have 1"));
  EXPECT_THAT(load("[0, 1]"), FailsWith("from 1 to 2"));
  EXPECT_THAT(load("left"), FailsWith("same, vector", "left"));
}

}  // namespace
}  // namespace landfall
