#include "sim/engine/mujoco/read.h"

#include <algorithm>
#include <array>
#include <limits>

#include "sim/sensing/base_readings.h"
#include "sim/sensing/contact_audit.h"

namespace landfall::sim {
namespace {

void ReadImu(const Imu& imu, const mjModel& model, const mjData& data, Readings& readings) {
  if (!imu.is_jointed) {
    ReadImuOnBase(imu, readings);
    return;
  }
  readings.imu_quaternion = imu.frame.PoseIn(data).quaternion;
  std::array<mjtNum, 6> twist{};
  mj_objectVelocity(&model, &data, imu.frame.type, imu.frame.id, twist.data(), /*flg_local=*/1);
  mju_copy3(readings.imu_angular_velocity.data(), twist.data());
}

}  // namespace

void ReadJoints(const Robot& robot, const mjData& data, Readings& readings) {
  for (int i = 0; i < robot.joint_count(); ++i) {
    readings.encoder_position[i] = readings.joint_position[i] =
        data.qpos[robot.position_indices[i]];
    readings.joint_velocity[i] = data.qvel[robot.velocity_indices[i]];
  }
  for (const auto& [joint, index] : robot.play) readings.joint_position[joint] += data.qpos[index];
}

void ReadContacts(const World& world, const Contacts& contacts, int substep, bool audits,
                  Readings& readings) {
  for (const mjContact& contact : contacts.list) {
    if (IsRobotsContact(contact, world.robot))
      readings.touching[contact.geom[0]] = readings.touching[contact.geom[1]] = 1;
    readings.collided = readings.collided || InvolvesRobot(contact, world.robot);
  }
  if (audits) AuditContacts(contacts, world.robot, readings.contact_peaks);
  if (world.requests.has_contacts())
    world.requests.ReadContacts(contacts, 1.0 / (substep + 1), readings);
}

void ReadBaseAndImu(const Robot& robot, const mjModel& model, const mjData& data,
                    const Ground& ground, Readings& readings) {
  if (robot.floats()) {
    ReadFreeBase(&data.qpos[robot.base_position_index], &data.qvel[robot.base_velocity_index],
                 ground, readings);
  } else {
    const ptrdiff_t body = robot.base_body;
    ReadBasePose(&data.xpos[3 * body], &data.xquat[4 * body], ground, readings);
    std::array<mjtNum, 6> twist{};
    mj_objectVelocity(&model, &data, mjOBJ_XBODY, robot.base_body, twist.data(), /*flg_local=*/1);
    mju_copy3(readings.base_angular_velocity.data(), twist.data());
    mju_copy3(readings.base_linear_velocity.data(), &twist[3]);
  }
  ReadImu(robot.imu, model, data, readings);
}

void ReadFootHeights(const Robot& robot, const Ground& ground, Readings& readings) {
  for (size_t i = 0; i < readings.feet.size(); ++i) {
    double& height_m = readings.feet[i].height_m = std::numeric_limits<double>::infinity();
    for (const int geom : robot.feet[i].geoms)
      height_m = std::min(height_m, ground.Clearance(geom));
  }
}

void ReadFirstState(const World& world, const mjModel& model, mjData& data, const Ground& ground,
                    Readings& readings) {
  mj_kinematics(&model, &data);
  mj_comPos(&model, &data);
  mj_comVel(&model, &data);
  ReadJoints(world.robot, data, readings);
  ReadBaseAndImu(world.robot, model, data, ground, readings);
  ReadFootHeights(world.robot, ground, readings);
  world.requests.ReadAtStart(model, data, ground, readings);
}

}  // namespace landfall::sim
