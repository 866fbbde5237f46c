#include "runtime/safety/collision.h"

#include "common/base/random.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/arm_shapes.h"

namespace landfall::runtime {
namespace {

TEST(Collides, AgreesWithMujocoExceptInShallowContacts) {
  for (const char* arm : {"panda", "ur5e", "so101"}) {
    const auto task = TaskOf(std::string("configs/") + arm + "_reach.yaml");
    const mjModel& model = *task->world.model;
    const sim::Robot& robot = task->world.robot;
    const auto shapes = transfer::ArmShapesOf(task->world);
    const sim::DataPtr data(mj_makeData(&model));
    std::ranges::copy(robot.default_qpos, data->qpos);
    std::vector<float> positions(task->actor.spec.joints.size());
    Random random(1);
    int free = 0;
    int self_collisions = 0;
    for (int pose = 0; pose < 3000; ++pose) {
      for (const policy::ToolSpec::Link& link : robot.chain.links) {
        const policy::JointSpec& joint = robot.joints[link.joint];
        data->qpos[robot.position_indices[link.joint]] = positions[link.joint] =
            static_cast<float>(random.Uniform(joint.lower_limit, joint.upper_limit));
      }
      mj_fwdKinematics(&model, data.get());
      mj_collision(&model, data.get());
      const bool collides = Collides(shapes, policy::Chain(robot.chain, positions));
      const std::span contacts(data->contact, data->ncon);
      if (contacts.empty()) {
        ++free;
        EXPECT_FALSE(collides) << arm << " " << pose;
        continue;
      }
      const mjContact& deepest = *std::ranges::min_element(contacts, {}, &mjContact::dist);
      if (deepest.dist > -0.005) continue;
      self_collisions += robot.owns_geom[deepest.geom[0]] ? 1 : 0;
      EXPECT_TRUE(collides) << arm << " " << pose << ": " << deepest.dist << " m";
    }
    EXPECT_GT(free, 300) << arm;
    EXPECT_GT(self_collisions, 10) << arm;
  }
}

}  // namespace
}  // namespace landfall::runtime
