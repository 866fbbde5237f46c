#include "task/compile/task.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "cli/check/reference.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"

namespace landfall::task {
namespace {

absl::Status LoadWith(std::string_view text) {
  const TempFolder folder;
  const std::string base = std::filesystem::absolute(kGo2Walk);
  return rollout::LoadTask(folder.Write("mine.yaml", absl::StrCat("extends: '", base, "'\n", text)))
      .status();
}

TEST(Task, ErrorsNameTheLineAndTheNearestName) {
  EXPECT_THAT(LoadWith("robot:\n  default_pose:\n    FL_hip_jiont: 0"),
              FailsWith("mine.yaml:4", "did you mean 'FL_hip_joint'?"));
  EXPECT_THAT(LoadWith("robot:\n  joints:\n  - FL_hip_joint\n  - knee"),
              FailsWith("mine.yaml:5", "no hinge or slide joint matches 'knee'"));
  EXPECT_THAT(LoadWith("robot:\n  kp: {'*_hip_joint': 3}"),
              FailsWith("mine.yaml:3", "no value for the driven joint 'FL_thigh_joint'"));
  EXPECT_THAT(LoadWith("robot:\n  default_pose: {FL_calf_joint: 0}"),
              FailsWith("mine.yaml:3", "outside the joint's range"));
  EXPECT_THAT(LoadWith("rewards:\n  torqe: {weight: 1}"),
              FailsWith("mine.yaml:3", "did you mean 'torque'?"));
  EXPECT_THAT(LoadWith("rewards:\n  tilt:\n    wieght: 1"),
              FailsWith("mine.yaml:4", "did you mean 'weight'?"));
  EXPECT_THAT(LoadWith("rewards:\n  tilt: -3"), FailsWith("mine.yaml:3", "{weight: ...}"));
  EXPECT_THAT(LoadWith("rewards:\n  more: {type: alive}"),
              FailsWith("mine.yaml:3", "weight: is missing"));
  EXPECT_THAT(LoadWith("rewards:\n  contact: {geoms: [trunc]}"),
              FailsWith("mine.yaml:3", "did you mean 'trunk'?"));
  EXPECT_THAT(LoadWith("randomizers:\n  friction: {range: [1, 0.5]}"),
              FailsWith("mine.yaml:3", "low end first"));
  EXPECT_THAT(LoadWith("curriculum:\n  stages:\n  - ranges: {mass_scale: [-1, 1]}"),
              FailsWith("mine.yaml:4", "from 0.01 to 100"));
  EXPECT_THAT(LoadWith("curriculum:\n  stages:\n  - ranges: {latency: 1}"),
              FailsWith("mine.yaml:4", "did you mean 'latency_ms'?"));
  EXPECT_THAT(LoadWith("physics: {timestep_ms: 3}"), FailsWith("mine.yaml:2", "does not divide"));
  EXPECT_THAT(LoadWith("commands: null\ncurriculum: null"),
              FailsWith("tasks/walk.yaml:", "needs a term under `commands`"));
  EXPECT_THAT(LoadWith("rollout: {envs: 1, steps: 2}"),
              FailsWith("ppo.minibatches", "more than the 2 samples"));
  EXPECT_THAT(LoadWith("rollout: {envs: 262144, steps: 1000}"),
              FailsWith("mine.yaml:2", "the limits are"));
}

TEST(Task, TheShippedConfigsHaveTheStandardCurriculum) {
  // The last range is the share of zero commands.
  const std::vector<std::vector<double>> standard = {
      {0.95, 1.05, 0.7, 0.9, 0, 2, 1, 1, 1, 1, 0, 0},
      {0.8, 1.2, 0.5, 1.1, 0, 8, 1, 1, 1, 1, 0.15, 0.15},
      {0.6, 1.4, 0.3, 1.3, 0, 20, 0.8, 1.2, 0.9, 1.1, 0.15, 0.15}};
  for (const char* file : {kGo2Walk, "configs/go2_walk_cluster.yaml"}) {
    const auto task = TaskOf(file);
    std::vector<std::vector<double>> stages;
    for (int i = 0; i < task->curriculum_spec.tracks(0).stages_size(); ++i) {
      const proto::Conditions stage = task->Stage(i);
      stages.emplace_back();
      for (const proto::Range& range : stage.ranges())
        stages.back().insert(stages.back().end(), {range.low(), range.high()});
    }
    EXPECT_EQ(stages, standard);
    EXPECT_EQ(task->episode_steps, 500);
    EXPECT_THAT(task->actor.spec.inputs,
                testing::Each(testing::Field(&policy::InputSpec::privileged, false)));
  }
}

TEST(Task, CompilingItsOwnBundleAgainChangesNothing) {
  const proto::Bundle bundle = TaskOf(kGo2Walk)->bundle;
  EXPECT_EQ(CompileTask(bundle).value()->bundle.SerializeAsString(), bundle.SerializeAsString());
}

TEST(Reference, IsCurrent) {
  EXPECT_EQ(Contents("docs/reference.md"), ReferenceMarkdown()) << "run `make docs`";
}

// A state worked out by hand, 0.4 s into an episode.
class TermsTest : public testing::Test {
 protected:
  TermsTest() {
    for (const policy::JointSpec& joint : task_->world.robot.joints)
      robot_.joint_position.push_back(joint.default_position);
    robot_.joint_position[0] += 0.5;
    robot_.joint_position[1] -= 1;
    robot_.touching.resize(task_->world.model->ngeom);
    Touch("FL_calf");
    Touch("RR_thigh");
    Touch("FL_foot");
  }

  void Touch(const char* geom) {
    robot_.touching[mj_name2id(task_->world.model.get(), mjOBJ_GEOM, geom)] = 1;
  }

  std::shared_ptr<const Task> task_ = TaskOf(kGo2Walk);
  sim::Readings robot_{.joint_torque = {3, -4},
                       .base_linear_velocity = {0.8, 0.4, -0.5},
                       .base_angular_velocity = {1, -2, 0.25},
                       .gravity = {0.36, 0.48, -0.8},
                       .feet = {{.touching = true, .landed_after_s = 0.2, .landed_from_m = 0.05},
                                {.touching = true},
                                {.touching = true},
                                {.height_m = 0.045}}};
  std::vector<double> command_ = {0.5, 0, 0.75};
  std::vector<float> action_ = {1, 2};
  std::vector<float> previous_action_ = {0.5, 4};
  View view_{robot_, command_, action_, previous_action_, {}, 20, 0.4, {}, robot_.base_position};
};

TEST_F(TermsTest, RewardsHaveTheirDocumentedValues) {
  // FL and RR are in mid-swing; FL is on the ground, and RR is a quarter short of its height.
  const std::map<std::string, double> expected = {{"track_velocity", std::exp(-1)},
                                                  {"track_yaw_rate", std::exp(-1)},
                                                  {"alive", 1},
                                                  {"gait_contact", 0.25},
                                                  {"gait_clearance", (1 + 0.25) / 4},
                                                  {"vertical_velocity", 0.25},
                                                  {"roll_pitch_rate", 5},
                                                  {"tilt", 0.36},
                                                  {"torque", 25},
                                                  {"action_rate", 4.25},
                                                  {"contact", 2},
                                                  {"pose", 0.25 + 0.2},
                                                  {"standing_speed", 0},
                                                  {"standing_feet_up", 0},
                                                  {"peak_force_weights", 0}};
  ASSERT_EQ(task_->rewards.size(), expected.size());
  for (const auto& [name, label, reward] : task_->rewards)
    EXPECT_NEAR(reward.value(view_), expected.at(name), 1e-9) << name;
}

TEST_F(TermsTest, GaitLoadIsTheShareOfTheForceOnFeetThatShouldSwing) {
  const auto task = TaskOf(kGo2Walk, {"rewards.gait_load={weight: -1, frequency_hz: 2, phases: "
                                      "{'FL*': 0, 'RR*': 0, 'FR*': 0.5, 'RL*': 0.5}}"});
  const Reward& load = task->rewards.back().term.value;
  robot_.contact_forces_n = {10, 30, 40, 20};
  EXPECT_NEAR(load(view_), 0.3, 1e-9) << "FL and RR are in mid-swing";
  view_.time_s = 0.31;
  EXPECT_NEAR(load(view_), 0.15, 1e-9) << "a twentieth of their swing is over";
  robot_.contact_forces_n = {0, 0, 0, 0};
  EXPECT_EQ(load(view_), 0);
}

TEST_F(TermsTest, AFallIsTheTrunkOnTheGroundOrATiltPastSixtyDegrees) {
  const auto& trunk = task_->terminations[0].term.holds;
  const auto& tilt = task_->terminations[1].term.holds;
  EXPECT_FALSE(trunk(view_));
  Touch("trunk");
  EXPECT_TRUE(trunk(view_));
  robot_.gravity[2] = -0.501;
  EXPECT_FALSE(tilt(view_));
  robot_.gravity[2] = -0.499;
  EXPECT_TRUE(tilt(view_));
}

TEST_F(TermsTest, MeasuresAreErrorsAndCompletedSwings) {
  std::vector<double> means;
  for (const auto& [name, label, limited] : task_->measures) {
    std::vector<Tally> tallies(limited.measure.channels.size());
    limited.measure.observe(view_, tallies);
    for (const Tally& tally : tallies) means.push_back(tally.count == 1 ? tally.sum : -1);
  }
  EXPECT_THAT(means, testing::Pointwise(testing::DoubleNear(1e-9),
                                        {0.5, 0.5, 0.2, -1.0, -1.0, -1.0, 0.05, -1.0, -1.0, -1.0}));
  EXPECT_TRUE(task_->measures[0].term.Keeps({2.49, 10}));
  EXPECT_FALSE(task_->measures[0].term.Keeps({2.5, 10}));
  EXPECT_TRUE(task_->measures[1].term.Keeps({2.99, 10}));
  EXPECT_FALSE(task_->measures[1].term.Keeps({3.01, 10}));
}

}  // namespace
}  // namespace landfall::task
