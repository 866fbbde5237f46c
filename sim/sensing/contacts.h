#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <span>

namespace landfall::sim {

// The contacts of the physics step that was just taken, in any engine.
struct Contacts {
  // The force and the torque on the second geom, in the contact's frame.
  [[nodiscard]] std::array<double, 6> Wrench(size_t index) const {
    if (!wrenches.empty()) return wrenches[index];
    std::array<double, 6> wrench{};
    mj_contactForce(&model, &data, static_cast<int>(index), wrench.data());
    return wrench;
  }
  [[nodiscard]] double NormalForce(size_t index) const { return Wrench(index)[0]; }

  const mjModel& model;
  const mjData& data;
  std::span<const mjContact> list;
  // Each contact's wrench. It is empty if MuJoCo solved the contacts, since `data` then has them.
  std::span<const std::array<double, 6>> wrenches;
};

}  // namespace landfall::sim
