#include "runtime/safety/collision.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "policy/file/policy_file.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/arm_shapes.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::runtime {
namespace {

TEST(IsInContact, AgreesWithMujocoExceptInShallowContacts) {
  const TempFolder temp;
  for (const std::string arm : {"panda", "ur5e", "so101"}) {
    // A plane that leans over the arm, from behind it.
    const std::string walled = temp.Write(
        arm + ".xml", absl::StrReplaceAll(
                          Contents(absl::StrCat("configs/robots/", arm, "/", arm, ".xml")),
                          {{"<worldbody>",
                            "<worldbody><geom name='wall' type='plane' size='0 0 1' "
                            "pos='-0.3 5 0' zaxis='1 0 -0.1' contype='255' conaffinity='255'/>"}}));
    const auto task = TaskOf("configs/" + arm + "_reach.yaml", {"robot.model=" + walled});
    const mjModel& model = *task->world.model;
    const sim::Robot& robot = task->world.robot;
    const int wall = mj_name2id(&model, mjOBJ_GEOM, "wall");
    const auto shapes = transfer::ArmShapesOf(
        task->world,
        std::array<transfer::Obstacle, 2>{{{mj_name2id(&model, mjOBJ_GEOM, "ground")}, {wall}}});
    const sim::DataPtr data(mj_makeData(&model));
    std::ranges::copy(robot.default_qpos, data->qpos);
    std::vector<float> positions(task->actor.spec.joints.size());
    Random random(1);
    int free = 0;
    int self_collisions = 0;
    int in_wall = 0;
    for (int pose = 0; pose < 3000; ++pose) {
      for (const policy::ToolSpec::Link& link : robot.chain.links) {
        const policy::JointSpec& joint = robot.joints[link.joint];
        data->qpos[robot.position_indices[link.joint]] = positions[link.joint] =
            static_cast<float>(random.Uniform(joint.lower_limit, joint.upper_limit));
      }
      mj_fwdKinematics(&model, data.get());
      mj_collision(&model, data.get());
      const bool collides = IsInContact(shapes, policy::Chain(robot.chain, positions));
      const std::span contacts(data->contact, data->ncon);
      if (contacts.empty()) {
        ++free;
        EXPECT_FALSE(collides) << arm << " " << pose;
        continue;
      }
      const mjContact& deepest = *std::ranges::min_element(contacts, {}, &mjContact::dist);
      if (deepest.dist > -0.005) continue;
      self_collisions += robot.owns_geom[deepest.geom[0]] ? 1 : 0;
      in_wall += deepest.geom[0] == wall ? 1 : 0;
      EXPECT_TRUE(collides) << arm << " " << pose << ": " << deepest.dist << " m";
    }
    EXPECT_GT(free, 300) << arm;
    EXPECT_GT(self_collisions, 10) << arm;
    EXPECT_GT(in_wall, 10) << arm;
  }
}

TEST(ArmShapes, ComeThroughTheEncodingUnlessTheyAreDamaged) {
  const transfer::Scenario scenario = transfer::LoadScenario("configs/ur5e_reach.yaml", {}).value();
  const policy::SafetySpec sound = transfer::SafetyLimitsOf(scenario).value();
  const auto decoded = [&](const policy::SafetySpec& spec) {
    return policy::DecodeSafety(policy::EncodeSafety(spec), scenario.task->actor.spec);
  };
  EXPECT_EQ(decoded(sound).value_or(policy::SafetySpec()).arm_shapes.at(0).points,
            sound.arm_shapes.at(0).points);
  std::vector<policy::SafetySpec> damaged(5, sound);
  damaged[0].arm_shapes[0].link = 6;
  damaged[1].arm_shapes[0].avoids = {0};
  damaged[2].arm_shapes[0].avoids = {static_cast<int>(sound.arm_shapes.size())};
  damaged[3].arm_shapes[0].points.clear();
  damaged[4].arm_shapes[0].points[0][1] = NAN;
  for (const policy::SafetySpec& spec : damaged) EXPECT_FALSE(decoded(spec).has_value());
}

}  // namespace
}  // namespace landfall::runtime
