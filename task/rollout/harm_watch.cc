#include "task/rollout/harm_watch.h"

#include <algorithm>

#include "sim/model/geometry.h"

namespace landfall::rollout {

HarmWatch::HarmWatch(const task::Task& task) {
  const mjModel& model = *task.world.model;
  const sim::Robot& robot = task.world.robot;
  const bool floats = robot.floats();
  // A robot without a tilt limit may lie on its back, so a contact of its trunk is not a fall.
  const bool walks =
      floats && !robot.feet.empty() && task.experiment().safety().max_tilt_deg() < 180;
  const bool is_arm = !floats && !robot.chain.links.empty();
  // Goals of `tool_pose` are free of contacts, so in a pure reaching task the hand must touch
  // nothing. In any other task, the hand is there to touch things.
  const bool only_reaches =
      std::ranges::count(task.experiment().commands(), "tool_pose", task::TypeOf) > 0 &&
      std::ranges::none_of(task.experiment().scene().objects(), &proto::SceneObject::has_mass_kg);
  const auto body_of = [&](const policy::ToolSpec::Link& link) {
    return model.jnt_bodyid[robot.joint_ids[link.joint]];
  };
  for (int geom = 0; geom < model.ngeom; ++geom) {
    const int body = model.geom_bodyid[geom];
    if (walks && model.body_weldid[body] == model.body_rootid[robot.base_body] &&
        !robot.is_foot_geom[geom])
      trunk_.push_back(geom);
    if (is_arm && sim::IsCarriedBy(model, body, body_of(robot.chain.links.front())) &&
        (only_reaches || !sim::IsCarriedBy(model, body, body_of(robot.chain.links.back()))))
      links_.push_back(geom);
  }
}

void HarmWatch::Add(const sim::Readings& readings) {
  const auto touches = [&readings](int geom) { return readings.touching[geom] != 0; };
  fell_ = fell_ || std::ranges::any_of(trunk_, touches);
  collided_ = collided_ || std::ranges::any_of(links_, touches);
}

void HarmWatch::Record(proto::EpisodeRecord& record) const {
  record.set_fell(fell_);
  record.set_collided(collided_);
}

}  // namespace landfall::rollout
