#include "task/motion/motion.h"

#include "sim/model/handles.h"

namespace landfall::task {

std::array<double, 4> HeadingChange(std::span<const double, 4> from,
                                    std::span<const double, 4> to) {
  std::array<double, 4> turn{};
  mju_negQuat(turn.data(), from.data());
  mju_mulQuat(turn.data(), to.data(), turn.data());
  turn[1] = turn[2] = 0;
  mju_normalize4(turn.data());
  return turn;
}

std::vector<sim::FrameReading> Motion::Follow(const mjModel& model, sim::Frame frame) const {
  const sim::DataPtr data(mj_makeData(&model));
  std::vector<sim::FrameReading> readings;
  for (size_t row = 0; row < positions.size(); ++row) {
    std::ranges::copy(positions[row], data->qpos);
    std::ranges::copy(velocities[row], data->qvel);
    mj_kinematics(&model, data.get());
    mj_comPos(&model, data.get());
    mj_comVel(&model, data.get());
    sim::FrameReading& reading = readings.emplace_back(frame.PoseIn(*data));
    std::array<double, 6> twist{};
    mj_objectVelocity(&model, data.get(), frame.type, frame.id, twist.data(), /*flg_local=*/0);
    mju_copy3(reading.angular_velocity.data(), twist.data());
    mju_copy3(reading.linear_velocity.data(), &twist[3]);
  }
  return readings;
}

}  // namespace landfall::task
