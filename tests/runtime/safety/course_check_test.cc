#include <iostream>

#include "common/base/random.h"
#include "runtime/safety/collision.h"
#include "runtime/safety/soft_start.h"
#include "task/rollout/guarded_episode.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/safety_limits.h"
#include "transfer/eval/surroundings.h"

namespace landfall::runtime {
namespace {

// A post beside the arm, which it strikes if it turns about its first joint.
constexpr const char* kPost =
    "scene.objects=[{name: post, size_m: [0.6, 0.04, 1], position_m: [0.35, 0.3, 0.5]}]";

struct Guarded {
  Guarded(const std::string& config, const std::vector<std::string>& changes)
      : scenario(transfer::LoadScenario(config, changes).value()),
        spec(transfer::SafetyLimitsOf(scenario).value()) {
    // Only the rule `collision` is to stand in the arm's way.
    spec.workspace_low[2] = -10;
  }

  transfer::Scenario scenario;
  policy::SafetySpec spec;
};

struct Swing {
  std::string stop_reason;
  bool has_touched = false;
};

// Moves the targets along a random straight line in joint space, at up to 1 rad/s in each joint.
Swing SwingBlindly(const Guarded& arm, int seed) {
  const task::Task& task = *arm.scenario.task;
  task::Environment environment(arm.scenario.task);
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(seed), .step_limit = 1000, .audited = true},
                    arm.scenario.version.conditions());
  rollout::GuardedEpisode guard(environment, arm.spec);
  const std::vector<double>& start = environment.simulator().readings().encoder_position;
  std::vector<float> targets(start.begin(), start.end());
  std::vector<float> steps(targets.size());
  Random random(seed);
  for (const policy::ToolSpec::Link& link : task.world.robot.chain.links)
    steps[link.joint] = static_cast<float>(random.Uniform(-1, 1) * task.world.period_s());
  Swing swing;
  for (int step = 0; step < 90; ++step) {
    guard.ReadSensors();
    std::ranges::transform(targets, steps, targets.begin(), std::plus());
    environment.Drive(state, guard.Pass(targets), sim::TargetSource::kSafetyLayer);
    swing.has_touched =
        swing.has_touched || environment.simulator().readings().contact_peaks.force_n > 0;
  }
  proto::EpisodeRecord record;
  guard.Record(record);
  swing.stop_reason = record.stop_reason();
  return swing;
}

TEST(CourseCheck, StopsAnArmBeforeTheContactsThatItWouldOtherwiseMake) {
  for (const std::string name : {"panda", "ur5e", "so101"}) {
    const Guarded arm("configs/" + name + "_reach.yaml", {kPost});
    Guarded blind = arm;
    blind.spec.arm_shapes.clear();
    int crashes = 0;
    int touches = 0;
    int needless_stops = 0;
    for (int seed = 0; seed < 100; ++seed) {
      const bool would_crash = SwingBlindly(blind, seed).has_touched;
      const Swing guarded = SwingBlindly(arm, seed);
      crashes += would_crash ? 1 : 0;
      touches += guarded.has_touched ? 1 : 0;
      needless_stops += !would_crash && guarded.stop_reason == "collision" ? 1 : 0;
    }
    std::cout << name << ": " << crashes << " contacts without the rule, " << touches
              << " with it, and " << needless_stops << " needless stops\n";
    EXPECT_GT(crashes, 50) << name;
    // The SO-101's encoders are off by up to 0.015 rad.
    EXPECT_LE(touches, crashes / (name == "so101" ? 4 : 15)) << name;
    EXPECT_LE(needless_stops, 4) << name;
  }
}

TEST(CourseCheck, StopsAnArmWhoseTargetsRunFarAheadOfIt) {
  const Guarded arm("configs/panda_reach.yaml",
                    {kPost, "control.lookahead_ms=150", "robot.acceleration_limit=null",
                     "robot.jerk_limit=null"});
  int stops = 0;
  int touches = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const Swing swing = SwingBlindly(arm, seed);
    stops += swing.stop_reason == "collision" ? 1 : 0;
    touches += swing.has_touched ? 1 : 0;
  }
  EXPECT_GT(stops, 15);
  EXPECT_LE(touches, 2);
}

// The default pose, with the first joint at `turn_rad`.
std::vector<float> TurnedPanda(const Guarded& arm, float turn_rad) {
  const policy::ControllerSpec& controller = arm.scenario.task->actor.spec;
  std::vector<float> positions(controller.joints.size());
  std::ranges::transform(controller.joints, positions.begin(),
                         &policy::JointSpec::default_position);
  positions[0] = turn_rad;
  return positions;
}

bool MayStart(const Guarded& arm, float turn_rad) {
  SoftStart start(arm.scenario.task->actor.spec, arm.spec, 1);
  start.Plan(TurnedPanda(arm, turn_rad));
  Finding stop;
  start.CheckPath(stop);
  return !stop.is_raised();
}

TEST(SoftStart, RefusesAPathThroughAFixedObjectButLeadsOutOfAContact) {
  // The hand is 0.46 m from the first joint's axis, so it meets this rod at a turn of 0.8 rad.
  // The rod is too thick to pass between the fingers. At these turns the hand leans on its sides.
  constexpr float kNearSideRad = 0.6;
  constexpr float kFarSideRad = 1.0;
  const std::string rod =
      "scene.objects=[{name: rod, size_m: [0.1, 0.1, 0.5], position_m: [0.32, 0.33, 0.25]}]";
  const std::string far = "safety.max_start_offset_rad=2";
  const Guarded arm("configs/panda_reach.yaml", {rod, far});
  EXPECT_FALSE(MayStart(arm, 1.6));
  EXPECT_TRUE(MayStart(arm, kNearSideRad));
  EXPECT_FALSE(MayStart(arm, kFarSideRad));
  EXPECT_TRUE(MayStart(arm, -1.6));
  for (const float turn_rad : {kNearSideRad, kFarSideRad})
    EXPECT_TRUE(IsInContact(arm.spec.arm_shapes,
                            {arm.scenario.task->actor.spec.tool, TurnedPanda(arm, turn_rad)}));
  // The layer cannot know where a scattered object is.
  EXPECT_TRUE(MayStart(
      {"configs/panda_reach.yaml",
       {rod, far, "randomizers.scatter_gap_m={bodies: rod, range: 0.1, x_m: [2, 3], y_m: [2, 3]}"}},
      1.6));
}

TEST(Surroundings, IncludeAFixtureWithALittlePlayAndNameOneWithMore) {
  const auto with_play = [](const std::string& range) {
    return Guarded("configs/panda_reach.yaml",
                   {kPost, "randomizers.position_offset_m={bodies: post, range: " + range + "}"});
  };
  const auto warnings = [](const Guarded& arm) {
    return transfer::UnguardedContacts(arm.scenario).value();
  };
  // The smallest turn of the first joint at which the layer sees a contact.
  const auto free_turn_rad = [](const Guarded& arm) {
    int millirad = 0;
    const policy::ToolSpec& tool = arm.scenario.task->actor.spec.tool;
    while (millirad < 1000 &&
           !IsInContact(arm.spec.arm_shapes,
                        {tool, TurnedPanda(arm, static_cast<float>(millirad) / 1000)}))
      ++millirad;
    return millirad / 1000.0;
  };
  const Guarded snug = with_play("[-0.004, 0.004]");
  const Guarded loose = with_play("[-0.05, 0.05]");
  // The play of 4 to 7 mm is at about half a metre from the joint's axis.
  EXPECT_NEAR(free_turn_rad({"configs/panda_reach.yaml", {kPost}}) - free_turn_rad(snug), 0.012,
              0.008);
  EXPECT_THAT(warnings(snug), testing::IsEmpty());
  EXPECT_EQ(free_turn_rad(loose), 1);
  EXPECT_THAT(warnings(loose), testing::ElementsAre(testing::HasSubstr("off 'post'")));
  EXPECT_THAT(warnings({"configs/panda_reach.yaml", {"robot.self_collision=false"}}),
              testing::ElementsAre(testing::HasSubstr("striking itself")));
}

TEST(Surroundings, DoNotGrowIntoALinkThatIsCloseToThem) {
  // The plate is 3 mm behind the capsule of the Panda's first link, and moves only sideways.
  const Guarded arm(
      "configs/panda_reach.yaml",
      {"scene.objects=[{name: plate, size_m: [0.02, 0.1, 0.05], position_m: [-0.073, 0, 0.2]}]",
       "randomizers.position_offset_m={bodies: plate, axes: y, range: [-0.008, 0.008]}"});
  EXPECT_THAT(transfer::UnguardedContacts(arm.scenario).value(), testing::IsEmpty());
  EXPECT_FALSE(
      IsInContact(arm.spec.arm_shapes, {arm.scenario.task->actor.spec.tool, TurnedPanda(arm, 0)}));
}

TEST(CourseCheck, LetsAnArmThatHandlesObjectsTouchItsSurroundings) {
  const Guarded arm("configs/panda_lift.yaml", {});
  const auto& shapes = arm.spec.arm_shapes;
  EXPECT_TRUE(std::ranges::any_of(shapes, [](const auto& shape) { return !shape.avoids.empty(); }));
  EXPECT_TRUE(std::ranges::all_of(shapes, [](const auto& shape) { return shape.ground_m < -1; }));
}

}  // namespace
}  // namespace landfall::runtime
